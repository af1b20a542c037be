"""A library beside long readers and other writers, and one that can't be written."""

import os
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest
from filelock import FileLock, Timeout

from lookalike import BusyError, Library, LibraryError
from lookalike.store import catalogue, readonly
from lookalike.store.catalogue import DATABASE, Catalogue, scalar
from lookalike.store.verdicts import Verdicts
from tests.cli.test_commands import run
from tests.pictures import fill, poster, save
from tests.store.failures import OneThread


@pytest.fixture
def home(tmp_path, photos):
    paths = fill(photos, 3)
    shutil.copy(paths[0], photos / "copy.png")
    fill(tmp_path / "confidential", 2, start=3)
    with OneThread(tmp_path / "library") as library:
        library.index([photos, tmp_path / "confidential"], ["color", "fingerprint"])
    return library.path


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def holds(folder, text):
    return any(text in data for data in files(folder).values())


def test_forget_beside_a_long_reader_stalls_nobody_and_claims_nothing(home, tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "ERASE_SECONDS", 0.3)
    secret = tmp_path / "confidential"
    with Library(home) as library, closing(Catalogue(home)) as job, ThreadPoolExecutor(1) as thread:
        with job.reading() as db:
            before, began = scalar(db, "SELECT count(*) FROM file"), time.monotonic()
            forgetting = thread.submit(library.forget, secret)
            while not forgetting.done():
                with Verdicts(job, "any") as verdicts:
                    verdicts.add(1, 2, True)
                time.sleep(0.02)
            assert isinstance(forgetting.exception(), BusyError)
            assert time.monotonic() - began < 20
            with pytest.raises(BusyError, match="bytes are still in"):
                library.forget(secret)
            assert secret not in library.folders()
            assert scalar(db, "SELECT count(*) FROM file") == before
        assert not holds(home, b"confidential")


def test_duplicates_gives_way_to_forget(home, photos, tmp_path):
    def forget_once(_):
        if not started:
            started.append(thread.submit(other.forget, secret))
            while not (home / catalogue.ERASING).exists() and not started[0].done():
                time.sleep(0.01)

    secret, started = tmp_path / "confidential", []
    with OneThread(home) as library, Library(home) as other, ThreadPoolExecutor(1) as thread:
        shutil.copy(photos / "0.png", secret), save(poster(1), photos / "poster.png")
        save(poster(1), photos / "poster.jpg"), library.index()
        groups = library.duplicates(progress=forget_once)
        assert started[0].result() == 3 and not holds(home, b"confidential")
        assert {path.parent for group in groups for path in group.paths} == {photos}


def test_forget_outwaits_a_search(home, tmp_path):
    with Library(home) as library, closing(Catalogue(home)) as job, ThreadPoolExecutor(1) as thread:
        with job.reading() as db:
            scalar(db, "SELECT count(*) FROM file")
            forgetting = thread.submit(library.forget, tmp_path / "confidential")
            time.sleep(0.2)
        assert forgetting.result() == 2
        assert not holds(home, b"confidential")


def test_every_write_and_checkpoint_shuts_out_all_others(tmp_path, photos, monkeypatch):
    """That is what keeps SQLite's WAL-reset race away."""
    home, seen = tmp_path / "library", {}

    def is_locked():
        try:
            with FileLock(home / "lookalike.writer.lock", blocking=False):
                return False
        except Timeout:
            return True

    class Connection(sqlite3.Connection):
        is_writing = False

        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            self.set_trace_callback(self.trace)

        def trace(self, sql):
            sql = sql.strip(" ;\n")
            if sql.startswith("BEGIN"):
                self.is_writing = "IMMEDIATE" in sql
            if (
                "checkpoint" in sql
                or "incremental_vacuum" in sql
                or (sql == "COMMIT" and self.is_writing)
            ):
                seen.setdefault(sql, set()).add(is_locked())

    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Connection))
    paths = fill(photos, 2)
    with OneThread(home) as library:
        library.index([photos], ["color"]), library.tag(paths, "mine"), library.forget(photos)
    assert list(seen.values()) == [{True}] * 3 and not is_locked()


@pytest.fixture
def read_only(monkeypatch):
    """Opens a library as if its disk were read-only. Root may write whatever the permissions."""

    def open_(folder):
        with monkeypatch.context() as patch:
            patch.setattr(readonly, "is_writable", lambda _: False)
            return Library(folder)

    return open_


@pytest.mark.parametrize("outdated", [False, True])
@pytest.mark.parametrize("left", [(), ("wal",), ("wal", "shm")])
def test_a_read_only_library_answers_in_full(
    home, photos, tmp_path, monkeypatch, read_only, left, outdated
):
    def answers(library):
        groups = [group.paths for group in library.duplicates()]
        return library.search(color="#1e90ff", tag="mine"), groups, library.status().files

    with Library(home) as library:
        with library._catalogue.reading() as db:  # keeps the tag in the log
            scalar(db, "SELECT 1 FROM file")
            library.tag(photos / "1.png", "mine")
            ignored = shutil.ignore_patterns(*(["*-shm"] * ("shm" not in left)))
            if left:
                shutil.copytree(home, tmp_path / "disk", ignore=ignored)
        expected = answers(library)
    disk = tmp_path / "disk" if left else home
    if outdated:
        monkeypatch.setattr(
            catalogue, "MIGRATIONS", (*catalogue.MIGRATIONS, "CREATE TABLE new (a)")
        )
    before = files(disk)
    with read_only(disk) as library:
        assert answers(library) == expected and all(expected)
        with library._catalogue.reading() as db:
            assert scalar(db, "PRAGMA user_version") == len(catalogue.MIGRATIONS)
        for change in (library.index, library.check, lambda: library.tag(photos / "0.png", "x")):
            with pytest.raises(LibraryError, match="searched but not changed"):
                change()
    shared_memory = disk / f"{DATABASE}-shm"
    assert files(disk) | {shared_memory: 0} == before | {shared_memory: 0}


def test_a_read_only_library_follows_its_owner(home, photos, read_only):
    def tag(name):
        with Library(home) as owner:
            owner.tag(photos / "1.png", name)

    os.utime(home / DATABASE, (0, 0))
    with read_only(home) as guest:
        assert guest.tags() == {}
        with pytest.raises(BusyError, match="written while"), guest._catalogue.reading():
            tag("first")
        assert guest.tags() == {"first": 1}
        with Library(home) as owner:
            owner.tag(photos / "1.png", "second")
            assert guest.tags() == {"first": 1, "second": 1}


def test_the_terminal_searches_a_read_only_library(home, tmp_path, monkeypatch):
    monkeypatch.setattr(readonly, "is_writable", lambda _: False)
    fill(tmp_path / "more", 1)
    assert run("search", "--color", "#1e90ff").stdout.count(b".png\n") >= 5
    assert b"not changed" in run("search", "--color", "#1e90ff", "--in", tmp_path).stderr
    assert b"not changed" in run("forget", tmp_path, status=1).stderr


def test_an_older_library_is_merged_untouched(home, tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "MIGRATIONS", (*catalogue.MIGRATIONS, "CREATE TABLE new (a)"))
    before = files(home)
    with Library(tmp_path / "new") as library:
        assert library.merge(home).added == 6
    assert files(home) == before
