"""What a library holds, and what it has yet to read."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lookalike.ingest import disks
from lookalike.ingest.report import Skipped
from lookalike.store import contents, folders
from lookalike.store.catalogue import Catalogue, Db, scalar
from lookalike.store.files import State
from lookalike.store.folders import INSIDE, Scope

SEARCHABLE = f"content IS NOT NULL AND state != {State.GONE:d}"


@dataclass(frozen=True)
class Folder:
    path: Path
    files: int
    pending: int
    offline: bool


@dataclass(frozen=True)
class Status:
    path: Path
    bytes: int
    files: int
    items: int
    pending: int
    features: dict[str, int]  # how many files have each
    folders: list[Folder]
    skipped: list[Skipped]


@dataclass(frozen=True)
class Coverage:
    """How much of an unfinished library an answer covers."""

    searched: int
    total: int | None  # None while a folder has yet to be listed

    def __str__(self) -> str:
        if self.total is None:
            return f"this covers {self.searched:,} files, and the rest are not yet counted"
        share = 100 * self.searched // self.total
        return f"this covers {self.searched:,} of {self.total:,} files ({share}%)"


def status(catalogue: Catalogue) -> Status:
    with catalogue.reading() as db:
        known = [folder for root in folders.roots(db) for folder in _folders(db, Scope(root))]
        having: dict[str, int] = {
            spec: scalar(db, f"SELECT count(*) FROM file WHERE {SEARCHABLE} AND {_has(recipe)}")
            for recipe, spec in contents.specs(db).items()
        }
        return Status(
            path=catalogue.folder,
            bytes=sum(map(_size, catalogue.folder.glob("lookalike.*"))),
            files=scalar(db, f"SELECT count(*) FROM file WHERE {SEARCHABLE}"),
            items=scalar(db, "SELECT count(*) FROM item"),
            pending=scalar(db, "SELECT count(*) FROM pending"),
            features=having,
            folders=known,
            skipped=skipped_in(db, folders.scopes(db, [])),
        )


def skipped_in(db: Db, scopes: Iterable[Scope]) -> list[Skipped]:
    sql = f"""SELECT path, problem FROM file
              WHERE content IS NULL AND state != {State.GONE:d} AND +{INSIDE}
              UNION ALL SELECT path, reason FROM obstacle WHERE {INSIDE}"""
    found = {s.root.join(path): why for s in scopes for path, why in db.execute(sql, s.bounds * 2)}
    return [Skipped(*pair) for pair in sorted(found.items())]


def is_finished(db: Db, folder: Path) -> bool:
    """Whether indexing this folder has run to its end, or can't go on because it is offline."""
    if not disks.has_entries(folder):
        return any(folders.holds(db, scope, "file") for scope in folders.scopes_in(db, folder))
    root = disks.covering(db, folder)
    if root is None:
        return False
    scope = Scope.of(root, folder)
    return (
        root.listed and folders.holds(db, scope, "file") and not folders.holds(db, scope, "pending")
    )


def coverage(db: Db, recipes: Iterable[int]) -> Coverage | None:
    """None if a search by these recipes misses no file that we know of."""
    lacking = [recipe for recipe in recipes if not contents.all_have(db, recipe)]
    listed = not scalar(db, "SELECT 1 FROM root WHERE NOT listed")
    if listed and not lacking and not scalar(db, "SELECT 1 FROM pending"):
        return None
    tests = ["(root, path) NOT IN (SELECT root, path FROM pending)", *map(_has, lacking)]
    sql = f"""SELECT count(*) FILTER (WHERE {" AND ".join(tests)}),
                     count(*) FILTER (WHERE {tests[0]})
              FROM file WHERE {SEARCHABLE}"""
    searched, settled = db.execute(sql).fetchone()
    total = settled + scalar(db, "SELECT count(*) FROM pending")
    if listed and searched == total:
        return None
    return Coverage(searched, total if listed else None)


def _has(recipe: int) -> str:
    return f"EXISTS (SELECT 1 FROM extraction WHERE recipe = {recipe} AND content = file.content)"


def _folders(db: Db, scope: Scope) -> list[Folder]:
    """A root, and any folders in it that are offline because they can't be read."""

    def describe(part: Scope, offline: bool) -> Folder:
        count = f"SELECT count(*) FROM file WHERE {SEARCHABLE} AND {INSIDE}"
        pending = f"SELECT count(*) FROM pending WHERE {INSIDE}"
        done, waiting = (scalar(db, sql, *part.bounds) for sql in (count, pending))
        return Folder(part.path, done, waiting, offline)

    rows = db.execute("SELECT path FROM obstacle WHERE root = ?", (scope.root.id,)).fetchall()
    inner = [describe(Scope(scope.root, p.rstrip(b"/") + b"/"), True) for (p,) in rows]
    whole = describe(scope, not disks.is_mounted(db, scope.root))
    return [whole, *(folder for folder in inner if folder.files)]


def _size(path: Path) -> int:
    try:
        return sum(map(_size, path.iterdir())) if path.is_dir() else os.path.getsize(path)
    except FileNotFoundError:  # merged away meanwhile
        return 0
