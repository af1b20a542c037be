"""Looking up items: by a condition or a place in a file, and with their files and shots."""

import json
import math
import sqlite3
from collections.abc import Iterable

import numpy as np

from lookalike.arrays import Ids
from lookalike.media.kinds import PICTURES
from lookalike.store.catalogue import Db, scalar
from lookalike.store.conditions import JOINED, Condition
from lookalike.store.contents import FIRST_WINDOW, items_of
from lookalike.store.predicates import HEIGHT, WIDTH
from lookalike.store.videos import SHOT_END, SHOT_START


def last_item(db: Db) -> int:
    """The highest id, which is at least the number of items, or 0 in an empty library."""
    return scalar(db, "SELECT max(id) FROM item") or 0


def all_items(db: Db) -> Ids:
    """Every item's id, ascending."""
    return np.sort(
        np.array(json.loads(scalar(db, "SELECT json_group_array(id) FROM item")), np.int64)
    )


def has_item(db: Db, item: int | None) -> bool:
    return bool(scalar(db, "SELECT 1 FROM item WHERE id = ?", item))


def digest_and_position(db: Db, item: int) -> tuple[bytes, int]:
    """What identifies an item in any library."""
    sql = """SELECT digest, position FROM item JOIN content ON content.id = item.content
             WHERE item.id = ?"""
    digest, position = db.execute(sql, (item,)).fetchone()
    return digest, position


def duration_of(db: Db, item: int) -> float | None:
    """The length in seconds of the file that an item is in."""
    sql = "SELECT duration FROM content JOIN item ON item.content = content.id WHERE item.id = ?"
    duration: float | None = scalar(db, sql, item)
    return duration


def count_shots(db: Db, items: Ids, most_per_content: int) -> int:
    """The shots that some items are in. An item that is in no shot counts as one."""
    sql = f"""SELECT total(min(shots, ?)) FROM (
                  SELECT count(DISTINCT coalesce({SHOT_START}, -item.id)) AS shots FROM item
                  WHERE id IN (SELECT value FROM json_each(?)) GROUP BY content)"""
    return int(scalar(db, sql, most_per_content, json.dumps(items.tolist())))


def windows_around(db: Db, items: Ids, seconds: float) -> Iterable[tuple[int, int, float, float]]:
    """In order, the id, content, start and end of each window that starts near one of these."""
    sql = """SELECT DISTINCT near.id, near.content, near.time, near.until
             FROM json_each(?1) CROSS JOIN item ON item.id = value
             CROSS JOIN item AS near ON near.content = item.content
              AND near.position BETWEEN item.position - ?2 AND item.position + ?2
             ORDER BY near.content, near.position"""
    return db.execute(sql, (json.dumps(items.tolist()), 1000 * seconds))


def newest_first(db: Db, condition: Condition) -> Ids:
    """The items that pass, by when they were taken and then by when their files changed."""
    sql = f"""SELECT item.id FROM {JOINED} WHERE {condition.sql}
              GROUP BY item.id ORDER BY max(taken) DESC, max(mtime) DESC"""
    return np.array([item for (item,) in db.execute(sql, condition.parameters)], np.int64)


def items_and_files(db: Db, condition: Condition) -> Iterable[tuple[int, int]]:
    """Each pair of an item and a file that passes, the latest taken first."""
    sql = f"SELECT item.id, file.id FROM {JOINED} WHERE {condition.sql} ORDER BY taken DESC"
    return db.execute(sql, condition.parameters)


def in_files_or_pairs(
    condition: Condition, files: Iterable[int], pairs: Iterable[tuple[int, int]]
) -> Condition:
    """The condition, limited to these files and these pairs of a file and an item."""
    keys = (f"{file} {item}" for file, item in pairs)
    either = Condition().of_files(files).among("file.id || ' ' || item.id", keys)
    return condition.also(" OR ".join(either.clauses), *either.parameters)


def with_times(condition: Condition) -> Condition:
    """The condition, limited to key frames and windows."""
    return condition.also("time IS NOT NULL")


def with_files(db: Db, items: Iterable[int], condition: Condition) -> list[sqlite3.Row]:
    """A row for each item and each file of it that passes, in the items' order and then by inode.

    It has the file's columns, and `item`, `page`, `time`, `width`, `height`, `kind`, and the
    shot's `start` and `end`.
    """
    # CROSS JOIN makes SQLite start from these few items, whatever the filters are.
    sql = f"""SELECT item.id AS item, page, time,
                     coalesce({WIDTH}, width) AS width, coalesce({HEIGHT}, height) AS height,
                     (SELECT kind FROM content WHERE id = item.content) AS kind,
                     {SHOT_START} AS start, {SHOT_END} AS end, file.*
              FROM (SELECT key, value FROM json_each(?)) AS wanted
              CROSS JOIN item ON item.id = wanted.value
              CROSS JOIN file INDEXED BY file_content USING (content)
              WHERE {condition.sql} ORDER BY wanted.key, device, inode, file.id"""
    cursor = db.cursor()
    cursor.row_factory = sqlite3.Row
    return cursor.execute(sql, (json.dumps(list(items)), *condition.parameters)).fetchall()


def first_items(db: Db, condition: Condition) -> list[tuple[int, int]]:
    """Each content that passes, with its first item that does."""
    firsts = condition.first_items()
    sql = f"SELECT DISTINCT content, item.id FROM {JOINED} WHERE {firsts.sql}"
    return db.execute(sql, firsts.parameters).fetchall()


def pictures(db: Db, condition: Condition, *, pages: bool) -> list[tuple[int, int, float | None]]:
    """The id, content and time of each still and key frame that passes, by id."""
    if not pages:
        condition = condition.also("page IS NULL")
    sql = f"""SELECT DISTINCT item.id, content, time FROM {JOINED}
              WHERE {condition.sql} AND until IS NULL
              AND (SELECT kind FROM content WHERE id = file.content) IN {PICTURES}
              ORDER BY item.id"""
    return db.execute(sql, condition.parameters).fetchall()


def window_values(
    db: Db, content: int, recipe: int, start: float = 0, end: float = math.inf
) -> list[bytes]:
    """The values, in order, of a content's windows that begin between these seconds."""
    sql = """SELECT data FROM item JOIN value ON value.item = item.id AND recipe = ?
             WHERE content = ? AND position BETWEEN ? AND ? ORDER BY position"""
    positions = (FIRST_WINDOW + 1000 * max(time, 0) for time in (start, end))
    return [data for (data,) in db.execute(sql, (recipe, content, *positions))]


def window_span(db: Db, item: int | None) -> tuple[int, float, float] | None:
    """An item's content, start and end, or None unless it is a window of sound or movement."""
    sql = "SELECT content, time, until FROM item WHERE id = ? AND until NOT NULL"
    span: tuple[int, float, float] | None = db.execute(sql, (item,)).fetchone()
    return span


def items_in(db: Db, content: int | None, page: int | None, time: float | None) -> list[int]:
    """A content's page, or its key frame nearest to a time. With neither, all of its items."""
    sql = """SELECT item.id, page, time, duration FROM item JOIN content ON content.id = content
             WHERE content = ? ORDER BY position"""
    own = set(items_of(db, content))  # of a video, not the windows of its sound
    rows = [r for r in db.execute(sql, (content,)) if r[0] in own and page in (None, r[1] or 1)]
    if time is None:
        return [item for item, *_ in rows]
    frames = [
        (abs(at - time), item)
        for item, _, at, length in rows
        if at is not None and time <= max(at, length or time)
    ]
    return [min(frames)[1]] if frames else []
