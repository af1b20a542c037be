"""Ends a worker that makes no progress, even one stuck in C code that holds the GIL."""

import faulthandler
import os
from collections.abc import Iterator
from contextlib import contextmanager

PATIENCE = 120.0  # seconds for one picture
EXIT_CODE = 1  # of a process that faulthandler ends
SLOWEST_DISK = 1 << 20  # bytes a second

_armed: tuple[float, int] | None = None


def arm(patience: float) -> None:
    """Turn the watchdog on, in a process that may be lost. Until then it does nothing."""
    global _armed
    _armed = patience, os.open(os.devnull, os.O_WRONLY)


def beat(bytes_to_read: int = 0, *, extra_seconds: float = 0) -> None:
    if _armed:
        patience, sink = _armed
        seconds = patience + extra_seconds + bytes_to_read / SLOWEST_DISK
        faulthandler.dump_traceback_later(seconds, exit=True, file=sink)


@contextmanager
def watching() -> Iterator[None]:
    beat()
    try:
        yield
    finally:
        if _armed:
            faulthandler.cancel_dump_traceback_later()
