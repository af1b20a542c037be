"""One library of every kind of media, asked across kinds."""

import csv
import io
import json

import numpy as np
import pytest
from typer.testing import CliRunner

from lookalike.browse import maps
from lookalike.cli import app
from lookalike.errors import LibraryError, UsageError
from tests import films, solids
from tests.conftest import InProcess
from tests.pictures import poster, save
from tests.sounds import beats, melody, noise, silence, write_film, write_sound
from tests.takes import bow, walk, write_take


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("media")
    for n in range(3):
        save(poster(n), folder / f"poster{n}.jpg")
        write_sound(folder / f"beats{n}.wav", beats(2, 4, seed=n))
        write_sound(folder / f"noise{n}.wav", noise(2, seed=n))
        for movement in (walk, bow):
            path = folder / f"{movement.__name__}{n}.bvh"
            write_take(path, movement, 3 + n, start=0.4 * n, speed=1 + 0.1 * n, rate=15)
    write_sound(folder / "silence.wav", silence(1))
    frames = [frame.resize((96, 64)) for frame in films.shot(1, 2)]
    write_film(folder / "film.mkv", frames, beats(2, 4, seed=9), fps=films.RATE)
    solids.save(solids.chair(), folder / "chair.stl")
    solids.save(solids.table(), folder / "table.stl")
    return folder


@pytest.fixture(scope="module")
def mixed(folder, model_folder, tmp_path_factory):
    features = [f"semantic(model={model_folder})", "color", "edges", "sound", "motion", "mesh"]
    with InProcess(tmp_path_factory.mktemp("library")) as library:
        assert not library.index([folder], features).skipped
        yield library


def stems(hits):
    return {hit.path.stem for hit in hits}


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"like": ["beats0.wav", "poster0.jpg"]}, "Sounds and pictures can't be compared"),
        ({"like": ["walk0.bvh"], "kind": "video"}, "Motion capture and videos can't be compared"),
        ({"like": ["chair.stl"], "unlike": ["beats0.wav"]}, "Sounds and 3D models can't"),
        ({"text": "dog", "like": ["beats0.wav"]}, "Text can't describe sounds"),
        ({"text": "dog", "unlike": ["walk0.bvh"]}, "Text can't describe motion capture"),
        ({"text": "dog", "kind": "audio"}, "Text can't describe sounds.*only the words"),
        ({"color": "red", "like": ["beats0.wav"]}, "A colour can't describe sounds"),
        ({"color": "red", "kind": "mesh"}, "colours of 3D models are not read"),
        ({"sketch": "beats0.wav"}, "is not a picture"),
        ({"like": ["beats0.wav"], "features": ["color"]}, "color can't .* sounds. sound can"),
    ],
)
def test_what_cannot_be_compared_is_refused_by_name(mixed, folder, monkeypatch, query, message):
    monkeypatch.chdir(folder)
    with pytest.raises(UsageError, match=message):
        mixed.search(**query)


def test_a_missing_feature_is_named_for_the_examples_kind(library, folder, photos):
    write_sound(photos / "tune.wav", melody(1))
    library.index([photos], ["color", "fingerprint"])
    with pytest.raises(LibraryError, match=r"sound feature.* \+sound`"):
        library.search(like=[photos / "tune.wav"])
    with pytest.raises(LibraryError, match="needs the sound feature"):
        library.learn("tune", [photos / "tune.wav"])


def test_a_video_is_either_seen_or_heard(mixed, folder):
    seen = mixed.search(like=[folder / "film.mkv"], features=["color", "sound"])
    assert {name for hit in seen for name in hit.explain} == {"color"}
    heard = mixed.search(like=[folder / "film.mkv", folder / "beats0.wav"], at=1, limit=4)
    assert stems(heard) == {"film", "beats0", "beats1", "beats2"}


def test_a_hit_finds_what_its_file_finds(mixed, folder):
    hits = mixed.search(like=[folder / "beats0.wav"])
    assert mixed.search(like=[hits[0]]) == hits
    [track] = mixed.search(like=[folder / "beats0.wav"], kind="video")
    assert stems(mixed.search(like=[track], limit=4)) == {"film", "beats0", "beats1", "beats2"}


def test_a_sound_has_one_distance(mixed, folder):
    assert stems(mixed.search(like=[folder / "beats0.wav"], within=0.01)) == {"beats0"}


