"""The contents and items of the files that pass a condition."""

from lookalike.media.kinds import PICTURES
from lookalike.store.catalogue import Db
from lookalike.store.conditions import JOINED, Condition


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
