"""Vectors in segments, as one matrix."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lookalike.arrays import Array, Floats, Ids
from lookalike.indexes import quantised
from lookalike.indexes.layout import Arrays, for_rows

CODED_ROWS = 16_384  # a smaller part is scanned exactly, in a few milliseconds
# Of a coded part, the rows to check exactly: at least, and for each of its rows among the best.
LEAST_CHECKED, CHECKED_PER_HIT = 256, 64
WHOLE_SCAN_ROWS = 2_000_000  # beyond this many, partitions are left out, down to half of them


@dataclass(frozen=True)
class VectorLayout:
    """Half precision in the catalogue. Unit vectors for BLAS to scan `in_place` have single."""

    in_place: bool = True

    dtype = np.dtype("<f2")
    arrays = ("items", "vectors", "sum", "codes")

    def arrange(self, items: Ids, values: Sequence[Array]) -> Arrays:
        order = np.argsort(items)
        vectors = np.array([values[row] for row in order], "f4" if self.in_place else self.dtype)
        coded = self.in_place and len(items) >= CODED_ROWS
        return {
            "items": items[order],
            "vectors": vectors,
            "sum": vectors.sum(axis=0, dtype=np.float64),
            "codes": quantised.encode(vectors) if coded else np.empty(0, np.uint8),
        }


class _Part:
    def __init__(self, arrays: Arrays, dead: Ids) -> None:
        self.items, self._arrays = arrays["items"].copy(), arrays
        self.dead = self.rows_of(np.unique(dead))
        self.count = len(self.items) - len(self.dead)

    def vectors(self, rows: Array | slice = slice(None)) -> Array:
        if isinstance(rows, slice):
            return self._arrays["vectors"][rows]
        return np.asarray(for_rows(self._arrays, "vectors", rows)[rows])

    def rows_of(self, items: Ids) -> Ids:
        """The rows of those ascending items that are here, living or not."""
        near = items[items.searchsorted(self.items[0]) : items.searchsorted(self.items[-1] + 1)]
        rows = self.items.searchsorted(near)
        return np.asarray(rows[self.items[rows] == near])

    def living(self, items: Ids) -> Ids:
        rows = self.rows_of(items)
        return np.setdiff1d(rows, self.dead, assume_unique=True) if len(self.dead) else rows

    @cached_property
    def alive(self) -> Array | slice:
        return np.delete(np.arange(len(self.items)), self.dead) if len(self.dead) else slice(None)

    def best(
        self, query: Floats, count: int, allowed: Ids | None, reach: float
    ) -> tuple[Ids, Floats]:
        """About `count` items or more, with their exact products."""
        rows = self.alive if allowed is None else self.living(allowed)
        if len(self.items[rows]) > 2 * count and self._codes:
            mask = None
            if not isinstance(rows, slice):
                mask = np.zeros(len(self.items), bool)
                mask[rows] = True
            rows = self._codes.likely(query, count, mask, reach)
            vectors = for_rows(self._arrays, "vectors", rows)
            return self.items[rows], quantised.products(vectors, rows, query)
        return self.items[rows], self.vectors(rows) @ query

    @cached_property
    def sum(self) -> Array:
        return np.asarray(self._arrays["sum"] - self.vectors(self.dead).sum(axis=0, dtype="f8"))

    @cached_property
    def _codes(self) -> quantised.Codes | None:
        """None if the part is small or faiss can't read them, so that it is scanned exactly."""
        if len(encoded := self._arrays["codes"]):
            with suppress(RuntimeError, MemoryError):
                codes = quantised.Codes(encoded)
                return codes if codes.count == len(self.items) else None
        return None


