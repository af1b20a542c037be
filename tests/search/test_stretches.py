import io
import json
from itertools import combinations

import numpy as np
import pytest
from typer.testing import CliRunner

from lookalike.cli import app
from lookalike.errors import UsageError
from lookalike.features.poses import Poses
from lookalike.media.mocap import bvh
from lookalike.web.server import Server
from tests.conftest import InProcess
from tests.takes import NAMELESS, bow, dance, walk, wave, write_take
from tests.takes import bvh as text_of
from tests.web.serving import Client

LONG, BEAST = dance(1), dance(2)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    write_take(folder / "long.bvh", LONG, 45, rate=20)
    write_take(folder / "beast.bvh", BEAST, 9, names=NAMELESS)
    for movement in (walk, wave, bow):
        write_take(folder / f"{movement.__name__}.bvh", movement)
        write_take(folder / "slow" / f"{movement.__name__}.bvh", movement, 4, speed=0.8, start=0.1)
    return folder


@pytest.fixture(scope="module")
def takes(folder, tmp_path_factory):
    with InProcess(tmp_path_factory.mktemp("library")) as library:
        assert library.index([folder], features=["motion"]).added == 8
        yield library


def values(text):
    return Poses().extract(list(bvh.read(io.BytesIO(text.encode()), None).pieces))


@pytest.mark.parametrize("names", [None, NAMELESS])
@pytest.mark.parametrize(
    "change",
    [{"heading": 130, "place": (500, -70)}, {"scale": 0.01}, {"rate": 120}, {"z_up": True}],
)
def test_values_ignore_place_heading_size_rate_and_up(names, change):
    def movement(t):
        return walk(t) | {"Hips": (0, 20 * t, 0)}

    plain, changed = (values(text_of(movement, 1, names=names, **c)) for c in ({}, change))
    np.testing.assert_allclose(changed, plain, atol=0.02)


def test_identity_survives_formatting_and_tells_takes_apart():
    def identity(movement=LONG, seconds=5, **options):
        return Poses().identity(values(text_of(movement, seconds, **options)))

    flexed = identity(lambda t: LONG(t) | {"LeftHand": (40, 0, 0)})  # which moves only its tip
    assert len({identity(), identity(digits=2)}) == 1
    assert len({identity(), identity(BEAST), identity(seconds=4.5), flexed}) == 4
    assert Poses().identity([]) is None


@pytest.mark.parametrize(("speed", "seconds"), [(1, 1), (0.5, 3), (2, 2.5), (1.3, 7)])
def test_a_clip_finds_its_stretch(takes, folder, tmp_path, speed, seconds):
    options = {"start": 17.3, "speed": speed, "rate": 24, "heading": 70, "scale": 2.5}
    hits = takes.search(like=[write_take(tmp_path / "clip.bvh", LONG, seconds, **options)])
    assert (hits[0].path, hits[0].good) == (folder / "long.bvh", True)
    assert (hits[0].start, hits[0].end) == pytest.approx((17.3, 17.3 + speed * seconds), abs=0.15)
    for one, other in combinations([hit for hit in hits if hit.path == hits[0].path], 2):
        assert min(one.end, other.end) - max(one.start, other.start) < 0.3 * speed * seconds + 0.5


def test_an_example_in_the_library_finds_itself(takes, folder):
    hit = takes.search(like=[folder / "long.bvh"], limit=1)[0]
    assert (hit.path, hit.score) == (folder / "long.bvh", pytest.approx(1, abs=0.01))
    hit = takes.search(like=[folder / "beast.bvh"])[0]
    assert (hit.start, hit.end) == pytest.approx((0, 9), abs=0.01)


@pytest.mark.parametrize("name", ["walk.bvh", "wave.bvh", "bow.bvh"])
def test_only_the_same_action_is_a_good_hit(takes, folder, name):
    hits = takes.search(like=[folder / name])
    assert {hit.path for hit in hits if hit.good} == {folder / name, folder / "slow" / name}
    assert folder / "beast.bvh" not in {hit.path for hit in hits}
    assert "were not compared" in hits.notice


def test_an_unknown_skeleton_matches_only_its_like_and_says_so(takes, folder, tmp_path):
    clip = write_take(tmp_path / "clip.bvh", BEAST, 2, start=5, heading=200, names=NAMELESS)
    arguments = ["search", "--like", str(clip), "--json", "--library", str(takes.path)]
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    hits = [json.loads(line) for line in done.stdout.splitlines()]
    assert {hit["path"] for hit in hits} == {str(folder / "beast.bvh")}
    assert hits[0]["start"] == pytest.approx(5, abs=0.1)
    assert "only with takes of the same skeleton" in " ".join(done.stderr.split())
    with pytest.raises(UsageError, match="can't be compared"):
        takes.search(like=[clip, folder / "walk.bvh"])


def test_the_web_app_is_told_too(takes):
    with Server(takes, port=0) as server, Client(server) as client:
        hit = client.named("beast.bvh")
        answer = client.ask("search", like=[{"file": hit["file"], "item": hit["item"]}])
    assert "same skeleton" in answer["notice"]


def test_filters_and_marks_apply(takes, folder):
    wave, slow = folder / "wave.bvh", folder / "slow"
    assert {hit.path.parent for hit in takes.search(like=[wave], folder=slow)} == {slow}
    both = takes.search(like=[wave, folder / "bow.bvh"], limit=4)
    assert {hit.path.name for hit in both} == {"wave.bvh", "bow.bvh"}

    def score(**marks):
        hits = takes.search(like=[wave], limit=50, **marks)
        return max(hit.score for hit in hits if hit.path == slow / "bow.bvh")

    assert score(unlike=[folder / "bow.bvh"]) < 0.5 * score()


def test_a_stretch_marked_as_wrong_does_not_come_back(takes, tmp_path):
    clip = write_take(tmp_path / "clip.bvh", LONG, 2, start=30)
    wrong = takes.search(like=[clip])[0]
    hits = takes.search(like=[clip], unlike=[wrong])
    assert not any(hit.score and hit.path == wrong.path and 29 < hit.start < 31 for hit in hits)
