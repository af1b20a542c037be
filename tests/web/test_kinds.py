"""Sound, 3D models and motion capture, over HTTP and in Chromium."""

import io
import json
import re

import av
import numpy as np
import pytest
import trimesh
from playwright.sync_api import expect

from lookalike.media import meshes
from tests import films, solids, sounds, takes
from tests.conftest import InProcess
from tests.web.browsing import drag, hand_over, press, settle, shown, start_page, tile, visit
from tests.web.serving import Client, problem, succeeded

TUNE = sounds.melody(5, seed=1)
# The tune is from 10 to 15 s, between silences.
RECORDING = np.concatenate([sounds.noise(7), sounds.silence(3), TUNE, sounds.silence(5)])
FIRST_HEARD = """() => {
    const { played } = document.querySelector("video");
    return played.length && [played.start(0)];
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    sounds.write_sound(folder / "recording.wav", RECORDING)
    sounds.write_sound(folder / "recording.aiff", RECORDING)  # which Chromium can't play
    frames = [np.asarray(frame) for frame in films.shot(1, 1)]
    sounds.write_film(folder / "film.webm", frames, sounds.beats(5), fps=len(frames) // 5)
    solids.save(solids.chair(), folder / "chair.stl")
    solids.save(solids.box(), folder / "box.ply")
    takes.write_take(folder / "dance.bvh", takes.dance(1), 10)
    takes.write_take(folder / "wave.bvh", takes.wave)
    return folder


@pytest.fixture(scope="module")
def api(folder, serve, tmp_path_factory):
    with InProcess(tmp_path_factory.mktemp("library")) as library:
        library.index([folder], ["sound", "fingerprint", "mesh", "motion"])
        with Client(serve(library, on_threads=True)) as client:
            yield client


@pytest.fixture
def page(tab, api):
    yield from start_page(tab, api.server)


def test_the_options_name_the_kinds_and_their_features(api):
    options = api.read("options")
    assert options["kinds"] == ["video", "audio", "mesh", "mocap"]
    assert {feature["name"] for feature in options["features"]} == {"sound", "mesh", "poses"}


@pytest.mark.parametrize("name", ["recording.wav", "recording.aiff"])
def test_a_waveform_and_a_stretch_are_of_the_time_asked_for(api, name):
    media = api.named(name)["media"]
    levels = succeeded(api.get(f"{media['waveform']}&start=9&end=21")).json()["levels"]
    heard = np.r_[RECORDING, sounds.silence(1)][9 * sounds.RATE :]
    planted = np.abs(heard).reshape(len(levels), -1).max(axis=1)
    assert np.abs(levels / np.max(levels) - planted / planted.max()).mean() < 0.01
    assert api.get(f"{media['waveform']}&start=0&end=9999").json()["end"] == 60

    with av.open(io.BytesIO(api.get(f"{media['stretch']}&start=9&end=11").content)) as stretch:
        assert [stream.codec_context.name for stream in stretch.streams] == ["opus"]
        played = np.concatenate([frame.to_ndarray()[0] for frame in stretch.decode(audio=0)])
    assert np.argmax(np.abs(played) > 0.02) / 48_000 == pytest.approx(1, abs=0.02)
    assert problem(api.get(f"{media['stretch']}&start=30")) == (422, "unreadable")


def test_views_and_figures_are_bounded_and_made_in_another_process(api, connect, monkeypatch):
    chair = api.named("chair.stl")["media"]
    assert problem(api.get(f"{chair['view']}&side=5000")) == (400, "usage")
    assert max(api.image(f"{chair['picture']}&side=8000").size) == 256

    monkeypatch.setattr("lookalike.media.mocap.bvh_syntax.parse", None)
    monkeypatch.setattr("lookalike.web.routes.media.FIGURE_SECONDS", 1)
    client = connect(api.server.context.library)
    figure = client.get(f"{client.named('wave.bvh')['media']['figure']}&start=0&end=3").json()
    assert np.shape(figure["frames"]) == (30, len(figure["parents"]), 3)
    x, y, _ = np.transpose(figure["frames"][0])
    sides = np.array(figure["sides"])
    assert (y[0], y[figure["head"]] > 140) == (pytest.approx(93, abs=3), True)
    assert x[sides == "left"].min() > 0 > x[sides == "right"].max()


def test_an_uploaded_model_stands_as_it_did_and_reads_no_other_file(api, folder, tmp_path):
    upload = api.upload((folder / "chair.stl").read_bytes(), "Chair.STL")
    assert api.ask("search", like=[{"upload": upload["id"]}])["hits"][0]["name"] == "chair.stl"
    ours, theirs = (
        api.image(f"{m['media']['view']}&side=64") for m in (upload, api.named("chair.stl"))
    )
    assert np.abs(np.subtract(ours, theirs, dtype=float)).mean() < 3

    parts = trimesh.exchange.gltf.export_gltf(trimesh.Scene(solids.box()), merge_buffers=True)
    [buffer] = json.loads(parts["model.gltf"])["buffers"]
    (api.server.context.media_jobs.folder / buffer["uri"]).write_bytes(parts[buffer["uri"]])
    refused = api.send_file(parts["model.gltf"], "box.gltf")
    assert problem(refused) == (422, "unreadable")
    assert "is missing" in refused.json()["message"]


@pytest.mark.parametrize("name", ["a.mp3", "a.obj", "a.glb", "a.bvh"])
def test_a_bad_upload_of_any_kind_is_explained(api, name):
    refused = api.send_file(b"only words", name)
    assert problem(refused) == (422, "unreadable")
    assert refused.json()["message"].startswith(f"{name} can't be used")


def test_a_sound_is_located_and_plays_from_there(page, tmp_path):
    hand_over(page, "drop", sounds.write_sound(tmp_path / "tune.flac", TUNE))
    press(page, "Only this very recording")
    assert sorted(shown(page)) == ["recording.aiff", "recording.wav"]
    expect(tile(page, "recording.wav").locator(".flags")).to_have_text(
        re.compile("Sound · at 0:(09|10)")
    )
    press(page, "recording.wav")
    expect(page.locator(".wave polygon")).to_have_count(2)
    expect(page.locator(".wave i")).to_have_count(1)
    assert page.wait_for_function(FIRST_HEARD).json_value() == [pytest.approx(10, abs=0.5)]
    press(page, "Find this recording")
    assert sorted(shown(page)) == ["recording.aiff", "recording.wav"]
    press(page, "recording.aiff")
    expect(page.locator("video")).to_have_attribute("src", re.compile("^blob:"))
    assert page.wait_for_function(FIRST_HEARD).json_value() == [pytest.approx(10, abs=2.5)]


def test_a_hit_on_the_sound_of_a_film(page, api, tmp_path):
    upload = api.upload(
        sounds.write_sound(tmp_path / "a.wav", sounds.beats(5)).read_bytes(), "a.wav"
    )
    visit(page, f"search?upload={upload['id']}&kind=video")
    expect(page.locator(".flags")).to_have_text("Sound track · at 0:00")
    press(page, "film.webm")
    expect(page.locator(".wave polygon")).to_have_count(2)
    expect(page.locator("video")).to_be_visible()


def test_a_model_turns_by_keys_and_by_dragging(page, api, folder):
    press(page, "Filters")
    page.get_by_role("dialog").get_by_label("Kind").select_option(label="3D model")
    press(page, "Apply")
    press(tile(page, "chair.stl"), "More like this")
    assert shown(page) == ["chair.stl", "box.ply"]
    press(page, "chair.stl")
    turntable, view = page.locator(".turntable"), page.locator(".turntable img")
    turntable.press("ArrowLeft")
    expect(view).to_have_attribute("src", re.compile("azimuth=50&elevation=20"))
    across = 180 / turntable.bounding_box()["width"]  # a quarter turn
    drag(page, turntable, [(0.6, 0.5), (0.6 - across, 0.5)])
    expect(view).to_have_attribute("src", re.compile("azimuth=140&elevation=20"))
    with (folder / "chair.stl").open("rb") as file:
        expected = meshes.load(file, folder / "chair.stl").view(140, 64).image
    seen = api.image(view.get_attribute("src")).reduce(10)
    assert np.abs(np.subtract(seen, expected, dtype=float)).mean() < 3


def test_a_figure_starts_at_the_hit_and_moves(page, api, tmp_path):
    hand_over(page, "drop", takes.write_take(tmp_path / "part.bvh", takes.dance(1), 4, start=4))
    assert shown(page)[0] == "dance.bvh"
    press(page, "dance.bvh")
    time, hand = page.get_by_role("slider", name="Time"), page.locator(".bone.left").last
    before = hand.get_attribute("y2")
    assert float(time.input_value()) == pytest.approx(4, abs=0.3)  # at rest, for reduced motion
    press(page, "Play")
    expect(hand).not_to_have_attribute("y2", before)
    press(page, "Pause")
    time.fill("9")
    press(page, "Similar")
    settle(page)
    assert re.search(rf"like={api.named('dance.bvh')['file']}\.\d+&at=9$", page.url)
