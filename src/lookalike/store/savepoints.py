"""Undoing a part of a transaction."""

from collections.abc import Iterator
from contextlib import contextmanager

from lookalike.store.catalogue import Db


@contextmanager
def savepoint(db: Db) -> Iterator[None]:
    """What is written inside is undone if an exception leaves it."""
    db.execute("SAVEPOINT step")
    try:
        yield
    except BaseException:
        if db.in_transaction:  # a full disk, for one, has undone it all
            db.execute("ROLLBACK TO step")
        raise
    finally:
        if db.in_transaction:
            db.execute("RELEASE step")
