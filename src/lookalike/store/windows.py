"""The values of a content's windows of sound or motion."""

import math

from lookalike.store.catalogue import Db
from lookalike.store.contents import FIRST_WINDOW


def values(
    db: Db, content: int, recipe: int, start: float = 0, end: float = math.inf
) -> list[bytes]:
    """In order, of the windows that begin between these seconds."""
    sql = """SELECT data FROM item JOIN value ON value.item = item.id AND recipe = ?
             WHERE content = ? AND position BETWEEN ? AND ? ORDER BY position"""
    positions = (FIRST_WINDOW + 1000 * max(time, 0) for time in (start, end))
    return [data for (data,) in db.execute(sql, (recipe, content, *positions))]


def span_of(db: Db, item: int | None) -> tuple[int, float, float] | None:
    """Its content, start and end, if the item is a window."""
    sql = "SELECT content, time, until FROM item WHERE id = ? AND until NOT NULL"
    span: tuple[int, float, float] | None = db.execute(sql, (item,)).fetchone()
    return span
