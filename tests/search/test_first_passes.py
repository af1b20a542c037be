"""The first passes of colours, sketches, concepts and the map, against exact answers."""

from itertools import product

import numpy as np
import pytest
from PIL import Image, ImageDraw

from lookalike import features, palette
from lookalike.indexes import atlas, quantised
from lookalike.indexes import vectors as module
from lookalike.indexes.arranging import share_out
from lookalike.indexes.vectors import Centred, VectorLayout, Vectors, unit_rows
from lookalike.media.picture import Picture
from lookalike.search import concepts, shortlist
from tests.conftest import InProcess
from tests.pictures import names, picture, save

NONE = np.arange(0)


def drawing():
    image = Image.new("RGB", (200, 200), "white")
    ImageDraw.Draw(image).ellipse((30, 50, 170, 150), outline="black", width=3)
    return image


def painting():
    image = Image.new("RGB", (200, 200), "white")
    image.paste("blue", (0, 0, 200, 90))
    image.paste("orange", (0, 120, 110, 200))
    return image


@pytest.fixture(scope="module")
def pictures():
    return [Picture(image, image.size) for image in map(picture, range(100))]


@pytest.mark.parametrize("coded_rows", [10, 1000], ids=["stored codes", "none stored"])
@pytest.mark.parametrize("name", ["color", "edges(elastic=off)"])
def test_codes_follow_the_exact_scores_of_living_rows(monkeypatch, pictures, name, coded_rows):
    monkeypatch.setattr(module, "CODED_ROWS", coded_rows)
    feature, items = features.parse(name), np.arange(len(pictures))
    rows = np.array(feature.extract(pictures))
    parts = [feature.layout.arrange(some, rows[some]) for some in np.split(items, [1, 30])]
    assert bool(len(parts[-1]["codes"])) == (coded_rows == 10)
    vectors = Vectors(parts, items[5::7])
    metric = feature.metric(rows[vectors.items].astype("f4"))
    image = painting() if name == "color" else drawing()
    sketch = Picture(image, image.size)
    estimates = feature.estimate_sketch(vectors, sketch)
    assert np.corrcoef(estimates, metric.from_sketch(sketch))[0, 1] > 0.98
    if name == "color":
        wanted = palette.parse("green,blue")
        estimates = feature.estimate_palette(vectors, *wanted)
        assert estimates == pytest.approx(metric.from_palette(*wanted), abs=0.08)


@pytest.fixture
def clustered(monkeypatch):
    monkeypatch.setattr(module, "CODED_ROWS", 1000)
    rng = np.random.default_rng(0)
    rows = 1 + rng.normal(size=(12, 256))[np.sort(rng.integers(12, size=4200))]
    rows = unit_rows(rows + 0.5 * rng.normal(size=rows.shape)).astype("f4")
    items = np.arange(len(rows))
    return rows, lambda: [VectorLayout().arrange(i, rows[i]) for i in np.split(items, [2000, 4000])]


def test_estimated_cosines_are_near_the_exact_ones(clustered):
    rows, parts = clustered
    space = Centred(Vectors(parts(), np.arange(0, 4200, 9)), 0.9 * rows.mean(axis=0))
    [direction] = space.directions(rows[:1])
    errors = space.estimates(direction, 0.3) - space.cosines(direction[None])[0]
    assert np.abs(errors).mean() < 0.03


def test_rows_that_are_nearly_all_equal_keep_their_exceptions(monkeypatch):
    monkeypatch.setattr(module, "CODED_ROWS", 1000)
    rows = np.eye(256, dtype="f4")[[0] * 997 + [1] * 3]
    vectors = Vectors([VectorLayout().arrange(np.arange(1000), rows)], NONE)
    assert vectors.estimates(rows[-1]) == pytest.approx(rows[:, 1], abs=0.05)


@pytest.mark.parametrize("partitions", [32, 256])
def test_groups_stand_for_their_rows_and_coarse_ones_are_not_used(
    monkeypatch, clustered, partitions
):
    rows, parts = clustered
    with monkeypatch.context() as patch:
        patch.setattr(quantised, "PARTITIONS", partitions)
        vectors = Vectors(parts(), np.arange(0, 4200, 9))
    some = np.arange(0, len(vectors), 2)
    means, labels = vectors.grouped(some, lambda values: values)
    gaps = np.linalg.norm(means[labels] - rows[vectors.items[some]], axis=1)
    assert gaps.max() < (0.5 if partitions == 256 else 1e-6)
    assert vectors.best(rows[1], 5, 5)[0] == 1


def test_runs_of_rows_are_cut_to_fill_each_cell_exactly():
    points, labels = np.array([[0], [1], [2]], "f4"), np.repeat([2, 0, 1], [5, 7, 3])
    places = np.array([[0, 0], [0, 1], [0, 2]])
    shares = share_out(points, labels, points, np.array([5, 5, 5]), places)
    assert sorted(np.concatenate(shares)) == list(range(15))
    assert [sorted(labels[share]) for share in shares] == [[0] * 5, [0, 0, 1, 1, 1], [2] * 5]


