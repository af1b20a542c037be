"""A folder of `.npy` files, which is never used if it is seen to be damaged.

Hashing gigabytes would take far longer than a search. So a folder notes its files' sizes and times
when they were last found sound, and a large one is hashed again only when those differ.
"""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from lookalike.arrays import Array
from lookalike.errors import LibraryError
from lookalike.indexes.layout import Arrays

SMALL_BYTES = 4 << 20  # a folder up to this size is hashed whenever it is loaded
VERIFIED = "verified"  # not in the catalogue, so that a search can renew it without a lock


def save(folder: Path, arrays: Arrays) -> str:
    """Write a new folder, and give its checksum."""
    try:
        folder.parent.mkdir(mode=0o700, exist_ok=True)
        folder.mkdir(mode=0o700)
        for name, array in arrays.items():
            with open(folder / f"{name}.npy", "wb", opener=_private) as file:
                # NumPy's own writing can miss a full disk, and never says that it was the cause.
                header = np.lib.format.header_data_from_array_1_0(np.asarray(array, order="C"))
                np.lib.format.write_array_header_1_0(file, header)
                file.write(_bytes(array))
                file.flush()
                os.fsync(file.fileno())
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise LibraryError(
            f"Can't write to {folder.parent}: {(error.strerror or str(error)).lower()}."
        ) from error
    checksum = _checksum(arrays)
    _note(folder, _state(stamp(folder), checksum, arrays))
    return checksum


def load(
    folder: Path, names: Iterable[str], checksum: str, *, verify: bool = False
) -> Arrays | None:
    """Memory-mapped, or None if any is lost or damaged. With `verify`, all is hashed regardless."""
    stamped = stamp(folder)
    try:
        arrays = {n: np.asarray(np.load(folder / f"{n}.npy", mmap_mode="r")) for n in names}
    except Exception:  # a damaged header makes NumPy raise nearly anything
        return None
    state = _state(stamped, checksum, arrays)
    unchanged = state == _noted(folder)
    if verify or not unchanged or sum(array.nbytes for array in arrays.values()) <= SMALL_BYTES:
        if _checksum(arrays) != checksum:
            with suppress(OSError):  # so that searches distrust it, even if it can't be rebuilt
                (folder / VERIFIED).unlink()
            return None
        if not unchanged:
            _note(folder, state)
    return arrays


def stamp(folder: Path) -> str:
    """Text that differs after any write to the arrays. It is empty if the folder is gone."""
    try:
        with os.scandir(folder) as entries:
            stats = sorted((e.name, e.stat()) for e in entries if e.name.endswith(".npy"))
    except OSError:
        return ""
    return "".join(f"{name} {s.st_size} {s.st_mtime_ns} {s.st_ctime_ns}\n" for name, s in stats)


def _state(stamped: str, checksum: str, arrays: Arrays) -> bytes:
    forms = "".join(f"{a.dtype.str} {a.shape}\n" for _, a in sorted(arrays.items()))
    return f"{stamped}{forms}{checksum}\n".encode()


def _note(folder: Path, state: bytes) -> None:
    """A note that is lost or torn costs only another hashing."""
    with suppress(OSError), open(folder / VERIFIED, "wb", opener=_private) as file:
        file.write(state)


def _noted(folder: Path) -> bytes:
    try:
        return (folder / VERIFIED).read_bytes()
    except OSError:
        return b""


def _checksum(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(_bytes(array))
    return digest.hexdigest()


def _bytes(array: Array) -> memoryview:
    return np.ravel(array).view(np.uint8).data


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
