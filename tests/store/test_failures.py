"""Kills and full disks at every step, and searches beside merges."""

import shutil
import subprocess
import sys
from contextlib import suppress
from itertools import count

import pytest

from lookalike import Library, LibraryError
from lookalike.store.catalogue import SEGMENTS, Catalogue
from tests.ingest.test_merge import held
from tests.pictures import fill, write
from tests.store.failures import Fuse, Killed, OneThread, full_disk, seal_all_the_time, steps

SOUND = {"rebuilt": 0, "problems": [], "outdated": []}
MERGER = """
import sys
from lookalike import Library, features
with Library(sys.argv[1]) as library:
    for _ in sys.stdin:
        library._segments._write(1, features.parse("color").layout, 0, 99)
        print(flush=True)
"""


def distances(library, example):
    """They don't depend on what else a library holds, as scores do."""
    hits = library.search(like=[example], within=1e9, features=["color"], limit=99)
    return {hit.path: round(hit.distance, 3) for hit in hits}


@pytest.fixture
def example(tmp_path):
    return write(tmp_path / "example.png", 0)


@pytest.fixture
def start(tmp_path, photos):
    """A closed library. Since it was indexed, its files have changed in every way."""
    kept, moved, edited, deleted = fill(photos, 4)
    with OneThread(tmp_path / "start") as library:
        library.index([photos], ["color"])
        library.tag([kept, moved, edited, deleted], "mine")
    moved.rename(photos / "moved.png"), write(edited, 2, (90, 60)), fill(photos, 2, start=4)
    deleted.unlink()
    return library.path


@pytest.fixture
def other(tmp_path):
    paths = fill(tmp_path / "theirs", 3, start=3)
    with OneThread(tmp_path / "other") as library:
        library.index([tmp_path / "theirs"], ["color"])
        library.tag(paths[0], "theirs"), library.not_duplicates(paths[1:])
        library.learn("thing", like=paths[:2])
    return library.path


@pytest.mark.parametrize(
    ("job", "failure"), [("index", Killed), ("merge", Killed), ("merge", full_disk)]
)
def test_a_failure_at_each_step(start, other, example, tmp_path, monkeypatch, job, failure):
    def work(library):
        return library.index() if job == "index" else library.merge(other)

    seal_all_the_time(monkeypatch)
    with OneThread(shutil.copytree(start, tmp_path / "whole")) as whole:
        before = distances(whole, example)
        work(whole)
        after, contents = distances(whole, example), held(whole)
    for step in count():
        path, fuse = shutil.copytree(start, tmp_path / str(step)), Fuse(step, failure)
        with steps(fuse), suppress(Killed, LibraryError), OneThread(path) as library:
            work(library)
        if not fuse.blown:
            break
        with OneThread(path) as library:
            found = distances(library, example).items()
            assert before.items() & after.items() <= found <= before.items() | after.items()
            work(library)
            assert distances(library, example) == after and held(library) == contents
            assert vars(library.check()) == SOUND
            assert len(list((path / SEGMENTS).iterdir())) <= 2
    assert step > 10


def test_a_full_catalogue_says_so_and_loses_nothing(start, photos, example, monkeypatch):
    connect = Catalogue._connect

    def cramped(catalogue):
        db = connect(catalogue)
        db.execute("PRAGMA max_page_count = 1")  # which means no more than it has
        return db

    fill(photos, 12, start=30)
    with monkeypatch.context() as patch:
        patch.setattr(Catalogue, "_connect", cramped)
        with OneThread(start) as library:
            with pytest.raises(LibraryError, match=r"disk .* is full"):
                library.index()
            assert distances(library, example)[photos / "0.png"] == 0
    with OneThread(start) as library:
        library.index()
        assert distances(library, example).keys() == set(photos.iterdir())
        assert library.tags() == {"mine": 3} and vars(library.check()) == SOUND


@pytest.mark.parametrize("warm", [False, True])
def test_another_process_merges_and_sweeps_at_each_step_of_a_search(start, example, warm):
    command, pipe = [sys.executable, "-c", MERGER, start], subprocess.PIPE
    with Library(start) as library:
        expected = distances(library, example)
    names = set()

    def merge():
        merger.stdin.write(b"\n"), merger.stdin.flush()
        assert merger.stdout.readline()
        names.update((start / SEGMENTS).iterdir())

    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as merger:
        active = not warm
        with steps(lambda: active and merge(), statements=True), Library(start) as library:
            assert distances(library, example) == expected
            active = True
            assert distances(library, example) == expected
    assert len(names) > 10
