"""Standard output, which may be a file on a disk that fills up."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from lookalike.writing import unwritable


class _Output(io.FileIO):
    """Standard output that undoes its writes to a file on failure: half a path names another."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self._start, self._written, self._failed = 0, 0, False

    def write(self, data: Any, /) -> int:
        if self._failed:  # or Python would fail again, as it empties its buffer on leaving
            return len(data)
        try:
            if not self._written:
                self._start = os.fstat(self.fileno()).st_size
            written = super().write(data)
        except OSError as error:
            self._failed = True
            if isinstance(error, BrokenPipeError):
                raise
            self._take_back()
            raise unwritable("Standard output", error) from error
        self._written += written or 0
        return written

    def _take_back(self) -> None:
        """Cut off what was written, unless others have written to the file too."""
        with suppress(OSError):
            if os.fstat(self.fileno()).st_size == self._start + self._written:
                self.truncate(self._start)
                self.seek(self._start)


@contextmanager
def guarded() -> Iterator[None]:
    """Within this, a failure to write is an error with a message, even if it shows at the end."""
    if sys.stdout is (own := sys.__stdout__) and own:
        sys.stdout = io.TextIOWrapper(
            io.BufferedWriter(_Output(own.fileno())),
            own.encoding,
            own.errors,
            line_buffering=own.isatty(),
        )
    try:
        yield
    finally:
        try:
            flush()
        except BrokenPipeError:  # as after `| head`, which needs no message
            sys.exit(1)


def flush() -> None:
    if sys.stdout:
        sys.stdout.flush()
