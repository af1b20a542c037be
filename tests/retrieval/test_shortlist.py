"""The paths of a large library, made to run in a small one."""

import numpy as np
import pytest

from lookalike import UsageError
from lookalike.indexes import vectors as module
from lookalike.indexes.vectors import VectorLayout, Vectors, unit_rows
from lookalike.retrieval import shortlist
from tests.conftest import InProcess
from tests.pictures import names, picture, poster, save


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
    for bad in ({"within": -1}, {"within": 1, "color": "red"}):
        with pytest.raises(UsageError, match="distance"):
            large.search(**query, **bad)
