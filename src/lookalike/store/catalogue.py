"""Opening a library's database, and its transactions."""

from __future__ import annotations

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from lookalike.errors import LibraryError
from lookalike.store.schema import MIGRATIONS

Db = sqlite3.Connection

DATABASE = "lookalike.sqlite"
SEGMENTS = "lookalike.segments"
BUSY_SECONDS = 60
MOST_IDLE = 4  # connections, each with a cache of up to 32 MB
RESTORE = "Restore the library from a backup, or index into a new one."


class DamageError(LibraryError):
    """The catalogue's own bytes are wrong, so nothing can rebuild it."""


class Catalogue:
    """A library's database. Each transaction borrows a connection, so threads may come and go."""

    def __init__(self, folder: Path) -> None:
        if sqlite3.sqlite_version_info < (3, 35):  # for RETURNING, and upserts with no target
            raise LibraryError(
                f"SQLite 3.35 or later is needed. This Python has {sqlite3.sqlite_version}."
            )
        self.folder = folder
        self._lock = threading.Lock()
        self._idle: list[Db] = []
        self._watcher: Db | None = None
        self._closed = False
        try:
            with self._explained():
                self._create()
                with self._borrowed() as db:
                    self._migrate(db)
        except BaseException:
            self.close()
            raise

    def reading(self) -> AbstractContextManager[Db]:
        """One consistent view, whatever other processes commit meanwhile."""
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[Db]:
        """All or nothing. Keep it short: other writers wait."""
        return self._transaction("BEGIN IMMEDIATE")

    def sync(self) -> None:
        """Make what is committed survive a power cut, and not only a kill."""
        with self._explained(), self._borrowed() as db:
            db.executescript(  # without waiting for searches to end
                "PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE);"
                f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}"
            )

    def shrink(self) -> None:
        """Give freed space back to the disk, leaving no copy of deleted rows in the log."""
        with self._explained(), self._borrowed() as db:
            db.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")

    def revision(self) -> int:
        """A number that differs after any commit, by any process."""
        with self._explained(), self._lock:
            # SQLite counts the commits of other connections, so this one makes none.
            self._watcher = self._watcher or self._connect()
            return int(scalar(self._watcher, "PRAGMA data_version"))

    def close(self) -> None:
        """A connection that another thread is using closes when that is done with it."""
        with self._lock:
            self._closed = True
            for db in filter(None, (*self._idle, self._watcher)):
                db.close()
            self._idle, self._watcher = [], None

    @contextmanager
    def _borrowed(self) -> Iterator[Db]:
        with self._lock:
            db = self._idle.pop() if self._idle else self._connect()
        try:
            yield db
        finally:
            with self._lock:
                if self._closed or len(self._idle) >= MOST_IDLE:
                    db.close()
                else:
                    self._idle.append(db)

    def _connect(self) -> Db:
        if self._closed:
            raise LibraryError(f"The library {self.folder} has been closed.")
        db = sqlite3.connect(
            self.folder / DATABASE, BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        db.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA recursive_triggers = ON;"
            "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
            "PRAGMA cache_size = -32768"
        )
        return db

    def _create(self) -> None:
        was_used, file = (self.folder / SEGMENTS).exists(), self.folder / DATABASE
        if was_used and not (file.exists() and file.stat().st_size > 1):  # SQLite would start anew
            raise LibraryError(f"The catalogue {file} is missing or empty. {RESTORE}")
        if file.exists():
            return
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder that already holds other things keeps its mode. Our own files are private.
        if all(path.name.startswith(".") for path in self.folder.iterdir()):
            self.folder.chmod(0o700)
        file.touch(mode=0o600)

    def _version(self, db: Db) -> int:
        version: int = scalar(db, "PRAGMA user_version")
        if version > len(MIGRATIONS):
            raise LibraryError(
                f"The library {self.folder} has format {version}, from a newer Lookalike. "
                f"This one reads up to format {len(MIGRATIONS)}: upgrade it."
            )
        return version

    def _migrate(self, db: Db) -> None:
        if self._version(db) == len(MIGRATIONS):
            return
        with FileLock(self.folder / "lookalike.migration.lock", mode=0o600):
            db.executescript(  # larger pages waste a tenth of the space around large values
                "PRAGMA page_size = 2048; PRAGMA auto_vacuum = INCREMENTAL;"
                "PRAGMA journal_mode = WAL"
            )
            for version in range(self._version(db), len(MIGRATIONS)):
                db.executescript(
                    f"BEGIN IMMEDIATE; {MIGRATIONS[version]};"
                    f"PRAGMA user_version = {version + 1}; COMMIT"
                )

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Db]:
        with self._explained(), self._borrowed() as db, db:
            db.execute(begin)
            yield db

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise  # our fault, not the user's
        except (sqlite3.DatabaseError, OSError) as error:
            raise explain(self.folder, error) from error


def explain(folder: Path, error: Exception) -> LibraryError:
    code = getattr(error, "sqlite_errorname", "")
    if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return damaged(folder, str(error))
    # A log's index that can't grow is how a full disk shows to a library that is being opened.
    if code in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"):
        return LibraryError(
            f"The disk of the library {folder} is full. Nothing is lost: make room and try again."
        )
    return LibraryError(f"The library {folder} can't be used: {error}.")


def damaged(folder: Path, problem: str) -> DamageError:
    return DamageError(f"The catalogue {folder / DATABASE} is damaged: {problem}. {RESTORE}")


def scalar(db: Db, sql: str, *parameters: object) -> Any:
    """The first column of the first row, or None."""
    row = db.execute(sql, parameters).fetchone()
    return row[0] if row else None


def setting(db: Db, name: str) -> Any:
    return json.loads(scalar(db, "SELECT value FROM setting WHERE name = ?", name) or "null")


def remember(db: Db, name: str, value: object) -> None:
    db.execute("REPLACE INTO setting VALUES (?, ?)", (name, json.dumps(value)))
