"""The paths of a large library, made to run in a small one."""

import numpy as np
import pytest

from lookalike import UsageError
from lookalike.features import objects
from lookalike.indexes import vectors as module
from lookalike.indexes.vectors import VectorLayout, Vectors, unit_rows
from lookalike.search import shortlist
from tests.conftest import InProcess
from tests.films import film, shot
from tests.pictures import fill, names, picture, poster, save
from tests.search.test_scenes import GRASS, SKY, PaintDetector, draw


@pytest.mark.parametrize("share", [1, 0.5, 0.01])
def test_codes_find_what_an_exact_scan_finds_among_the_living_and_allowed(monkeypatch, share):
    monkeypatch.setattr(module, "CODED_ROWS", 1000)
    rng = np.random.default_rng(0)
    # Each part has subjects of its own, as when folders are indexed in turn.
    centres = np.repeat(rng.normal(size=(3, 30)), 3000, axis=0)
    rows = unit_rows(centres + rng.normal(size=centres.shape)).astype("f2").astype("f4")
    items = np.arange(len(rows))
    parts = [VectorLayout().arrange(i, rows[i]) for i in map(rng.permutation, np.split(items, 3))]
    assert all(len(part["codes"]) for part in parts)
    dead, allowed = items[::3], items[rng.random(len(items)) < share]
    vectors, passing = Vectors(parts, dead), np.setdiff1d(allowed, dead)
    recalls = []
    for query in rows[::900]:
        found = vectors.best(query, 50, 20, None if share == 1 else allowed)
        assert np.isin(found, passing).all()
        recalls.append(np.isin(passing[np.argsort(-rows[passing] @ query)[:20]], found[:20]).mean())
    assert np.mean(recalls) > 0.97
    few = vectors.among(np.array([3, 4, 8999]), np.array([4]))
    assert few.items.tolist() == [4, 8999] and (few.take(np.arange(2)) == rows[[4, 8999]]).all()
    assert vectors.sum() == pytest.approx(np.delete(rows, dead, 0).sum(axis=0), abs=0.01)


@pytest.mark.parametrize("damage", [slice(0, 4), slice(8, 16), slice(60, None)])
def test_damaged_codes_give_way_to_an_exact_scan(monkeypatch, damage):
    monkeypatch.setattr(module, "CODED_ROWS", 1000)
    rows = unit_rows(np.random.default_rng(0).normal(size=(1000, 8))).astype("f4")
    part = VectorLayout().arrange(np.arange(len(rows)), rows)
    part["codes"][damage] = 0
    found = Vectors([part], np.arange(0)).best(rows[7], 10, 10)
    assert found.tolist() == np.argsort(-rows @ rows[7])[:10].tolist()


@pytest.fixture(scope="module")
def built(tmp_path_factory, model_folder):
    folder = tmp_path_factory.mktemp("large")
    for seed in range(60):
        save(picture(seed), folder / "photos" / "ab"[seed % 5 == 0] / f"{seed}.png")
    save(poster(1), folder / "photos" / "poster.png")
    with pytest.MonkeyPatch.context() as patch, InProcess(folder / "library") as library:
        patch.setenv("LOOKALIKE_CACHE", str(model_folder.parent / "cache"))
        library.index(
            [folder / "photos"], [f"semantic(model={model_folder})", "color", "keypoints"]
        )
    return folder


@pytest.fixture
def large(built, tiny_model, monkeypatch):
    monkeypatch.chdir(built / "photos")
    with InProcess(built / "library") as library:
        yield library


@pytest.mark.parametrize("filters", [{}, {"folder": "a"}, {"folder": "b"}, {"words": "b"}])
@pytest.mark.parametrize(
    "query",
    [
        {"text": "a dog"},
        {"like": "a/1.png", "features": ["semantic"]},
        {"like": "a/1.png", "features": ["color(diffusion=off)"]},
        {"color": "red"},
    ],
)
def test_a_shortlist_gives_the_same_first_hits(large, monkeypatch, query, filters):
    expected = names(large.search(**query, **filters, limit=3))
    for name, value in {"LARGE": 1, "LEAST": 8, "SHARED": 20, "PER_HIT": 2, "BLOCK": 25}.items():
        monkeypatch.setattr(shortlist, name, value)
    monkeypatch.setattr(shortlist, "TYPICAL", 15)
    assert names(large.search(**query, **filters, limit=3)) == expected


def test_a_verified_match_joins_the_shortlist(large, monkeypatch, tmp_path):
    for name in ("LARGE", "SHARED", "PER_HIT", "TYPICAL"):
        monkeypatch.setattr(shortlist, name, 1)
    example = save(poster(1).rotate(90, expand=True), tmp_path / "turned.png")
    [hit] = large.search(like=example, limit=1)
    assert hit.path.name == "poster.png" and hit.outline


@pytest.mark.parametrize(
    "query", [{"text": "x"}, {"like": "a/1.png"}, {"like": "a/1.png", "features": "color"}]
)
def test_within_gives_all_inside_a_distance_and_no_more(large, query):
    distances = [hit.distance for hit in large.search(**query, within=np.inf)]
    assert len(distances) == 61 and distances == sorted(distances)
    assert "text" in query or distances[0] == pytest.approx(0, abs=1e-3)
    assert len(large.search(**query, within=(distances[29] + distances[30]) / 2)) == 30
    avoided = {"within": 1, "weights": {"text": -1, "like": -1}}
    for bad in ({"within": -1}, {"within": 1, "color": "red"}, avoided):
        with pytest.raises(UsageError, match="distance"):
            large.search(**query, **bad)


