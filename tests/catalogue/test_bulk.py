"""Renaming and deleting tags, removing examples, and archives."""

import io
import json
import os
import shutil
import tracemalloc
from zipfile import ZipFile

import pytest
from typer.testing import CliRunner

from lookalike import UsageError
from lookalike.cli import app
from tests.pictures import write


@pytest.fixture
def files(library, photos):
    paths = [write(photos / f"{name}.png", seed) for seed, name in enumerate("abc")]
    library.index([photos], ["color"])
    return paths


def unzipped(archive):
    with ZipFile(io.BytesIO(b"".join(archive))) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def test_a_tag_is_renamed_with_those_below_it(library, files):
    for path, name in zip(files, ["animal", "animal/Dog", "animals"], strict=True):
        library.tag(path, name)
    assert library.rename_tag("ANIMAL", "animal/pet") == 2
    assert library.tags() == {"animal/pet": 1, "animal/pet/Dog": 1, "animals": 1}
    assert {hit.path for hit in library.search(words="pet")} == set(files[:2])
    library.rename_tag("animals", "Animals")
    with pytest.raises(UsageError, match="already"):
        library.rename_tag("animals", "animal/pet")
    assert library.tags() == {"animal/pet": 1, "animal/pet/Dog": 1, "Animals": 1}
    library.rename_tag("animals", "animal/pet", merge=True)
    assert library.delete_tag("animal/pet") == 2
    assert library.tags() == {"animal/pet/Dog": 1}
    assert [hit.path for hit in library.search(words="pet")] == [files[1]]


def test_a_file_that_comes_back_has_the_new_name(library, files, tmp_path):
    library.tag(files[:2], "old")
    shutil.move(files[0], tmp_path / "away")
    library.index()
    assert library.rename_tag("old", "new") == 1
    shutil.move(tmp_path / "away", files[0])
    library.index()
    assert library.tags() == {"new": 2}


def test_the_terminal_edits_tags_and_examples(library, files):
    def run(*arguments):
        return CliRunner().invoke(app, [*arguments, "--library", str(library.path)]).stdout

    library.tag(files, ["x", "y"])
    run("tag", "x", "--rename", "z")
    run("tag", "y", "--delete")
    assert library.tags() == {"z": 3}
    library.learn("thing", like=files[0], unlike=files[1])
    liked, unliked = map(json.loads, run("learn", "thing", "--examples", "--json").splitlines())
    assert (liked["path"], unliked["path"]) == (str(files[0]), str(files[1]))
    with pytest.raises(UsageError, match="needs a liked example"):
        library.remove_examples("thing", [unliked["id"], liked["id"]])
    assert library.concepts() == {"thing": (1, 1)}
    run("learn", "thing", "--drop", unliked["id"])
    assert library.concepts() == {"thing": (1, 0)}


def test_an_archive_tells_of_what_went_after_it_was_checked(library, files):
    archive = library.archive(library.files())
    assert archive.check().files == 3
    files[0].unlink()
    library.index()
    files[1].unlink()
    held = unzipped(archive)
    assert held.pop("c.png") == files[2].read_bytes()
    missing, gone = held.pop("Left out.txt").decode().splitlines()
    assert str(files[1]) in missing and gone.endswith("since: 1.") and not held


def test_names_in_an_archive_are_safe_and_distinct(library, photos):
    names = ["a\\up.png", os.fsdecode(b"caf\xe9.png"), os.fsdecode(b"caf\xe8.png"), "x/CAF_.png"]
    paths = [write(photos / name, seed) for seed, name in enumerate(names)]
    os.utime(paths[0], (0, 0))  # before any date that a ZIP can hold
    library.index([photos], ["color"])
    held = unzipped(library.archive(library.files()))
    assert {n.lower() for n in held} == {"a_up.png", "caf_.png", "caf_ (2).png", "caf_ (3).png"}
    assert set(held.values()) == {path.read_bytes() for path in paths}


def test_an_archive_holds_only_a_chunk_at_a_time(library, files):
    with open(files[0].with_suffix(".png.xmp"), "wb") as large:
        large.truncate(50_000_000)
    archive = library.archive(library.files())
    archive.check()  # which imports what it needs
    tracemalloc.start()
    size = sum(map(len, archive))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size > 50_000_000 and peak < 5_000_000
