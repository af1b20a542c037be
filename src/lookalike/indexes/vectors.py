"""Exact search over vectors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.indexes.layout import Array, Arrays, Floats, Ids


@dataclass(frozen=True)
class VectorLayout:
    """Half precision in the catalogue. Segments that BLAS scans `in_place` have single."""

    in_place: bool = True

    dtype = np.dtype("<f2")
    arrays = ("items", "vectors", "sum")

    def arrange(self, items: Ids, values: Sequence[Array]) -> Arrays:
        vectors = np.array(values, np.float32 if self.in_place else self.dtype)
        return {"items": items, "vectors": vectors, "sum": vectors.sum(axis=0, dtype=np.float64)}


class Vectors:
    """The living rows of one or more arranged parts, as one matrix."""

    def __init__(self, parts: Sequence[Arrays], dead: Ids) -> None:
        self._parts = [
            (part, ~np.isin(part["items"], dead)) for part in parts if len(part["items"])
        ]
        living = [part["items"][alive] for part, alive in self._parts]
        self.items: Ids = np.concatenate([np.empty(0, np.int64), *living])

    def dot(self, queries: Floats) -> Floats:
        """(k, d) queries -> (k, n) products, in the order of `items`."""
        # OpenBLAS is quicker at a few matrix-vector products than at one thin matrix product.
        return np.array(
            [
                np.concatenate([(part["vectors"] @ query)[alive] for part, alive in self._parts])
                for query in queries.astype(np.float32)
            ]
        )

    def sum(self) -> Floats:
        totals = [part["sum"] - part["vectors"][~alive].sum(axis=0) for part, alive in self._parts]
        return np.asarray(np.sum(totals, axis=0), np.float32)

    def sample(self, most: int) -> Floats:
        """Rows from all over, the same each time."""
        return self.take(np.arange(0, len(self.items), len(self.items) // most + 1))

    def take(self, rows: Ids) -> Floats:
        taken, start = np.empty((len(rows), self._parts[0][0]["sum"].size), np.float32), 0
        for part, alive in self._parts:
            living = np.flatnonzero(alive)
            here = (rows >= start) & (rows < start + len(living))
            taken[here] = part["vectors"][living[rows[here] - start]]
            start += len(living)
        return taken


class Centred:
    """Unit vectors, compared by their angle as seen from a centre. Nothing is copied."""

    def __init__(self, vectors: Vectors, centre: Floats) -> None:
        self.vectors, self._centre = vectors, centre
        self._lengths = np.sqrt(1 - 2 * vectors.dot(centre[None])[0] + centre @ centre)

    def directions(self, rows: Sequence[Array] | Array) -> Floats:
        return unit_rows(np.array(rows, np.float32).reshape(-1, len(self._centre)) - self._centre)

    def cosines(self, directions: Floats) -> Floats:
        """(k, d) unit directions -> (k, n)."""
        offsets = (directions @ self._centre)[:, None]
        return np.asarray((self.vectors.dot(directions) - offsets) / self._lengths)


def unit_rows(rows: Array) -> Floats:
    return np.asarray(rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + 1e-12)[:, None])
