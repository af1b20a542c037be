"""Values that come from outside, and so may be replaced while their items live on.

Whoever writes holds the indexer's lock.
"""

from collections.abc import Iterable

from lookalike.store import contents
from lookalike.store.catalogue import Db, scalar


def put(db: Db, recipe: int, values: Iterable[tuple[int, bytes]]) -> None:
    """Give items their values, in place of any that they had."""
    replaced = []
    for item, data in values:
        sql = "DELETE FROM value WHERE item = ? AND recipe = ? RETURNING id"
        replaced += db.execute(sql, (item, recipe)).fetchall()
        db.execute("INSERT INTO value (item, recipe, data) VALUES (?, ?, ?)", (item, recipe, data))
        sql = "INSERT OR IGNORE INTO extraction SELECT ?, content FROM item WHERE id = ?"
        db.execute(sql, (recipe, item))
    if replaced:
        # A tombstone would hide the item's new value too, so the segments go that would need one.
        db.execute("DELETE FROM segment WHERE recipe = ? AND last >= ?", (recipe, *min(replaced)))
        sealed = scalar(db, "SELECT max(last) FROM segment WHERE recipe = ?", recipe) or 0
        db.execute("DELETE FROM tombstone WHERE recipe = ? AND value > ?", (recipe, sealed))


def sample(db: Db, recipe: int, most: int) -> list[bytes]:
    """Values from all over, the same each time."""
    ids = db.execute("SELECT id FROM value WHERE recipe = ? ORDER BY id", (recipe,)).fetchall()
    sql = "SELECT data FROM value WHERE id = ?"
    return [scalar(db, sql, *row) for row in ids[:: len(ids) // most + 1]]


def drop(db: Db, recipe: int) -> None:
    for table in ("value", "tombstone", "segment", "extraction", "tally", "mark_value"):
        db.execute(f"DELETE FROM {table} WHERE recipe = ?", (recipe,))
    db.execute("DELETE FROM recipe WHERE id = ?", (recipe,))


def items_at(db: Db, file: int, page: int | None, time: float | None) -> list[int]:
    return items_in(db, scalar(db, "SELECT content FROM file WHERE id = ?", file), page, time)


def items_in(db: Db, content: int | None, page: int | None, time: float | None) -> list[int]:
    """A page, or the key frame nearest to a time. With neither, all of them."""
    sql = """SELECT item.id, page, time, duration FROM item JOIN content ON content.id = content
             WHERE content = ? ORDER BY position"""
    own = set(contents.items_of(db, content))  # of a video, not the windows of its sound
    rows = [r for r in db.execute(sql, (content,)) if r[0] in own and page in (None, r[1] or 1)]
    if time is None:
        return [item for item, *_ in rows]
    frames = [
        (abs(at - time), item)
        for item, _, at, length in rows
        if at is not None and time <= max(at, length or time)
    ]
    return [min(frames)[1]] if frames else []