def test_within_needs_something_to_measure_from(large):
    with pytest.raises(UsageError, match="distance"):
        large.search(within=0.1, kind="image")


def both_ways(library, monkeypatch, settings=(), **query):
    """The hits of a full ranking, and those from a very short shortlist."""
    expected = library.search(**query)
    small = {"LARGE": 1, "LEAST": 2, "SHARED": 2, "PER_HIT": 1, "BLOCK": 25, "TYPICAL": 2}
    with monkeypatch.context() as patch:
        for name, value in (small | dict(settings)).items():
            patch.setattr(shortlist, name, value)
        return expected, library.search(**query)


def assert_same(expected, found):
    assert [(h.item, h.good) for h in found] == [(h.item, h.good) for h in expected] != []
    assert [h.score for h in found] == pytest.approx([h.score for h in expected], abs=1e-4)


@pytest.mark.parametrize(
    "query",
    [
        {"like": "a/1.png", "features": "color", "within": np.inf},
        {"text": "a dog", "limit": 10**18},
        {"text": {"a dog": -1}, "limit": 3},
    ],
)
def test_blocks_and_long_pages_change_nothing(large, monkeypatch, query):
    assert_same(*both_ways(large, monkeypatch, {"MOST": 30}, **query))


@pytest.mark.parametrize(
    "part",
    [
        {"color": "blue", "weights": {"palette": 1000}},
        {"color": "red", "weights": {"like": -0.001}},
    ],
)
def test_a_structure_serves_only_an_example_alone(large, monkeypatch, part):
    monkeypatch.setattr(shortlist, "LEAST_ITEMS", 1)
    features = ["color(diffusion=off)"]
    monkeypatch.setattr(shortlist, "MOST_DIMENSIONS", 10_000)
    ways = both_ways(large, monkeypatch, like="a/1.png", features=features, limit=1, **part)
    assert names(ways[1]) == names(ways[0])


def test_early_fusion_has_the_same_axes_for_every_shortlist(large, monkeypatch):
    features = ["semantic", "color(diffusion=off)"]
    query = {"like": "a/1.png", "features": features, "fusion": "early", "limit": 6}
    few, many = (
        both_ways(large, monkeypatch, {"TYPICAL": 10, "SHARED": n}, **query)[1] for n in (1, 60)
    )
    scores = {hit.item: hit.score for hit in many}
    shared = {hit.item: hit.score for hit in few if hit.item in scores}
    assert len(shared) > 1 and shared == pytest.approx({i: scores[i] for i in shared}, rel=1e-3)


def test_one_long_shot_does_not_take_the_whole_shortlist(library, photos, monkeypatch):
    stills = fill(photos, 12)
    clip = film(photos / "pan.mp4", shot(1, 8, pan=(40, 0)))
    library.index([photos], ["semantic"])
    rows = np.vstack([[1, 0, 0], np.random.default_rng(0).random((12, 3))])
    frames = library.import_vectors("mine", rows, [clip, *stills]).items - len(stills)
    query = {"like": rows[0], "features": "mine", "limit": 3}
    assert frames >= 3
    assert_same(*both_ways(library, monkeypatch, {"TYPICAL": 1}, **query))


def test_a_second_embedding_finds_its_own_best(library, photos, monkeypatch):
    paths = fill(photos, 30)
    library.index([photos], ["semantic"])
    [*_, last] = library.search(like=paths[0], limit=30)
    rows = np.eye(30)
    rows[paths.index(last.path)] = rows[0]
    library.import_vectors("mine", rows, paths)
    for hits in both_ways(library, monkeypatch, like=paths[0], weights={"mine": 1000}, limit=2):
        assert {hit.path for hit in hits} == {paths[0], last.path}


@pytest.mark.parametrize("query", [{}, {"text": "a dog", "weights": {"palette": 1000}}])
def test_an_item_that_lacks_the_embedding_is_found(library, photos, monkeypatch, query):
    fill(photos / "old", 12)
    library.index([photos / "old"], ["semantic", "color"])
    save(draw((255, 0, 0), (255, 0, 0), {}), photos / "new" / "red.png")
    library.index([photos / "new"], ["color"])
    options = {"color": "red", "features": ["semantic", "color"], "limit": 1}
    for hits in both_ways(library, monkeypatch, **options, **query):
        assert names(hits) == ["red.png"]


@pytest.mark.parametrize(
    ("features", "query"),
    [
        (["semantic"], {"text": "dog"}),
        (["color"], {"text": "dog"}),
        (["color"], {"text": "dog", "color": "green"}),
    ],
)
def test_objects_get_true_scores_from_the_other_parts(
    library, photos, monkeypatch, features, query
):
    monkeypatch.setattr(objects, "Detr", PaintDetector)
    fill(photos, 20)
    for number, colors in enumerate([(SKY, GRASS), (SKY, SKY)]):
        save(draw(*colors, {"dog": (40, 200, 70, 50)}), photos / f"dog{number}.png")
    library.index([photos], [*features, "objects"])
    expected, found = both_ways(library, monkeypatch, **query, limit=2)
    assert_same(expected, found)
    assert [h.explain for h in found] == [pytest.approx(h.explain, rel=1e-3) for h in expected]
