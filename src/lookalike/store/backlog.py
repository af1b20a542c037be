"""What a scan left: pending files, obstacles that could not be read, and ignored files."""

from collections import Counter
from collections.abc import Iterable, Mapping

from lookalike.store.catalogue import Db, scalar
from lookalike.store.files import State
from lookalike.store.folders import INSIDE, Root, Scope

TABLES = ("pending", "obstacle", "ignored")


def reset(db: Db, scope: Scope, pending: Iterable[bytes], obstacles: Mapping[bytes, str]) -> None:
    """Replace a scope's backlog with that of a new scan."""
    for table in TABLES:
        db.execute(f"DELETE FROM {table} WHERE {INSIDE}", scope.bounds)
    db.executemany("INSERT INTO pending VALUES (?, ?)", ((scope.root.id, p) for p in pending))
    for path, reason in obstacles.items():
        add_obstacle(db, scope.root, path, reason)


def add_obstacle(db: Db, root: Root, path: bytes, reason: str) -> None:
    db.execute("REPLACE INTO obstacle VALUES (?, ?, ?)", (root.id, path, reason))


def add_ignored(db: Db, root: Root, counts: Mapping[tuple[bytes, str], int]) -> None:
    """Note how many files were not looked at, by folder and suffix."""
    rows = ((root.id, folder, suffix, count) for (folder, suffix), count in counts.items())
    db.executemany("REPLACE INTO ignored VALUES (?, ?, ?, ?)", rows)


def ignored(db: Db, scopes: Iterable[Scope]) -> dict[str, int]:
    """How many files of each suffix were not looked at, the commonest first."""
    sql = f"SELECT root, path, suffix, count FROM ignored WHERE {INSIDE}"
    rows = {row for scope in scopes for row in db.execute(sql, scope.bounds)}  # scopes may overlap
    counts: Counter[str] = Counter()
    for _, _, suffix, count in rows:
        counts[suffix] += count
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))


def obstacles(db: Db, root: Root) -> list[bytes]:
    return [path for (path,) in db.execute("SELECT path FROM obstacle WHERE root = ?", (root.id,))]


def is_pending(db: Db, root: int, path: bytes) -> bool:
    return bool(scalar(db, "SELECT 1 FROM pending WHERE root = ? AND path = ?", root, path))


def any_pending(db: Db, scope: Scope) -> bool:
    return bool(scalar(db, f"SELECT 1 FROM pending WHERE {INSIDE} LIMIT 1", *scope.bounds))


def remove_pending(db: Db, root: Root, path: bytes) -> None:
    db.execute("DELETE FROM pending WHERE root = ? AND path = ?", (root.id, path))


def count_pending(db: Db, scope: Scope | None = None) -> int:
    """How many files are yet to be read, in a scope or in the whole library."""
    where, bounds = (INSIDE, scope.bounds) if scope else ("1", ())
    return int(scalar(db, f"SELECT count(*) FROM pending WHERE {where}", *bounds))


def skipped(db: Db, scope: Scope) -> list[tuple[bytes, str]]:
    """The path of each file that was refused and of each obstacle, and the reason."""
    sql = f"""SELECT path, problem FROM file
              WHERE content IS NULL AND state != {State.GONE:d} AND +{INSIDE}
              UNION ALL SELECT path, reason FROM obstacle WHERE {INSIDE}"""
    return db.execute(sql, scope.bounds * 2).fetchall()
