"""Paths as users give them."""

import os
from collections.abc import Iterable
from pathlib import Path

from lookalike.errors import UsageError

PathLike = str | os.PathLike[str]


def as_paths(given: PathLike | Iterable[PathLike] | None, *, resolve: bool = True) -> list[Path]:
    listed = [given] if isinstance(given, str | os.PathLike) else list(given or ())
    if "" in listed:
        raise UsageError("A path is empty.")
    absolute = os.path.realpath if resolve else os.path.abspath
    return [Path(absolute(os.path.expanduser(path))) for path in listed]


def as_path(given: PathLike) -> Path:
    """One path made absolute, with its links left as they are."""
    return as_paths([given], resolve=False)[0]


def printable(path: str | Path) -> str:
    """A path as valid Unicode, whatever its bytes are."""
    return str(path).encode(errors="backslashreplace").decode()
