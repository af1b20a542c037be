"""Shortlists from spatial indexes, against each feature's own distances."""

import numpy as np
import pytest

from lookalike import UsageError, features
from lookalike.search import shortlist
from lookalike.search.examples import Example
from lookalike.search.scorers import descriptor
from tests.conftest import InProcess
from tests.pictures import poster, save

COUNT = 40
EUCLIDEAN = "color(method=moments,grid=1x1,distance=l2)"
CLOSE = ("color(method=moments)", "color(method=dominant,distance=quadratic)", "color")


@pytest.fixture(scope="module")
def posters(tmp_path_factory):
    folder = tmp_path_factory.mktemp("posters")
    files = [save(poster(n, (96, 96)), folder / "all" / f"{n}.png") for n in range(COUNT)]
    with InProcess(folder / "library") as library:
        for spec in (EUCLIDEAN, *CLOSE):
            library.index([folder / "all"], [spec])
        with library._searcher() as searcher:
            yield searcher, Example(files[0])


def ranked(searcher, feature, example):
    recipe, items, metric = descriptor.fitted(searcher, feature)
    return items[np.argsort(metric.distances(example.values(searcher.db, feature, recipe)[0]))]


@pytest.mark.parametrize("index", ["scan", "kdtree", "rtree", "lsh"])
def test_a_euclidean_metric_is_followed_exactly(posters, index):
    (searcher, example), feature = posters, features.parse(EUCLIDEAN)
    order = ranked(searcher, feature, example)
    assert list(shortlist.nearest(searcher, feature, example, 5, None, index)) == list(order[:5])
    found = shortlist.nearest(searcher, feature, example, 5, np.sort(order[1::2]), index)
    assert list(found) == list(order[1::2][:5])
    assert len(shortlist.nearest(searcher, feature, example, 5, order[:0], index)) == 0


@pytest.mark.parametrize("spec", [*CLOSE, "color(distance=kl)", "color(best=1)"])
def test_other_distances_have_their_best_in_the_shortlist(posters, spec):
    (searcher, example), feature = posters, features.parse(spec)
    found = shortlist.nearest(searcher, feature, example, COUNT // 2, None, "kdtree")
    assert set(ranked(searcher, feature, example)[:3]) <= set(found)


def test_only_what_gains_is_built_unasked(posters, monkeypatch):
    searcher, example = posters

    def unasked(spec):
        return shortlist.nearest(searcher, features.parse(spec), example, 5, None, None)

    assert unasked(EUCLIDEAN) is None
    monkeypatch.setattr(shortlist, "LEAST_ITEMS", COUNT)
    assert list(unasked(EUCLIDEAN)) == list(
        ranked(searcher, features.parse(EUCLIDEAN), example)[:5]
    )
    assert unasked("color") is None
    assert unasked("color(method=moments,distance=angle)") is None
    with pytest.raises(UsageError, match="kdtree"):
        shortlist.nearest(searcher, features.parse("color"), example, 5, None, "octree")
