"""What a library holds, and what it has yet to read."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lookalike.ingest import disks, exclusions
from lookalike.ingest.report import Skipped
from lookalike.models import gpu
from lookalike.store import contents, folders
from lookalike.store.catalogue import Catalogue, Db, scalar
from lookalike.store.files import SEARCHABLE, State
from lookalike.store.folders import INSIDE, Scope

FolderState = Literal["finished", "unfinished", "offline", "left out", "missing"]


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
    damaged: list[Path]
    device: str  # where the models run
    rough: int  # videos that `index --quick` read, and a full run will refine


def status(catalogue: Catalogue) -> Status:
    with catalogue.reading() as db:
        known = [folder for root in folders.roots(db) for folder in _folders(db, Scope(root))]
        files = _searchable(db, "1", ())
        having = {spec: _having(db, recipe, files) for recipe, spec in contents.specs(db).items()}
        return Status(
            path=catalogue.folder,
            bytes=sum(map(_size, catalogue.folder.glob("lookalike.*"))),
            files=files,
            items=scalar(db, "SELECT count(*) FROM item"),
            pending=scalar(db, "SELECT count(*) FROM pending"),
            features={spec: count for spec, count in having.items() if count},
            folders=known,
            skipped=skipped_in(db, folders.scopes(db, [])),
            damaged=damaged_in(db, folders.scopes(db, [])),
            device=gpu.device(),
            rough=scalar(db, "SELECT count(*) FROM content WHERE rough"),
        )


def skipped_in(db: Db, scopes: Iterable[Scope]) -> list[Skipped]:
    sql = f"""SELECT path, problem FROM file
              WHERE content IS NULL AND state != {State.GONE:d} AND +{INSIDE}
              UNION ALL SELECT path, reason FROM obstacle WHERE {INSIDE}"""
    found = {s.root.join(path): why for s in scopes for path, why in db.execute(sql, s.bounds * 2)}
    return [Skipped(*pair) for pair in sorted(found.items())]


def damaged_in(db: Db, scopes: Iterable[Scope]) -> list[Path]:
    return sorted({s.root.join(path) for s in scopes for path in contents.damaged_paths(db, s)})


def folder_state(db: Db, given: Path) -> FolderState:
    choices, folder = folders.choices(db), Path(os.path.realpath(given))
    if any(exclusions.is_left_out(choices, path) for path in folders.spellings(given)):
        return "left out"
    if not disks.has_entries(folder):
        known = any(folders.holds(db, scope, "file") for scope in folders.scopes(db, [given]))
        if known or not os.path.isdir(folder):
            return "offline" if known else "missing"
    root = disks.covering(db, folder)
    if root is None or not root.listed or folders.holds(db, Scope.of(root, folder), "pending"):
        return "unfinished"
    # A folder in a finished root may be newer than the scan.
    seen = root.path == folder or folders.holds(db, Scope.of(root, folder), "file")
    return "finished" if seen else "unfinished"


def _folders(db: Db, scope: Scope) -> list[Folder]:
    """A root, and any folders in it that are offline because they can't be read."""

    def describe(part: Scope, offline: bool) -> Folder:
        waiting = scalar(db, f"SELECT count(*) FROM pending WHERE {INSIDE}", *part.bounds)
        return Folder(part.path, _searchable(db, INSIDE, part.bounds), waiting, offline)

    rows = db.execute("SELECT path FROM obstacle WHERE root = ?", (scope.root.id,)).fetchall()
    inner = [describe(Scope(scope.root, p.rstrip(b"/") + b"/"), True) for (p,) in rows]
    whole = describe(scope, not disks.is_mounted(db, scope.root))
    return [whole, *(folder for folder in inner if folder.files)]


def _searchable(db: Db, where: str, parameters: tuple[object, ...]) -> int:
    """All, less the few that are not, so that only indexes are read."""
    sql = f"""SELECT (SELECT count(*) FROM file WHERE {where}) - count(*) FROM (
                  SELECT id FROM file WHERE content IS NULL AND +{where} UNION
                  SELECT id FROM file WHERE state > 0 AND state = {State.GONE:d} AND +{where})"""
    return int(scalar(db, sql, *parameters * 3))


def _having(db: Db, recipe: int, files: int) -> int:
    if not scalar(db, "SELECT 1 FROM value WHERE recipe = ?", recipe):
        return 0
    # Counting stills is what takes long, and they have a value from each of their features or none.
    valued = "EXISTS (SELECT 1 FROM item JOIN value ON item = item.id AND recipe = ?1 WHERE {})"
    having = valued.format("content = file.content")
    if not contents.all_have(db, recipe):
        return int(scalar(db, f"SELECT count(*) FROM file WHERE {SEARCHABLE} AND {having}", recipe))
    sql = f"""SELECT count(*), count(*) FILTER (WHERE {having}) FROM file WHERE {SEARCHABLE} AND
              content IN (SELECT id FROM content WHERE kind < 'image' OR kind > 'image')"""
    others, counted = db.execute(sql, (recipe,)).fetchone()
    still = valued.format("content = (SELECT min(id) FROM content WHERE kind = 'image')")
    return int(counted + (files - others) * scalar(db, f"SELECT {still}", recipe))


def _size(path: Path) -> int:
    try:
        return sum(map(_size, path.iterdir())) if path.is_dir() else os.path.getsize(path)
    except FileNotFoundError:  # merged away meanwhile
        return 0
