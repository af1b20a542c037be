"""What the store needs to know of a search structure."""

import io
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from lookalike.arrays import Array, Ids

Arrays = Mapping[str, Array]


class Tested(Arrays):
    """Arrays on disk, each tested in full when it is asked for. Keep none beyond a search."""

    @abstractmethod
    def for_rows(self, name: str, starts: Ids, stops: Ids) -> Array: ...


def for_rows(arrays: Arrays, name: str, starts: Array, stops: Array | None = None) -> Array:
    """A whole array, of which only these rows, or ranges of rows, may be read.

    That saves testing the rest of an array on disk.
    """
    if not isinstance(arrays, Tested):
        return arrays[name]
    stops = starts + 1 if stops is None else stops
    return arrays.for_rows(name, starts.astype(np.int64), stops.astype(np.int64))


def packed(*arrays: Array) -> Array:
    """Several arrays as one of bytes."""
    stream = io.BytesIO()
    for array in arrays:
        np.save(stream, array)
    return np.frombuffer(stream.getvalue(), np.uint8)


def unpacked(data: Array) -> list[Array]:
    """Copies of the arrays that were `packed`."""
    stream, arrays = io.BytesIO(data.tobytes()), []
    while stream.tell() < len(data):
        arrays.append(np.load(stream))
    return arrays


class Layout(Protocol):
    """How values of one shape are stored, and arranged into the arrays of a segment."""

    @property
    def dtype(self) -> np.dtype[Any]:
        """A value is stored as the bytes of a flat array of this type."""

    @property
    def arrays(self) -> tuple[str, ...]:
        """The keys of what `arrange` returns."""

    def arrange(self, items: Ids, values: Sequence[Array]) -> Arrays: ...
