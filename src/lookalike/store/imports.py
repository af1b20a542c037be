"""Values that come from outside, and so may be replaced while their items live on.

Whoever writes holds the indexer's lock.
"""

from collections.abc import Iterable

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
