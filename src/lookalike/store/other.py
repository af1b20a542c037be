"""Reading another library's catalogue without changing it."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from lookalike.errors import LibraryError, UsageError
from lookalike.store.catalogue import BUSY_SECONDS, DATABASE, Db, damaged, explain, scalar
from lookalike.store.schema import MIGRATIONS


@contextmanager
def reading(folder: Path) -> Iterator[Db]:
    """One consistent view, even of a library that is being indexed or is on a read-only disk."""
    if not os.path.isfile(file := folder / DATABASE):
        raise UsageError(f"There is no library in {folder}.")
    # A log must not be folded in, which closing a writer does. But where there is none, SQLite
    # makes one to read, and only a writer clears it away.
    if os.path.exists(f"{file}-wal"):
        mode = "mode=ro"
    else:
        mode = "mode=rw" if all(os.access(p, os.W_OK) for p in (folder, file)) else "immutable=1"
    try:
        uri = f"{file.as_uri()}?{mode}"
        with closing(sqlite3.connect(uri, BUSY_SECONDS, isolation_level=None, uri=True)) as db:
            db.executescript("PRAGMA query_only = ON; BEGIN")
            if (version := scalar(db, "PRAGMA user_version")) != len(MIGRATIONS):
                raise LibraryError(
                    f"The library {folder} has format {version}, and this one {len(MIGRATIONS)}. "
                    "Open both with the same Lookalike first."
                )
            # Now, as damage met while copying would be blamed on the library that is written.
            if (problem := scalar(db, "PRAGMA quick_check(1)")) != "ok":
                raise damaged(folder, problem.splitlines()[-1])
            yield db
    except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
        raise
    except sqlite3.DatabaseError as error:
        raise explain(folder, error) from error
