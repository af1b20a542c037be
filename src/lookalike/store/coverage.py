"""How much of an unfinished library an answer covers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lookalike.store import contents, folders
from lookalike.store.catalogue import Db, scalar
from lookalike.store.files import SEARCHABLE


@dataclass(frozen=True)
class Coverage:
    searched: int
    total: int | None  # None while a folder has yet to be listed

    def __str__(self) -> str:
        if self.total is None:
            return f"this covers {self.searched:,} files, and the rest are not yet counted"
        share = 100 * self.searched // self.total
        return f"this covers {self.searched:,} of {self.total:,} files ({share}%)"


def coverage(db: Db, given: Sequence[Path], recipes: Iterable[int]) -> Coverage | None:
    """None if a search of these folders, or of all, by these recipes misses no known file."""
    scopes = folders.scopes(db, given)
    inside, bounds = folders.inside_any(scopes)
    listed = all(scope.root.listed for scope in scopes) and all(
        any(scope.path == spelling for spelling in folders.spellings(folder) for scope in scopes)
        for folder in given
    )
    pending = scalar(db, f"SELECT count(*) FROM pending WHERE {inside}", *bounds)
    lacking = [recipe for recipe in recipes if not contents.all_have(db, recipe)]
    if listed and not lacking and not pending:
        return None
    complete = " AND ".join(["1", *map(contents.has, lacking)])
    sql = f"""SELECT count(*), count(*) FILTER (WHERE {complete})
              FROM file WHERE {SEARCHABLE} AND ({inside})
              AND (root, path) NOT IN (SELECT root, path FROM pending)"""
    settled, searched = db.execute(sql, bounds).fetchone()
    if listed and searched == settled + pending:
        return None
    return Coverage(searched, settled + pending if listed else None)
