"""Pairs of files that the user has said are not duplicates. A pair joins two annotations."""

from collections.abc import Iterable
from itertools import combinations

from lookalike.store import user_annotations
from lookalike.store.catalogue import Db

# While an annotation waits, its heir's file stands in for its own.
PAIRS = """WITH holder AS NOT MATERIALIZED (
               SELECT card.id, coalesce(card.file, heir.file) AS file
               FROM card LEFT JOIN card AS heir ON heir.id = card.heir
           )
           SELECT first, second, min(a.file, b.file) AS low, max(a.file, b.file) AS high FROM apart
           JOIN holder AS a ON a.id = first JOIN holder AS b ON b.id = second
           WHERE a.file != b.file"""


def keep_apart(db: Db, files: Iterable[int], apart: bool) -> None:
    given = set(files)
    if apart:
        for pair in combinations([user_annotations.of(db, file) for file in given], 2):
            add(db, *pair)
    else:
        undone = [pair for *pair, low, high in db.execute(PAIRS) if {low, high} <= given]
        db.executemany("DELETE FROM apart WHERE first = ? AND second = ?", undone)


def kept_apart(db: Db) -> list[tuple[int, int]]:
    """Pairs of files that the user has said are not duplicates."""
    return db.execute(f"SELECT DISTINCT low, high FROM ({PAIRS})").fetchall()


def others(db: Db, file: int) -> set[int]:
    """The files that the user has said this one is no duplicate of."""
    sql = """WITH own AS (
                 SELECT id FROM card WHERE file = ?1 UNION ALL
                 SELECT card.id FROM card AS heir CROSS JOIN card ON card.heir = heir.id
                 WHERE heir.file = ?1 AND +card.file IS NULL
             )
             SELECT coalesce(card.file, heir.file) AS other
             FROM own CROSS JOIN apart ON first = own.id OR second = own.id
             CROSS JOIN card ON card.id = first + second - own.id
             LEFT JOIN card AS heir ON heir.id = card.heir WHERE other != ?1"""
    return {other for (other,) in db.execute(sql, (file,))}


def add(db: Db, annotation: int, other: int) -> None:
    if annotation != other:
        db.execute("INSERT OR IGNORE INTO apart VALUES (?, ?)", sorted((annotation, other)))


def copy(db: Db, annotation: int, onto: int) -> None:
    """Set one annotation apart from all that another is apart from."""
    sql = "SELECT first + second - ?1 FROM apart WHERE first = ?1 OR second = ?1"
    for (other,) in db.execute(sql, (annotation,)).fetchall():
        add(db, onto, other)
