"""Weighing embeddings for each query, and reordering over the graph of matches."""

import numpy as np
import pytest
from PIL import Image

from lookalike.features.appearance import Appearance
from lookalike.features.semantic import Semantic
from lookalike.indexes import diffusion, match_graph
from lookalike.indexes.points import POINT
from lookalike.indexes.vectors import unit_rows
from lookalike.search.scorers import reranking
from lookalike.search.scorers.base import Opinion
from lookalike.search.scorers.keypoints import LINK_WEIGHT
from tests.models.tiny import write_dino_checkpoint


def random_points(chance, count):
    points = np.zeros(count, POINT)
    points["word"] = chance.integers(0, 1 << 16, count)
    points["signature"] = chance.integers(0, 1 << 64, (count, 2), np.uint64)
    return points


def views(chance, shared):
    """A picture for each range of one building's points, with as many of its own."""
    building = random_points(chance, 1000)
    return [np.r_[building[start:end], random_points(chance, 300)] for start, end in shared]


def test_only_pictures_that_overlap_are_linked():
    chance = np.random.default_rng(0)
    chain = views(chance, [(0, 300), (200, 500), (400, 700)])
    others = [random_points(chance, count) for count in (0, 1, *[600] * 10)]
    links = match_graph.links([*chain, *others])
    assert np.argwhere(links > 1).tolist() == [[0, 1], [1, 0], [1, 2], [2, 1]]
    assert np.array_equal(links, links.T)


@pytest.mark.parametrize("counts", [[], [0, 0], [0, 5], [1, 1]])
def test_pictures_with_hardly_any_points_have_no_links(counts):
    chance = np.random.default_rng(0)
    links = match_graph.links([random_points(chance, count) for count in counts])
    assert links.shape == (len(counts), len(counts)) and not links.any()


def test_smoothing_ends_where_repeated_averaging_does():
    chance = np.random.default_rng(0)
    scores, links = chance.random(20), np.triu(chance.random((20, 20)) ** 9, 1)
    links += links.T
    averaged = scores
    for _ in range(500):
        averaged = (scores + links @ averaged) / (1 + links.sum(axis=1))
    assert diffusion.smooth(scores, links) == pytest.approx(averaged, abs=1e-5)


def test_a_far_view_rises_through_a_chain_and_a_lookalike_sinks_with_its_own_building():
    chance = np.random.default_rng(0)
    example, near, far = views(chance, [(0, 300), (200, 500), (400, 700)])
    lookalikes = views(chance, [(0, 300)] * 3)
    points = [example, near, far, *lookalikes, *(random_points(chance, 600) for _ in range(10))]
    merit = np.float32([1, 0.8, 0.3, 0.6, 0.1, 0.1, *np.linspace(0.42, 0.15, 10)])
    items = np.arange(len(points))
    ordered = reranking.over_graph(
        merit,
        items < 2,
        items,
        lambda some: LINK_WEIGHT * match_graph.links([points[i] for i in some]),
    )
    assert np.argsort(-ordered)[:4].tolist() == [0, 1, 2, 6]
    assert np.array_equal(np.sort(ordered), np.sort(merit))  # so no more hits are good


@pytest.mark.parametrize("common", [0, 1, 20, 100])
def test_embeddings_with_few_items_in_common_are_trusted_alike(common):
    cosines = np.random.default_rng(0).uniform(0, 0.9, (2, 101, 100))
    cosines[1, :, common:] = np.nan
    opinions = [Opinion(None, each[-1], each.__getitem__, None) for each in cosines]
    assert (reranking.trust(opinions).tolist() == [1, 1]) == (common < 100)


@pytest.mark.parametrize("better", [Semantic, Appearance])
def test_two_embeddings_do_not_trail_the_better_one(better, library, photos, tmp_path, monkeypatch):
    """One tells 12 buildings apart. The other sees mostly the weather, which cuts across them."""
    chance, numbers = np.random.default_rng(0), np.arange(72)
    building, weather, own = (unit_rows(chance.normal(size=(72, 256))) for _ in range(3))
    sharp = unit_rows(building[numbers // 6] + 1.5 * own)
    vague = unit_rows(2 * weather[numbers % 2] + own[::-1])
    for kind in (Semantic, Appearance):
        rows = (sharp if kind is better else vague).astype(kind.layout.dtype)
        monkeypatch.setattr(
            kind,
            "extract",
            lambda _, pictures, threads=0, rows=rows: [
                rows[each.image.getpixel((0, 0))[0] % 72] for each in pictures
            ],
        )
    monkeypatch.setattr(Semantic, "_prior", np.zeros(256, np.float32))
    for number in numbers.tolist():
        image = Image.new("RGB", (8, 8), "white")
        image.putpixel((0, 0), (number, 0, 0))
        image.save(photos / f"{number}.png")
    dino = write_dino_checkpoint(tmp_path / "dino")
    library.index([photos], ["semantic", f"appearance(model={dino})"])

    def mean_average_precision(**options):
        precisions = []
        for number in range(0, 72, 6):
            hits = library.search(like=photos / f"{number}.png", limit=72, **options)
            found = [int(hit.path.stem) for hit in hits if hit.path.stem != str(number)]
            ranks = 1 + np.flatnonzero(np.array(found) // 6 == number // 6)
            precisions.append(np.mean(np.arange(1, 6) / ranks))
        return np.mean(precisions)

    alone = mean_average_precision(features=[better.name])
    assert alone > 0.9 and mean_average_precision() >= alone - 0.01
    assert mean_average_precision(weights={better.name: 1}) < alone - 0.1  # as a fixed mean does
