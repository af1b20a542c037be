"""Fusion, feedback and concepts, on pictures whose hue and pattern are planted independently."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image, ImageOps
from typer.testing import CliRunner

from lookalike import LibraryError, UsageError
from lookalike.cli import app
from lookalike.media.image import stills
from lookalike.search.fusion import without
from lookalike.search.rankings import Ranking
from tests.conftest import InProcess
from tests.films import film, shot
from tests.pictures import poster, save

HUES = ("red", "green", "blue", "gold")
PATTERNS = ("stripes", "dots", "noise")
BOTH = ["color", "texture"]


def cloth(hue, pattern, seed):
    rng = np.random.default_rng([HUES.index(hue), PATTERNS.index(pattern), seed])
    y, x = np.mgrid[:96, :96] * rng.uniform(0.5, 0.6)
    wave = {
        "stripes": np.sin(x),
        "dots": np.sin(x) * np.sin(y),
        "noise": rng.normal(0, 0.6, x.shape),
    }
    grey = np.clip(150 + 80 * wave[pattern] + rng.normal(0, 3, x.shape), 0, 255).astype("u1")
    return ImageOps.colorize(Image.fromarray(grey), "black", "white", hue, midpoint=170)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cloths")
    for hue in HUES:
        for pattern in PATTERNS:
            for seed in range(3):
                save(cloth(hue, pattern, seed), folder / "photos" / f"{hue} {pattern} {seed}.png")
    with InProcess(folder / "library") as library:
        library.index([folder / "photos"], BOTH)
    return folder


@pytest.fixture
def cloths(made, tmp_path, monkeypatch):
    monkeypatch.chdir(made / "photos")
    with InProcess(shutil.copytree(made / "library", tmp_path / "copy")) as library:
        yield library


def kinds(hits, word=slice(2)):
    return {" ".join(np.atleast_1d(hit.path.stem.split()[word])) for hit in hits}


@pytest.mark.parametrize("rule", [None, "learned", "sum", "product", "min", "early"])
def test_every_rule_puts_what_suits_both_features_first(cloths, rule):
    hits = cloths.search(like="red dots 0.png", fusion=rule, limit=3)
    assert kinds(hits) == {"red dots"} and hits[0].path.stem == "red dots 0" and hits[0].good


def test_weights_decide_and_are_explained(cloths):
    ask = {"like": "red dots 0.png", "features": ["color(diffusion=off)", "texture(diffusion=off)"]}
    assert kinds(cloths.search(**ask, weights={"texture": 0}, limit=9), 0) == {"red"}
    assert kinds(cloths.search(**ask, weights={"color": 0.001}, limit=9), 1) == {"dots"}
    for hit in cloths.search(**ask, weights={"color": 3}):
        color, texture = hit.explain["color"], hit.explain["texture"]
        assert hit.score == pytest.approx((3 * color + texture) / 4, abs=1e-5)
        assert hit.shares["color"] == pytest.approx(3 * color / (3 * color + texture))


def test_parts_are_fused_and_avoided(cloths):
    ask = {"like": "red dots 0.png", "features": ["texture"], "color": "blue"}
    assert kinds(cloths.search(**ask, limit=3)) == {"blue dots"}
    for hit in cloths.search(**ask, fusion="min"):
        assert hit.score == pytest.approx(min(hit.explain["palette"], hit.score))
    assert "blue" not in kinds(cloths.search(**ask, weights={"palette": -3}, limit=6), 0)
    assert "blue" not in kinds(cloths.search(color="blue", weights={"palette": -1}, limit=20), 0)


@pytest.mark.parametrize(
    "bad",
    [
        {"fusion": "best"},
        {"weights": {"colour": 1}},
        {"weights": {"color": -1}},
        {"weights": {"like": 0}},
        {"weights": {"color": 1e-50, "texture": 1e-50}},
        {"weights": {"color": float("nan")}},
    ],
)
def test_bad_fusion_is_refused(cloths, bad):
    with pytest.raises(UsageError):
        cloths.search(like="red dots 0.png", **bad)


def test_marks_shift_the_weight_to_what_they_share_with_no_decoding(cloths, monkeypatch):
    monkeypatch.setattr(stills, "open_still", None)
    hits = cloths.search(like=[f"red {pattern} 0.png" for pattern in PATTERNS], limit=9)
    assert kinds(hits, 0) == {"red"} and hits[-1].shares["color"] > 0.7
    wrong = cloths.search(like="red noise 0.png", limit=1)
    hits = cloths.search(like=[f"{hue} dots 0.png" for hue in HUES[:3]], unlike=wrong, limit=36)
    assert kinds(hits[:9], 1) == {"dots"} and hits[0].shares["texture"] > 0.9
    assert hits[-1].path == wrong[0].path


def test_a_concept_finds_the_rest_and_says_how_well(cloths):
    concept = cloths.learn("Hue/Red", [f"red {pattern} 0.png" for pattern in PATTERNS[:2]])
    assert (concept.name, concept.liked, concept.unliked) == ("hue/red", 2, 0)
    assert not {"red stripes 0", "red dots 0"} & {hit.path.stem for hit in concept.suggestions}
    like = ["red noise 0.png", *(f"red {pattern} 1.png" for pattern in PATTERNS)]
    concept = cloths.learn("hue/red", like, ["gold dots 0.png", "blue noise 0.png"])
    assert (concept.precision, concept.recall, concept.members) == (1, 1, 9)
    hits = cloths.search(concept="hue/red", limit=99)
    assert len(hits) == 36 and kinds([hit for hit in hits if hit.good], 0) == {"red"}
    assert cloths.learn("hue/red", unlike="red dots 2.png").members == 8
    assert cloths.concepts() == {"hue/red": (6, 3)}
    cloths.unlearn("hue/red")
    with pytest.raises(UsageError, match="no tag or concept"):
        cloths.search(concept="hue/red")
    with pytest.raises(UsageError, match="needs an example"):
        cloths.learn("hue/red", unlike="red dots 2.png")


def test_concepts_and_tags_nest_and_combine(cloths, made):
    for hue in ("red", "blue"):
        cloths.learn(f"hue/{hue}", [f"{hue} {p} {n}.png" for p in PATTERNS for n in (0, 1)])
    cloths.tag(list(made.glob("photos/*dots*")), "dots and spots")
    for text, expected in {
        'hue AND "dots and spots"': {"red dots", "blue dots"},
        'NOT hue AND "dots and spots"': {"green dots", "gold dots"},
        'hue NOT (hue/red OR "dots and spots")': {"blue stripes", "blue noise"},
        "dots and spots": {f"{hue} dots" for hue in HUES},
    }.items():
        assert kinds(cloths.search(tag=text, limit=99)) == expected
        assert kinds(hit for hit in cloths.search(concept=text, limit=99) if hit.good) == expected
        assert kinds(cloths.search(color="red", concept=text, limit=99)) == expected
    with pytest.raises(UsageError, match="hue/red"):
        cloths.search(tag="red")


def test_a_concept_outlives_its_examples_and_its_features(library, photos, tmp_path):
    for hue in HUES:
        for pattern in PATTERNS:
            save(cloth(hue, pattern, 0), photos / f"{hue} {pattern} 0.png")
    library.index([photos], ["color"])
    outside = save(cloth("red", "noise", 5), tmp_path / "outside.png")
    library.learn("red", [photos / "red dots 0.png", photos / "red stripes 0.png", outside])
    outside.unlink()
    (photos / "red dots 0.png").rename(photos / "red moved.png")
    save(cloth("red", "stripes", 7), photos / "red stripes 0.png")
    library.index([photos])
    assert len(found := library.search(tag="red")) == 3 and kinds(found, 0) == {"red"}
    for hue in HUES:
        save(cloth(hue, "dots", 9), photos / f"{hue} later.png")
    library.index([photos], ["color(space=lab)"])
    assert len(found := library.search(tag="red")) == 4 and kinds(found, 0) == {"red"}


def test_a_mark_follows_an_edit_and_is_forgotten_with_its_folder(library, photos, tmp_path):
    liked, unliked = (save(poster(1, (200 + n, 150)), photos / f"{n}.png") for n in range(2))
    replaced = save(poster(2), photos / "2.png")
    library.index([photos], ["color"])
    library.learn("mine", [liked, replaced, save(poster(1), tmp_path / "outside.png")], unliked)
    save(poster(1, (201, 150)).rotate(90, expand=True), unliked), save(poster(3), replaced)
    library.index()
    scores = {hit.path: hit.score for hit in library.search(concept="mine")}
    assert scores[unliked] == 0 < scores[replaced] < scores[liked] == 1
    library.forget(photos)
    assert library.concepts() == {"mine": (1, 0)}


def test_a_file_has_one_mark_under_any_name(library, photos, tmp_path):
    first, second = (save(poster(n), photos / f"{n}.png") for n in range(2))
    library.index([photos], ["color"])
    outside = save(poster(5), tmp_path / "outside.png")
    library.learn("mine", {first: 1, second: -1, outside: 2})
    assert library.concepts() == {"mine": (2, 1)}
    shutil.copy(outside, photos)
    library.index()
    library.learn("mine", unlike=photos / "outside.png")
    with pytest.raises(UsageError, match="both liked and unliked"):
        library.learn("mine", library.search(like=second, limit=1), second)
    with pytest.raises(UsageError, match="needs an example"):
        library.learn("mine", unlike=first)
    assert library.concepts() == {"mine": (1, 2)}


def test_a_part_with_no_weight_is_not_asked_and_a_missing_feature_is_named(cloths):
    ask = {"like": "red dots 0.png"}
    assert cloths.search("a dog", **ask, weights={"text": 0}) == cloths.search(**ask)
    with pytest.raises(LibraryError, match="edges feature"):
        cloths.search(**ask, weights={"edges": 2})


def test_a_feature_that_serves_two_parts_is_explained_for_both(cloths):
    ask = {"features": ["color(diffusion=off)"], "fusion": "sum", "weights": {"like": 3}}
    for hit in cloths.search(like="red dots 0.png", sketch="blue dots 0.png", **ask):
        assert hit.explain == {"color": pytest.approx(hit.score, abs=1e-5)}


def test_marks_on_a_video_are_on_shots(library, photos):
    movie = film(photos / "movie.mp4", shot(0, 1), shot(1, 6, (50, 0)), shot(2, 1))
    library.index([photos], ["color"])
    with library._catalogue.reading() as db:
        assert len(db.execute("SELECT 1 FROM item WHERE time BETWEEN 1 AND 7").fetchall()) > 1
    first, long, last = sorted(library.search(color="red"), key=lambda hit: hit.start)
    library.learn("later", last, first)
    [listed] = library.search(tag="later")
    assert [listed.path] == [hit.path for hit in library.search(words="movie", tag="later")]

    movie.unlink()
    worst = library.search(like=first, unlike=long)[-1]
    assert (worst.start, worst.score) == (long.start, 0)
    assert library.learn("later", long).suggestions == []


def test_the_learn_command(cloths):
    def run(*arguments):
        command = [*arguments, "--library", str(cloths.path)]
        return CliRunner().invoke(app, command, catch_exceptions=False)

    like = [f"--like=red {pattern} {n}.png" for pattern in PATTERNS for n in (0, 1)]
    told = run("learn", "hue/red", *like, "--unlike", "gold dots 0.png")
    assert "6 liked and 1 unliked; 9 matches" in told.stderr and "precision 1.00" in told.stderr
    assert len(told.stdout.splitlines()) == 10 and "gold dots 0" not in told.stdout
    assert json.loads(run("learn", "hue/red", "--json").stdout)["members"] == 9
    listed = json.loads(run("learn", "--json").stdout)
    assert listed == {"liked": 6, "unliked": 1, "name": "hue/red"}
    found = run("search", "--concept", "hue", "--good").stdout.splitlines()
    assert len(found) == 9 and all("/red " in path for path in found)
    run("learn", "hue/red", "--remove")
    assert cloths.concepts() == {}


def test_what_lacks_the_avoided_feature_is_not_favoured():
    wanted = Ranking(np.arange(4), np.ones(4, "f4"))
    avoided = Ranking(np.arange(3), np.array([0.1, 0.4, 0.9], "f4"))
    assert without(wanted, avoided, 1).scores == pytest.approx([0.9, 0.6, 0.1, 0.6])


@pytest.mark.parametrize("query", [{"text": "a" * 10_001}, {"like": ["red dots 0.png"] * 1001}])
def test_an_oversized_query_is_refused(cloths, query):
    with pytest.raises(UsageError, match="up to"):
        cloths.search(**query)
