"""Crowds of files that share a content, a size, a name or a folder, and the work that each costs.

A case sets up `count` files and returns the call to measure. Work is counted, and not timed.
"""

import cProfile
import os
import shutil
import sqlite3
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple
from unittest.mock import patch

from lookalike import Library
from tests.pictures import picture, save, write

STEPS_PER_TICK = 10
TINY = (48, 32)


class Work(NamedTuple):
    steps: int  # of SQLite's virtual machine
    calls: int  # of Python's functions, and one for each name that `os.listdir` gives


class Inline(Executor):
    """Does each job at once, so that its work is counted."""

    def submit(self, function, /, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future


@contextmanager
def prepared(case, folder, count):
    """The call that a case measures. The library and the trash are in `folder`."""
    photos = folder / "photos"
    photos.mkdir(parents=True)
    trash = patch.dict(os.environ, XDG_DATA_HOME=str(folder / "data"))
    with trash, Library(folder / "library") as library:
        yield case(library, photos, count)


def work(case, folder, count):
    ticks, listed, connect, listdir = bytearray(), [], sqlite3.connect, os.listdir

    def counted_connect(*arguments, **options):
        db = connect(*arguments, **options)
        db.set_progress_handler(partial(ticks.append, 0), STEPS_PER_TICK)
        return db

    def counted_listdir(path):
        names = listdir(path)
        listed.append(len(names))
        return names

    with patch("sqlite3.connect", counted_connect), prepared(case, folder, count) as call:
        ticks.clear()
        with patch("os.listdir", counted_listdir), cProfile.Profile() as profile:
            call()
    calls = sum(entry.callcount for entry in profile.getstats())
    return Work(len(ticks) * STEPS_PER_TICK, calls + sum(listed))


def index(library, folder, features=("color",)):
    return library.index(folder, list(features), executor=Inline())


def crowd(folder, count, make=shutil.copy, name="{}.png"):
    """Copies of one picture, or links to it."""
    paths = [folder / name.format(number) for number in range(count)]
    write(paths[0], 0, TINY)
    for path in paths[1:]:
        path.parent.mkdir(exist_ok=True)
        make(paths[0], path)
    return paths


def indexed_crowd(library, folder, count, **options):
    paths = crowd(folder, count, **options)
    index(library, folder)
    return paths


def hard_links(library, photos, count):
    crowd(photos, count, os.link)
    return partial(index, library, photos)


def identical_files(library, photos, count):
    crowd(photos, count)
    return partial(index, library, photos)


def duplicates_of_tiny_pictures(library, photos, count):
    for number in range(count):
        write(photos / f"{number}.png", number, TINY)
    index(library, photos, ["fingerprint"])
    return library.duplicates


def duplicates_of_a_time_lapse(library, photos, count):
    """Frames that would pass for copies but for their dates, each with a copy."""
    for number in range(count):
        taken = datetime(2020, 1, 1) + timedelta(minutes=number // 2)
        path, date = photos / f"{number}.png", taken.strftime("%Y:%m:%d %H:%M:%S")
        save(picture(0, TINY), path, taken=date, caption=str(number))
    index(library, photos, ["fingerprint"])
    return library.duplicates


def new_links_to_a_tagged_file(library, photos, count):
    paths = indexed_crowd(library, photos / "monday", count, make=os.link)
    library.tag(paths[0], "kept")
    shutil.copytree(photos / "monday", photos / "tuesday", copy_function=os.link)
    return partial(index, library, photos / "tuesday")


def tagging_links(library, photos, count):
    paths = indexed_crowd(library, photos, count, make=os.link)
    return lambda: (library.tag(paths, "kept"), library.rename_tag("kept", "saved"))


def renamed_and_tagged(library, photos, count, make):
    paths = indexed_crowd(library, photos, count, make=make)
    library.tag(paths, "kept")
    for path in paths:
        path.rename(path.with_stem(f"new {path.stem}"))
    return partial(index, library, photos)


def renamed_links(library, photos, count):
    return renamed_and_tagged(library, photos, count, os.link)


def renamed_copies(library, photos, count):
    return renamed_and_tagged(library, photos, count, shutil.copy)


def deleted_tagged_copies(library, photos, count):
    paths = indexed_crowd(library, photos, count)[::2]
    library.tag(paths, "kept")
    for path in paths:
        path.unlink()
    return partial(index, library, photos)


def table_of_files_with_one_name(library, photos, count):
    indexed_crowd(library, photos, count, name="{}/front.png")
    table = photos.parent / "table.csv"
    table.write_text("file,number\n" + "".join(f"{n}/front.png,{n}\n" for n in range(count)))
    return partial(library.import_metadata, table, "file")


def stacked_copies(library, photos, count):
    paths = indexed_crowd(library, photos, count)
    return partial(library.search, like=paths[0], limit=count, stacked=True)


def extras_of_identical_files(library, photos, count):
    indexed_crowd(library, photos, count)
    return library.extras


def extras_that_must_stay(library, photos, count):
    for path in indexed_crowd(library, photos, count):
        library.tag(path, path.stem)
    return library.extras


def trash_in_one_folder(library, photos, count):
    indexed_crowd(library, photos, count)
    return partial(library.trash, library.spares())


CASES = (
    hard_links,
    identical_files,
    duplicates_of_tiny_pictures,
    duplicates_of_a_time_lapse,
    new_links_to_a_tagged_file,
    tagging_links,
    renamed_links,
    renamed_copies,
    deleted_tagged_copies,
    table_of_files_with_one_name,
    stacked_copies,
    extras_of_identical_files,
    extras_that_must_stay,
    trash_in_one_folder,
)
