"""Exact search over vectors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.indexes.layout import Array, Arrays, Floats, Ids


@dataclass(frozen=True)
class VectorLayout:
    """Half precision in the catalogue; single in segments, which BLAS then scans in place."""

    dtype = np.dtype("<f2")
    arrays = ("items", "vectors", "sum")

    def arrange(self, items: Ids, values: Sequence[Array]) -> Arrays:
        vectors = np.array(values, np.float32)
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
