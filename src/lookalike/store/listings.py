"""Files and items listed with no ranking: by month, by path, or by their ids."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from lookalike.media.kinds import Kind
from lookalike.store.catalogue import Db, scalar
from lookalike.store.conditions import JOINED, Condition
from lookalike.store.files import SEARCHABLE
from lookalike.store.predicates import HEIGHT, WIDTH

_MONTH = "substr(taken, 1, 7)"


class Medium(NamedTuple):
    duration: float | None  # of the file
    is_sound: bool  # the item is a window of a sound file, or of a video's sound


def media(db: Db, items: Iterable[int]) -> dict[int, Medium]:
    """The `Medium` of each of these items that is still in the library."""
    sql = """SELECT item.id, duration, kind IN (?, ?) AND until IS NOT NULL
             FROM item JOIN content ON content.id = item.content
             WHERE item.id IN (SELECT value FROM json_each(?))"""
    rows = db.execute(sql, (Kind.AUDIO, Kind.VIDEO, json.dumps(list(items))))
    return {item: Medium(duration, bool(is_sound)) for item, duration, is_sound in rows}


def extent(db: Db) -> tuple[int, ...]:
    """Numbers that change when a file is added, read again or removed."""
    sql = "SELECT (SELECT count(*) FROM file), (SELECT max(id) FROM file), max(id) FROM value"
    return tuple(number or 0 for number in db.execute(sql).fetchone())


def months(db: Db, condition: Condition) -> dict[str | None, int]:
    """How many passing files each month has, newest first. Those with no date are last."""
    sql = f"SELECT {_MONTH}, count(*) {_by_month(db, condition)} GROUP BY 1 ORDER BY 1 DESC"
    return dict(db.execute(sql, condition.parameters))


def files_in_month(
    db: Db, condition: Condition, month: str | None, offset: int, limit: int
) -> list[int]:
    """A page of a month's passing files, newest first."""
    sql = f"""SELECT id {_by_month(db, condition)} AND {_MONTH} IS ?
              ORDER BY taken DESC, mtime DESC, content DESC, id DESC LIMIT ? OFFSET ?"""
    return [file for (file,) in db.execute(sql, (*condition.parameters, month, limit, offset))]


def files_by_date(db: Db, condition: Condition) -> list[int]:
    """All the passing files, in the order of the months."""
    sql = f"""SELECT id {_by_month(db, condition)}
              ORDER BY {_MONTH} DESC, taken DESC, mtime DESC, content DESC, id DESC"""
    return [file for (file,) in db.execute(sql, condition.parameters)]


def _by_month(db: Db, condition: Condition) -> str:
    listed = f"FROM file INDEXED BY file_month WHERE {SEARCHABLE}"
    # A video that is being read may have no item yet.
    if condition.clauses or scalar(db, "SELECT 1 FROM pending"):
        passing = " AND ".join(("item.content = file.content", *condition.clauses))
        listed += f" AND EXISTS (SELECT 1 FROM item WHERE {passing})"
    return listed


def files_by_path(db: Db, root: int) -> Iterable[tuple[int, bytes, int, int | None, int | None]]:
    """The id, path, bytes, width and height of each searchable or annotated file of a root."""
    first = "FROM item WHERE content = file.content ORDER BY position"
    sql = f"""SELECT id, path, size, (SELECT {WIDTH} {first}), (SELECT {HEIGHT} {first}) FROM file
              WHERE root = ? AND ({SEARCHABLE} OR id IN (SELECT file FROM card))
              ORDER BY path"""
    return db.execute(sql, (root,))


def items_by_path(
    db: Db, root: int, condition: Condition
) -> Iterable[tuple[bytes, int, int | None, float | None]]:
    """The path, id, page and time of each passing item of a root."""
    sql = f"""SELECT file.path, item.id, page, time FROM {JOINED}
              WHERE root = ? AND {condition.sql} ORDER BY file.path, position"""
    return db.execute(sql, (root, *condition.parameters))