def test_a_map_of_groups_zooms_without_reading_all_and_loses_nothing(monkeypatch):
    monkeypatch.setattr(atlas, "LEAST_GROUPED", 16)
    rng, read = np.random.default_rng(0), []
    means, labels = 3 * rng.normal(size=(9, 32)).astype("f4"), rng.integers(9, size=5000)
    points = means[labels] + rng.normal(size=(5000, 32)).astype("f4")

    def place(ids):
        read.extend(ids)
        return points[ids]

    whole = atlas.Atlas(5000, place, (2, 2), lambda: (means, labels))
    whole.cell(1, 0, 0)
    assert len(read) < 500
    last = whole.levels - 1
    places = product(range(whole.columns << last), range(whole.rows << last))
    grid = {at: cell[0] for at in places if (cell := whole.cell(last, *at))}
    assert sorted(grid.values()) == list(range(5000))
    beside = [(grid[x, y], grid[x + 1, y]) for x, y in grid if (x + 1, y) in grid]
    assert np.mean([labels[a] == labels[b] for a, b in beside]) > 0.9


@pytest.fixture(scope="module")
def built(tmp_path_factory, model_folder):
    folder = tmp_path_factory.mktemp("passes")
    for seed in range(70):
        save(picture(seed), folder / "photos" / "abc"[seed % 3] / f"{seed}.png")
    save(drawing(), folder / "drawing.png")
    save(painting(), folder / "painting.png")
    with pytest.MonkeyPatch.context() as patch, InProcess(folder / "library") as library:
        patch.setenv("LOOKALIKE_CACHE", str(model_folder.parent / "cache"))
        library.index([folder / "photos"], [f"semantic(model={model_folder})", "color", "edges"])
        library.learn("one", like=[folder / "photos/a/0.png", folder / "photos/b/1.png"])
        library.learn("two", like=[folder / "photos/a/3.png", folder / "photos/b/4.png"])
        library.forget(folder / "photos/c")  # which leaves ids of no item
    return folder


@pytest.mark.parametrize(
    "query",
    [
        {"color": "green,blue", "folder": "photos/b"},
        {"sketch": "drawing.png", "features": ["edges"]},
        {"sketch": "painting.png", "features": ["color", "edges"]},
        {"sketch": "drawing.png"},
        {"sketch": "painting.png", "color": "blue"},
        {"concept": "one"},
        {"concept": "NOT one"},
        {"concept": "one OR two", "folder": "photos/b"},
        {"concept": "one", "text": "a dog"},
        {"concept": "NOT two", "color": "red"},
    ],
)
def test_a_first_pass_gives_the_hits_of_a_full_ranking(built, tiny_model, monkeypatch, query):
    monkeypatch.chdir(built)
    with InProcess(built / "library") as library:
        expected = names(library.search(**query, limit=2))
    for name, value in {"LARGE": 1, "LEAST": 8, "SHARED": 12, "PER_HIT": 2, "TYPICAL": 50}.items():
        monkeypatch.setattr(shortlist, name, value)
    monkeypatch.setattr(shortlist, "ESTIMATED", 6)
    monkeypatch.setattr(concepts, "DOUBTFUL", 15)
    monkeypatch.delattr(shortlist._Finder, "_by_blocks")
    with InProcess(built / "library") as library:
        assert names(library.search(**query, limit=2)) == expected != []


def test_only_a_page_filters_by_a_concept_s_estimates(built, tiny_model, monkeypatch):
    query = {"color": "red", "concept": "one", "limit": 200}
    with InProcess(built / "library") as library:
        expected = names(library.search(**query)), library.learn("one").members
    monkeypatch.setattr(shortlist, "LARGE", 1)
    monkeypatch.setattr(concepts, "DOUBTFUL", 1)
    monkeypatch.setattr(Centred, "estimates", lambda self, *_: np.full(len(self.vectors), 9, "f4"))
    with InProcess(built / "library") as library:
        assert (names(library.search(**query)), library.learn("one").members) == expected
    assert 0 < len(expected[0]) < 47


@pytest.mark.parametrize("limit", [3, 100])
@pytest.mark.parametrize(("concept", "estimate"), [("one", 9), ("NOT one", -9), ("one", -9)])
def test_wrong_estimates_show_no_hit_that_fails_and_cut_no_page_short(
    built, tiny_model, monkeypatch, concept, estimate, limit
):
    query = {"color": "red", "concept": concept}
    with InProcess(built / "library") as library:
        members = names(library.search(**query, limit=200))
    monkeypatch.setattr(shortlist, "LARGE", 1)
    monkeypatch.setattr(concepts, "DOUBTFUL", 1)
    monkeypatch.setattr(
        Centred, "estimates", lambda self, *_: np.full(len(self.vectors), estimate, "f4")
    )
    with InProcess(built / "library") as library:
        shown = names(library.search(**query, limit=limit))
    assert set(shown) <= set(members)
    assert len(shown) == min(limit, len(members))
