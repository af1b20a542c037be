"""Duplicates among sounds, models and takes."""

import shutil

import numpy as np
import pytest

from lookalike.cli.group_reports import write_sheet
from tests import solids, takes
from tests.films import RATE as FPS
from tests.films import shot
from tests.grouping.test_duplicates import grouped
from tests.sounds import RATE, beats, melody, silence, speech, tone, under, write_film, write_sound

SONG = melody(14, 1)


def test_copies_of_a_sound_are_grouped_and_never_spare(library, photos, tmp_path):
    write_sound(photos / "song.flac", SONG, tags={"title": "Song"})
    write_sound(photos / "song.ogg", 0.5 * SONG, tags={"title": "Song"})
    write_sound(photos / "song.mp3", melody(14, 1, 44_100), 44_100, bit_rate=64_000)
    write_sound(photos / "retagged.flac", SONG)
    write_sound(photos / "trimmed.wav", SONG[RATE + 150 :])
    write_sound(photos / "other.flac", melody(14, 2))
    shutil.copy(photos / "song.mp3", photos / "the same song.mp3")
    library.index([photos], ["fingerprint"])
    [group] = groups = library.duplicates()
    assert group.paths[0].name == "song.flac" and not groups.stretches
    assert group.reasons == ("lossless", "longer", "tagged")
    assert {member.path.name: member.differences for member in group.members[1:]} == {
        "song.ogg": ("converted to OGG",),
        "song.mp3": ("converted to MP3", "other tags"),
        "the same song.mp3": ("converted to MP3", "other tags"),
        "retagged.flac": ("other tags",),
        "trimmed.wav": ("shorter", "converted to WAV", "other tags"),
    }
    assert group.spare_bytes == (photos / "song.mp3").stat().st_size
    [extra] = library.extras(copies=True)
    assert extra.suffix == ".mp3"
    write_sheet(library, groups, tmp_path / "sheet.html")
    assert "0:14" in (tmp_path / "sheet.html").read_text()


def test_takes_mixes_and_blank_sounds_are_not_copies(library, photos):
    for take in (1, 2):
        write_sound(photos / f"beats {take}.wav", beats(6, seed=take))
        write_sound(photos / f"silence {take}.wav", silence(6 + take / 10))
        write_sound(photos / f"tone {take}.wav", tone(6 + take / 10))
        write_sound(photos / f"duet {take}.wav", SONG + melody(14, 10 + take))
    library.index([photos], ["fingerprint"])
    assert library.duplicates() == []


def test_a_voice_over_quiet_music_is_a_copy_only_of_that_mix(library, photos):
    voice = speech(12)
    write_sound(photos / "voice.wav", voice)
    for seed in (1, 2):
        write_sound(photos / f"mix {seed}.wav", mix := under(voice, melody(12, seed), 25))
        write_sound(photos / f"mix {seed}.mp3", 0.5 * mix[RATE // 3 :], bit_rate=24_000)
    library.index([photos], ["fingerprint"])
    groups = library.duplicates()
    assert grouped(groups) == [["mix 1.mp3", "mix 1.wav"], ["mix 2.mp3", "mix 2.wav"]]
    assert {"voice.wav", "mix 1.wav"} in [{p.name for p in s.paths} for s in groups.stretches]


def test_surround_sound_and_its_downmix_are_copies(library, photos):
    front, centre, rear = melody(8, 1), speech(8), melody(8, 2)
    channels = np.column_stack([front, front, centre, silence(8), rear, rear])
    write_sound(photos / "surround.flac", channels)
    write_sound(photos / "downmix.flac", 0.3 * (front + 0.707 * (centre + rear)))
    library.index([photos], ["fingerprint"])
    assert grouped(library.duplicates()) == [["downmix.flac", "surround.flac"]]


def test_sounds_whose_files_are_away_wait(library, photos):
    write_sound(photos / "song.flac", SONG)
    away = write_sound(photos / "song.wav", SONG)
    library.index([photos], ["fingerprint"])
    away.rename(photos / "away")
    assert (groups := library.duplicates()) == [] and groups.unverified == 1
    (photos / "away").rename(away)
    assert grouped(library.duplicates()) == [["song.flac", "song.wav"]]


def test_an_excerpt_is_a_stretch_and_films_are_not_joined_by_sound(library, photos):
    write_sound(photos / "song.wav", SONG)
    write_sound(photos / "mix.wav", np.concatenate([melody(3, 5), SONG[6 * RATE : 12 * RATE]]))
    write_sound(photos / "track.wav", track := melody(5, 6))
    for seed in (1, 2):
        write_film(photos / f"film {seed}.mkv", shot(seed, 5), track, fps=FPS)
    library.index([photos], ["fingerprint"])
    groups = library.duplicates()
    assert groups == [] and {stretch.medium for stretch in groups.stretches} == {"sound"}
    starts = {
        frozenset(zip((p.stem for p in s.paths), map(round, s.starts), strict=True))
        for s in groups.stretches
    }
    assert starts == {
        frozenset({("song", 6), ("mix", 3)}),
        *(frozenset({("track", 0), (f"film {seed}", 0)}) for seed in (1, 2)),
    }


def test_sounds_against_a_library(library, photos, tmp_path):
    (card := tmp_path / "card").mkdir()
    shutil.copy(write_sound(photos / "song.flac", SONG), card / "identical.flac")
    write_sound(card / "version.mp3", SONG)
    write_sound(card / "stretch.wav", SONG[2 * RATE : 8 * RATE])
    write_sound(card / "new.wav", melody(6, 2))
    library.index([photos], ["fingerprint"])
    pairings = library.against(card)
    assert len(pairings) == 4 and all(p.relation == p.path.stem for p in pairings)


@pytest.mark.parametrize("beside, spare", [("a.mp3", 1), ("a.cue", 0), ("a.jpg", 0)])
def test_only_another_sort_of_file_is_a_sidecar_of_a_sound(library, photos, beside, spare):
    for folder in (photos / "one", photos / "two"):
        folder.mkdir()
        write_sound(folder / "a.wav", SONG[:RATE])
        (folder / beside).write_text(str(folder))
    library.index([photos], ["fingerprint"])
    assert grouped(library.duplicates()) == [["a.wav", "a.wav"]]
    assert len(library.extras()) == spare


def test_models_and_takes_that_were_saved_again_are_copies(library, photos, tmp_path):
    for suffix in (".ply", ".stl"):
        solids.save(solids.table(), photos / f"table{suffix}")
    shutil.copy(solids.save(solids.chair(), photos / "chair.obj"), photos / "seat.obj")
    for digits in (4, 6):
        takes.write_take(photos / f"walk {digits}.bvh", digits=digits)
    takes.write_take(photos / "bow.bvh", takes.bow)
    library.index([photos], ["mesh", "motion"])
    groups = library.duplicates()
    assert grouped(groups) == [
        ["chair.obj", "seat.obj"],
        ["table.ply", "table.stl"],
        ["walk 4.bvh", "walk 6.bvh"],
    ]
    assert library.extras(copies=True) == []
    write_sheet(library, groups, tmp_path / "sheet.html")
    assert "saved again" in (tmp_path / "sheet.html").read_text()
    solids.save(solids.table(), tmp_path / "card" / "table.glb")
    assert {pairing.relation for pairing in library.against(tmp_path / "card")} == {"version"}