class Vectors:
    """The living rows of one or more arranged parts, or of a shortlist drawn from them."""

    def __init__(self, parts: Sequence[Arrays], dead: Ids) -> None:
        self._parts = [_Part(part, dead) for part in parts if len(part["items"])]
        self.whole = self
        self.typical: Array | slice = slice(None)  # rows that stand for the whole

    def __len__(self) -> int:
        return sum(part.count for part in self._parts)

    @cached_property
    def items(self) -> Ids:
        return np.concatenate([np.empty(0, np.int64), *(p.items[p.alive] for p in self._parts)])

    def dot(self, queries: Floats) -> Floats:
        """(k, d) queries -> (k, n) products, in the order of `items`."""
        # OpenBLAS is quicker at a few matrix-vector products than at one thin matrix product.
        return np.array(
            [
                np.concatenate([(part.vectors() @ query)[part.alive] for part in self._parts])
                for query in queries.astype(np.float32)
            ]
        )

    def best(self, query: Floats, count: int, sure: int, allowed: Ids | None = None) -> Ids:
        """Up to `count` items with the greatest products, the first `sure` with few left out.

        `allowed` items ascend.
        """
        if not self._parts:
            return self.items
        query, reach = query.astype(np.float32), max(WHOLE_SCAN_ROWS / max(len(self), 1), 0.5)
        reach = 1 if allowed is not None else min(reach, 1)
        checked = max(LEAST_CHECKED, 2 * count // len(self._parts))
        found = quantised.each(lambda p: p.best(query, checked, allowed, reach), self._parts)
        # Like pictures are often indexed together, so the parts with most of the best look further.
        edge = np.sort(np.concatenate([products for _, products in found]))[-sure:].min(initial=1)
        for number, (items, products) in enumerate(found):
            needed = min(CHECKED_PER_HIT * int(np.sum(products >= edge)), 2 * count + 2048)
            if needed > len(items) == checked:
                found[number] = self._parts[number].best(query, needed, allowed, 1)
        items, products = map(np.concatenate, zip(*found, strict=True))
        return np.asarray(items[np.argsort(-products)[:count]])

    def among(self, items: Ids, typical: Ids) -> Vectors:
        """Only these ascending items, of which the `typical` were drawn evenly from the whole."""
        rows = [(part, part.living(items)) for part in self._parts]
        few = Vectors([], items[:0])
        if sum(len(some) for _, some in rows):
            held = np.concatenate([part.items[some] for part, some in rows])
            order = np.argsort(held, kind="stable")
            vectors = np.concatenate([part.vectors(some) for part, some in rows])[order]
            arrays = {"items": held[order], "vectors": vectors, "codes": held[:0]}
            few = Vectors([arrays], items[:0])
            few.typical = mask if (mask := np.isin(few.items, typical)).any() else slice(None)
        few.whole = self
        return few

    def sum(self) -> Floats:
        return np.asarray(np.sum([part.sum for part in self._parts], axis=0), np.float32)

    def spaced(self, most: int) -> Ids:
        """Rows from all over, the same each time."""
        return np.arange(0, len(self), len(self) // most + 1)

    def sample(self, most: int) -> Floats:
        return self.whole.take(self.whole.spaced(most))

    def take(self, rows: Ids) -> Floats:
        width = self._parts[0].vectors(rows[:0]).shape[1]
        taken, start = np.empty((len(rows), width), np.float32), 0
        for part in self._parts:
            here = (rows >= start) & (rows < start + part.count)
            own = rows[here] - start
            taken[here] = part.vectors(own if isinstance(part.alive, slice) else part.alive[own])
            start += part.count
        return taken


class Centred:
    """Unit vectors, compared by their angle as seen from a centre. Nothing is copied."""

    def __init__(self, vectors: Vectors, centre: Floats) -> None:
        self.vectors, self._centre = vectors, centre

    @cached_property
    def _lengths(self) -> Floats:
        centre = self._centre
        return np.asarray(np.sqrt(1 - 2 * self.vectors.dot(centre[None])[0] + centre @ centre))

    def directions(self, rows: Sequence[Array] | Array) -> Floats:
        return unit_rows(np.array(rows, np.float32).reshape(-1, len(self._centre)) - self._centre)

    def cosines(self, directions: Floats) -> Floats:
        """(k, d) unit directions -> (k, n)."""
        offsets = (directions @ self._centre)[:, None]
        return np.asarray((self.vectors.dot(directions) - offsets) / self._lengths)


def unit_rows(rows: Array) -> Floats:
    return np.asarray(rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + 1e-12)[:, None])
