"""Reading another library's catalogue without changing it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from lookalike.errors import UsageError
from lookalike.store import readonly, rot
from lookalike.store.catalogue import (
    DATABASE,
    Db,
    connect,
    damaged,
    explain,
    is_outdated,
    scalar,
    upgrade_copy,
)


@contextmanager
def reading(folder: Path) -> Iterator[Db]:
    """One consistent view, even of a library that is being indexed or is on a read-only disk."""
    if not os.path.isfile(file := folder / DATABASE):
        raise UsageError(f"There is no library in {folder}.")
    # A log must not be folded in, which closing a writer does. But where there is none, SQLite
    # makes one to read, and only a writer clears it away.
    if readonly.is_writable(file):
        options = "mode=ro" if os.path.exists(f"{file}-wal") else "mode=rw", ""
    else:
        options = readonly.options(file)
    try:
        with ExitStack() as stack:
            db = stack.enter_context(closing(connect(file, *options)))
            db.executescript("PRAGMA query_only = ON; BEGIN")
            outdated = is_outdated(db, folder)
            # Now, as damage met while copying would be blamed on the library that is written.
            if (problem := scalar(db, "PRAGMA quick_check(1)")) != "ok":
                raise damaged(folder, problem.splitlines()[-1])
            if outdated:
                upgrade_copy(db, copy := stack.enter_context(closing(connect(None))), folder)
                db = copy
            elif rot.is_in(db):  # which would pass for sound once it was copied
                raise damaged(folder, "a value is not what was stored, and `check` says which")
            yield db
    except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
        raise
    except sqlite3.DatabaseError as error:
        raise explain(folder, error) from error
