"""Sounds cut from planted places."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from lookalike import LibraryError, UsageError
from lookalike.cli import app
from tests.conftest import InProcess
from tests.films import RATE as FPS
from tests.films import shot
from tests.sounds import RATE, melody, noise, silence, tone, write_film, write_sound

SONG, TRACK, CHORUS = melody(40, 1), melody(8, 2), melody(6, 3)
BEEPS = np.tile(np.concatenate([tone(0.1, 1000) * np.hanning(1600), silence(0.4)]), 24)
STEADY = {"silence": silence(8), "tone": tone(8), "hum": tone(8, 60, harmonics=20), "beeps": BEEPS}


def cut(sound, start, end):
    return sound[round(start * RATE) : round(end * RATE)]


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sounds")
    write_sound(folder / "song.flac", SONG)
    faint = CHORUS + 0.5 * noise(6)
    write_sound(folder / "repeats.wav", np.concatenate([faint, melody(7, 4), CHORUS]))
    write_film(folder / "film.mkv", shot(1, 9), TRACK, fps=FPS, delay=1.0)
    for name, sound in STEADY.items():
        write_sound(folder / f"{name}.wav", sound)
    with InProcess(tmp_path_factory.mktemp("library")) as library:
        library.index([folder], ["fingerprint"])
        yield library


def places(hits):
    return [(hit.path.stem, *(round(t) for t in (hit.start, hit.end, hit.offset))) for hit in hits]


@pytest.mark.parametrize("suffix", [".opus", ".mp3"])
def test_an_excerpt_is_timed_through_noise_and_a_codec(indexed, tmp_path, suffix):
    excerpt, hiss = cut(SONG, 21.37, 26.37), noise(5, 9)
    noisy = 0.3 * (excerpt + hiss * excerpt.std() / hiss.std())  # as loud as the music
    [hit] = indexed.locate(write_sound(tmp_path / f"q{suffix}", noisy, bit_rate=24_000))
    assert hit.path.name == "song.flac" and hit.good
    assert (hit.start, hit.end, hit.offset) == pytest.approx((21.37, 26.37, 21.37), abs=0.1)


@pytest.mark.parametrize("name", [*STEADY, "other music"])
def test_what_is_steady_or_absent_matches_nothing(indexed, tmp_path, name):
    sound = STEADY.get(name, melody(20, 77))
    assert indexed.locate(write_sound(tmp_path / "q.wav", sound)) == []


def test_repeated_music_gives_each_place_with_the_clearest_first(indexed, tmp_path):
    hits = indexed.locate(write_sound(tmp_path / "q.wav", cut(CHORUS, 1, 5)))
    assert places(hits) == [("repeats", 14, 18, 14), ("repeats", 1, 5, 1)]


def test_a_long_query_gives_each_of_its_sources(indexed, tmp_path):
    parts = [melody(12, 78), cut(SONG, 5, 35), melody(9, 79), cut(TRACK, 2, 7), melody(3, 80)]
    query = write_sound(tmp_path / "q.wav", np.concatenate(parts))
    assert places(indexed.locate(query)) == [("song", 5, 35, -7), ("film", 3, 8, -48)]
    assert places(indexed.locate(query, kind="video")) == [("film", 3, 8, -48)]
    assert [hit.offset for hit in indexed.locate(query, at=21)] == [-7]


def test_a_clip_with_other_pictures_is_found_by_its_sound(indexed, tmp_path):
    clip = write_film(tmp_path / "q.mkv", shot(2, 4), cut(TRACK, 3, 7), fps=FPS)
    assert places(indexed.locate(clip)) == [("film", 4, 8, 4)]


def test_a_hit_on_sound_is_an_example(indexed, tmp_path):
    for sound, expected in ((CHORUS, [("repeats", -13), ("repeats", 0)]), (TRACK, [("film", 0)])):
        hit = indexed.locate(write_sound(tmp_path / "q.wav", cut(sound, 1, 6)))[0]
        assert sorted((h.path.stem, h.offset) for h in indexed.locate(hit)) == expected


def test_what_cannot_be_located_says_why(indexed, library, photos):
    query = write_sound(photos / "q.wav", CHORUS)
    with pytest.raises(UsageError, match="no boxes"):
        indexed.locate(query, (0, 0, 50, 50))
    assert library.locate(query) == []
    library.index([photos], ["sound"])
    with pytest.raises(LibraryError, match="needs the fingerprint feature"):
        library.locate(query)
    (model := photos / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    with pytest.raises(UsageError, match="search by example"):
        indexed.locate(model)


def test_the_command_line_gives_the_time(library, photos, tmp_path):
    write_sound(photos / "song.wav", cut(SONG, 0, 20))
    library.index([photos], ["fingerprint"])
    query = write_sound(tmp_path / "q.wav", cut(SONG, 12, 17))
    result = CliRunner().invoke(
        app, ["locate", str(query), "--json", "--draw", str(tmp_path / "d")]
    )
    hit = json.loads(result.stdout)
    assert (result.exit_code, hit["start"], hit["end"], hit["offset"]) == (0, 12, 17, 12)
