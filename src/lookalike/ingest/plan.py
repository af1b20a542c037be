"""Comparing a scan with the catalogue."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from lookalike.ingest import disks
from lookalike.ingest.scan import DANGLING, Listing
from lookalike.store import backlog, files, folders
from lookalike.store.catalogue import Db
from lookalike.store.files import Stamp, State
from lookalike.store.folders import Root, Scope
from lookalike.store.recipes import Wanted


@dataclass(frozen=True)
class Entry:
    """A file that needs a look."""

    root: Root
    relative: bytes
    stamp: Stamp
    sidecars: bytes

    @property
    def path(self) -> Path:
        return self.root.join(self.relative)


@dataclass(frozen=True)
class Plan:
    entries: list[Entry]
    unchanged: Iterable[tuple[int, int]]  # identities


def plan(db: Db, scope: Scope, listing: Listing, wanted: Wanted, retry: bool) -> Plan:
    """Record what has gone or come back, and list the files to look at."""
    root, different = scope.root, set(listing.rows)
    # Known rows stream past, and only those that no longer hold are kept.
    outdated = set()
    for row in files.listing(db, scope):
        try:
            different.remove(row)
        except KeyError:
            outdated.add(row[0])
    missing = outdated - {row[0] for row in different}
    # A link may dangle because its disk is away, but not if the folder that it points into is here.
    blocked = [
        path
        for path, why in listing.obstacles.items()
        if why != DANGLING or not disks.has_entries(root.join(path).resolve().parent)
    ]
    _record_absences(db, scope, missing, _behind([*blocked, *listing.mounts]))

    skipped = files.refused_paths(db, scope)
    if again := wanted.paths_lacking(db, scope) | (skipped if retry else set()):
        different |= {row for row in listing.rows if row[0] in again}
    entries = [Entry(root, row[0], Stamp(*row[1:6]), row[6]) for row in different]

    backlog.reset(db, scope, (entry.relative for entry in entries), listing.obstacles)
    backlog.add_ignored(db, root, listing.ignored)
    if not scope.prefix:
        folders.update_root(db, replace(root, listed=True))
    aside = skipped | {entry.relative for entry in entries}
    return Plan(entries, [row[4:6] for row in listing.rows if row[0] not in aside])


def _record_absences(
    db: Db, scope: Scope, missing: set[bytes], is_hidden: Callable[[bytes], bool]
) -> None:
    absent = files.absent_paths(db, scope)
    hidden = set(filter(is_hidden, missing))
    files.set_state(db, scope.root, absent - missing, State.PRESENT)
    files.set_state(db, scope.root, hidden, State.OFFLINE)
    files.set_state(db, scope.root, missing - hidden, State.GONE)


def _behind(obstacles: Iterable[bytes]) -> Callable[[bytes], bool]:
    """A test for paths that we couldn't look at, and so can't call deleted."""
    blocked = {path.rstrip(b"/") for path in obstacles}

    def is_hidden(path: bytes) -> bool:
        while path and path not in blocked:
            path = path.rpartition(b"/")[0]
        return path in blocked

    return is_hidden
