"""Pairs of files that the user has said are not duplicates."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations

from lookalike.store.catalogue import Db


def keep_apart(db: Db, files: Iterable[int], apart: bool) -> None:
    sql = (
        "INSERT OR IGNORE INTO apart VALUES (?, ?)"
        if apart
        else "DELETE FROM apart WHERE first = ? AND second = ?"
    )
    db.executemany(sql, combinations(sorted(set(files)), 2))


def kept_apart(db: Db) -> list[tuple[int, int]]:
    """Pairs of files that the user has said are not duplicates."""
    return db.execute("SELECT first, second FROM apart").fetchall()