def test_models_are_scored_only_by_what_describes_them(mixed, folder):
    hits = mixed.search(sketch=folder / "poster0.jpg", kind="mesh")
    assert [set(hit.explain) for hit in hits] == [{"semantic"}] * 2


def test_only_pictures_have_a_size(mixed, folder):
    pictures = {"film", "poster0", "poster1", "poster2"}
    assert stems(mixed.search(min_size=1)) == stems(mixed.search(where="width > 0")) == pictures
    [track] = mixed.search(like=[folder / "beats0.wav"], kind="video", min_size=96)
    assert track.size == (96, 64)
    assert not mixed.search(like=[folder / "beats0.wav"], kind="video", min_size=97)
    for hits in (None, mixed.search(folder=folder, limit=99)):
        mixed.export_metadata(table := io.StringIO(), hits)
        rows = csv.DictReader(io.StringIO(table.getvalue()))
        assert sum(bool(row["file.width"]) for row in rows) == len(pictures)


def test_a_sound_is_printed_with_no_size_or_frame(mixed, folder):
    command = ["search", "--like", str(folder / "beats0.wav"), "--library", str(mixed.path)]
    lines = CliRunner().invoke(app, [*command, "--json"]).stdout.splitlines()
    assert json.loads(lines[0])["size"] is None
    header = CliRunner().invoke(app, [*command, "--explain"]).stdout.splitlines()[0].split()
    assert header == ["score", "why", "from", "to", "path"]


def test_a_concept_of_takes_goes_by_movement(mixed, folder, tmp_path):
    outside = write_take(tmp_path / "long.bvh", walk, 7, start=0.2, rate=15)
    mixed.learn("walk", [folder / "walk2.bvh", outside], [folder / "bow1.bvh"])
    assert stems(h for h in mixed.search(concept="walk") if h.good) == {"walk0", "walk1", "walk2"}


def test_a_concept_judges_a_film_by_its_sound_or_by_its_pictures(mixed, folder):
    mixed.learn("beat", [folder / "beats0.wav", folder / "beats1.wav"], [folder / "noise0.wav"])
    mixed.learn("scene", [folder / "film.mkv"], [folder / "poster0.jpg"])
    for name in ("beat", "scene"):
        assert [hit.good for hit in mixed.search(concept=name, kind="video")] == [True]
        assert [hit.good for hit in mixed.search(concept=f"NOT {name}", kind="video")] == [False]


def test_silence_teaches_nothing(mixed, folder):
    with pytest.raises(UsageError, match="is silent"):
        mixed.learn("hush", [folder / "silence.wav"])


def test_a_sound_that_was_marked_before_it_was_indexed_stays_marked(library, photos, tmp_path):
    write_sound(photos / "noise.wav", noise(1))
    library.index([photos], ["sound"])
    library.learn("beat", [later := write_sound(tmp_path / "beats.wav", beats(2))])
    later.rename(photos / "beats.wav")
    library.index([photos])
    assert stems(library.learn("beat").suggestions) == {"noise"}


def test_a_map_of_sounds_goes_by_sound(mixed):
    assert {cell.hit.kind for cell in mixed.map(kind="audio").cells} == {"audio"}
    items = np.array([hit.item for hit in mixed.search(kind="audio")])
    with mixed._searcher() as sources:
        assert maps.chosen(sources, None, items).name == "sound"
        assert maps.chosen(sources, None).name == "semantic"
    assert mixed.map(feature="motion").feature == "poses"


def test_a_moment_of_a_films_sound_needs_no_disk(mixed, folder):
    film, query = folder / "film.mkv", {"at": 1, "kind": "audio", "limit": 3}
    with pytest.raises(UsageError, match="no boxes"):
        mixed.search(like=[film], box=(0, 0, 20, 20), **query)
    away = film.rename(folder / "away")
    try:
        assert stems(mixed.search(like=[film], **query)) == {"beats0", "beats1", "beats2"}
    finally:
        away.rename(film)


def test_a_poor_match_is_still_a_stretch(mixed, tmp_path):
    frozen = write_take(tmp_path / "still.bvh", lambda t: walk(0.3 + 0.01 * t), 3, rate=15)
    hits = mixed.search(like=[frozen])
    assert min(hit.end - hit.start for hit in hits) >= 0.9
