"""One indexer at a time. The system frees the lock when its holder dies."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from filelock import Timeout

from lookalike import system
from lookalike.errors import BusyError
from lookalike.store.catalogue import Catalogue, remember, setting


@contextmanager
def indexer_lock(catalogue: Catalogue) -> Iterator[None]:
    lock = system.private_lock(catalogue.folder / "lookalike.indexer.lock")
    try:
        # Taking the lock and naming the holder are one step, so the name is never stale.
        with catalogue.writing() as db:
            try:
                lock.acquire(blocking=False)
            except Timeout:
                raise BusyError(
                    f"The library {catalogue.folder} is being indexed by {setting(db, 'indexer')}."
                    " Wait for that to end, or stop it. Searching works meanwhile."
                ) from None
            since = f"{datetime.now():%Y-%m-%d %H:%M}"
            remember(
                db, "indexer", f"process {os.getpid()} on {socket.gethostname()} since {since}"
            )
        yield
    finally:
        lock.release()
