"""Search structures on disk: immutable, memory-mapped, and rebuilt from the catalogue at need.

A segment is a folder of `.npy` files that holds a run of one recipe's values, as its layout
arranges them. Values that no sound segment holds are arranged in memory when a search wants them.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lookalike.errors import LibraryError
from lookalike.indexes.layout import Arrays, Ids, Layout
from lookalike.store.catalogue import Catalogue, Db, scalar

SEAL_BYTES = 16 << 20  # while indexing, newer values stay outside the segments up to this size
CAP_BYTES = 96 << 20  # of values in one segment, which bounds the memory and time of a merge
MOST_DEAD = 0.2  # share of deleted values from which a segment is rewritten
SPAN = "recipe = ? AND id BETWEEN ? AND ?"
COLUMNS = "name, first, last, count, bytes, checksum"


class Segment(NamedTuple):
    name: str
    first: int
    last: int
    values: int
    bytes: int
    checksum: str


class Segments:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._folder = catalogue.folder / "lookalike.segments"
        self._open: dict[int, dict[object, Arrays]] = {}

    def read(self, db: Db, recipe: int, layout: Layout) -> tuple[list[Arrays], Ids]:
        """Parts that together hold all of a recipe's values, and the deleted items among them."""
        before, now = self._open.get(recipe, {}), dict[object, Arrays]()
        segments = _listed(db, recipe)
        for segment in segments:
            now[segment] = (
                before.get(segment)
                or self._map(segment, layout)
                or _arrange(db, recipe, layout, segment.first, segment.last)
            )
        start = segments[-1].last + 1 if segments else 0
        last = scalar(db, "SELECT max(id) FROM value WHERE recipe = ?", recipe) or 0
        if last >= start:
            now[start, last] = before.get((start, last)) or _arrange(
                db, recipe, layout, start, last
            )
        self._open[recipe] = now
        dead = db.execute("SELECT item FROM tombstone WHERE recipe = ?", (recipe,))
        return list(now.values()), np.fromiter((item for (item,) in dead), np.int64)

    def seal(self, recipe: int, layout: Layout, least_bytes: int = 0) -> None:
        """Put the newest values in segments. Only the indexer may call this."""
        with self._catalogue.reading() as db:
            segments = _listed(db, recipe)
            runs = list(_runs(db, recipe, segments[-1].last + 1 if segments else 0))
        for first, last, size in runs:
            if size < least_bytes:
                break
            # Taking in only segments of up to twice the size rewrites a value O(log n) times.
            while segments and segments[-1].bytes <= min(2 * size, CAP_BYTES - size):
                first, size = segments[-1].first, size + segments.pop().bytes
            segments.append(self._write(recipe, layout, first, last))

    def repair(
        self, recipe: int, layout: Layout, *, most_dead: float = MOST_DEAD, verify: bool = False
    ) -> int:
        """Rewrite segments that are damaged or too full of deletions; count the damaged."""
        with self._catalogue.reading() as db:
            sql = "SELECT count(*) FROM tombstone WHERE recipe = ? AND value BETWEEN ? AND ?"
            dead = {s: scalar(db, sql, recipe, s.first, s.last) for s in _listed(db, recipe)}
        damaged = 0
        for segment, count in dead.items():
            arrays = self._map(segment, layout)
            sound = arrays is not None and (not verify or _checksum(arrays) == segment.checksum)
            damaged += not sound
            if not sound or count > most_dead * segment.values:
                self._write(recipe, layout, segment.first, segment.last)
        return damaged

    def sweep(self) -> None:
        """Delete what the catalogue doesn't list: merged segments, and leavings of a kill."""
        with self._catalogue.reading() as db:
            listed = {name for (name,) in db.execute("SELECT name FROM segment")}
        for folder in self._folder.glob("*"):
            if folder.name not in listed:
                shutil.rmtree(folder, ignore_errors=True)

    def close(self) -> None:
        self._open.clear()

    def _map(self, segment: Segment, layout: Layout) -> Arrays | None:
        try:
            return {
                name: np.asarray(
                    np.load(self._folder / segment.name / f"{name}.npy", mmap_mode="r")
                )
                for name in layout.arrays
            }
        except Exception:  # a damaged header makes NumPy raise nearly anything
            return None

    def _write(self, recipe: int, layout: Layout, first: int, last: int) -> Segment:
        span = (recipe, first, last)
        with self._catalogue.reading() as db:
            arrays = _arrange(db, recipe, layout, first, last)
            sql = f"SELECT count(*), total(length(data)) FROM value WHERE {SPAN}"
            count, size = db.execute(sql, span).fetchone()
        segment = Segment(uuid.uuid4().hex, first, last, count, int(size), _checksum(arrays))
        self._save(segment.name, arrays)
        with self._catalogue.writing() as db:
            db.execute("DELETE FROM segment WHERE recipe = ? AND first BETWEEN ? AND ?", span)
            db.execute("DELETE FROM tombstone WHERE recipe = ? AND value BETWEEN ? AND ?", span)
            db.execute(
                f"INSERT INTO segment (recipe, {COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)",
                (recipe, *segment),
            )
        self.sweep()
        return segment

    def _save(self, name: str, arrays: Arrays) -> None:
        """Nothing reads the folder until the catalogue lists it, so it needs no other name."""
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            (self._folder / name).mkdir(mode=0o700)
            for key, array in arrays.items():
                with open(self._folder / name / f"{key}.npy", "wb", opener=_private) as file:
                    np.save(file, array, allow_pickle=False)
                    file.flush()
                    os.fsync(file.fileno())
        except OSError as error:
            shutil.rmtree(self._folder / name, ignore_errors=True)
            raise LibraryError(f"Can't write to {self._folder}: {error}.") from error


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _listed(db: Db, recipe: int) -> list[Segment]:
    sql = f"SELECT {COLUMNS} FROM segment WHERE recipe = ? ORDER BY first"
    return [Segment(*row) for row in db.execute(sql, (recipe,))]


def _runs(db: Db, recipe: int, start: int) -> Iterator[tuple[int, int, int]]:
    """First id, last id and bytes of runs of values, none above the cap."""
    sql = "SELECT id, length(data) FROM value WHERE recipe = ? AND id >= ? ORDER BY id"
    last, total = start - 1, 0
    for id_, size in db.execute(sql, (recipe, start)):
        if total and total + size > CAP_BYTES:
            yield start, last, total
            start, total = last + 1, 0
        last, total = id_, total + size
    if last >= start:
        yield start, last, total


def _arrange(db: Db, recipe: int, layout: Layout, first: int, last: int) -> Arrays:
    sql = f"SELECT item, data FROM value WHERE {SPAN} ORDER BY id"
    rows = db.execute(sql, (recipe, first, last)).fetchall()
    items = np.array([item for item, _ in rows], np.int64)
    return layout.arrange(items, [np.frombuffer(data, layout.dtype) for _, data in rows])


def _checksum(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
