"""Hits with no query: by their ids, by date, or by shot."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lookalike.search import pages
from lookalike.search.hits import Hit
from lookalike.search.searcher import Searcher
from lookalike.store import contents
from lookalike.store.catalogue import Db, scalar
from lookalike.store.conditions import Condition
from lookalike.store.files import SEARCHABLE

MONTH = "substr(taken, 1, 7)"


@dataclass(frozen=True)
class Timeline:
    """A page of files, newest first, and how many each month has. Those with no date are last."""

    hits: list[Hit]
    months: dict[str | None, int]


class Medium(NamedTuple):
    duration: float | None  # of the file
    is_sound: bool  # the item is a stretch of a sound file, or of a video's sound


def hit(db: Db, file: int, item: int) -> Hit | None:
    return next(pages.resolve(db, {item: 1.0}, Condition().also("file.id = ?", file)), None)


def media(db: Db, items: Iterable[int]) -> dict[int, Medium]:
    sql = """SELECT item.id, duration, kind != 'mocap' AND until IS NOT NULL
             FROM item JOIN content ON content.id = item.content
             WHERE item.id IN (SELECT value FROM json_each(?))"""
    rows = db.execute(sql, (json.dumps(list(items)),))
    return {item: Medium(duration, bool(is_sound)) for item, duration, is_sound in rows}


def shots(db: Db, file: int) -> list[Hit]:
    content = scalar(db, "SELECT content FROM file WHERE id = ?", file)
    items = np.array(contents.items_of(db, content), np.int64)
    scores = np.ones(len(items), np.float32)
    return list(pages.ranked(db, items, scores, Condition().also("file.id = ?", file)))


def has_values(db: Db, recipe: str) -> bool:
    return bool(scalar(db, "SELECT 1 FROM value WHERE recipe = ?", contents.recipe_id(db, recipe)))


def extent(db: Db) -> tuple[int, ...]:
    """Numbers that change when a file is added, read again or removed."""
    sql = "SELECT (SELECT count(*) FROM file), (SELECT max(id) FROM file), max(id) FROM value"
    return tuple(number or 0 for number in db.execute(sql).fetchone())


def timeline(
    searcher: Searcher, condition: Condition, offset: int, limit: int, revision: object
) -> Timeline:
    """The months' counts are kept for a `revision`, and lead straight to a page, however deep."""
    db, parameters = searcher.db, condition.parameters
    passing = " AND ".join(("item.content = file.content", *condition.clauses))
    listed = f"FROM file INDEXED BY file_month WHERE {SEARCHABLE}"
    if condition.clauses or scalar(db, "SELECT 1 FROM pending"):
        # A video that is being read may have no item yet.
        listed += f" AND EXISTS (SELECT 1 FROM item WHERE {passing})"
    counts = f"SELECT {MONTH}, count(*) {listed} GROUP BY 1 ORDER BY 1 DESC"
    months: dict[str | None, int] = searcher.derived(
        ("months",), [counts, parameters, revision], lambda: dict(db.execute(counts, parameters))
    )
    in_month = f"""SELECT id {listed} AND {MONTH} IS ?
                   ORDER BY taken DESC, mtime DESC, content DESC, id DESC LIMIT ? OFFSET ?"""
    files: list[int] = []
    for month, count in months.items():
        if offset < count and len(files) < limit:
            rows = db.execute(in_month, (*parameters, month, limit - len(files), offset))
            files += [file for (file,) in rows]
        offset = max(offset - count, 0)
    return Timeline(list(_wholes(db, files)), dict(months))


def _wholes(db: Db, files: Iterable[int]) -> Iterator[Hit]:
    """A still by its first page, and all else by its middle, as a film may open with a fade."""
    for file in files:
        content = scalar(db, "SELECT content FROM file WHERE id = ?", file)
        if items := contents.items_of(db, content):
            middle = 0 if contents.kind_of(db, content) == "image" else len(items) // 2
            if shown := hit(db, file, items[middle]):
                yield pages.whole(db, shown)
