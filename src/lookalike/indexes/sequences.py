"""Runs of timed frame hashes, and an exact scan for the nearest."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from lookalike.descriptors.fingerprint import FLAT, SAMPLE
from lookalike.indexes.layout import Array, Arrays, Floats, Ids

NEIGHBOURS = 24
RADIUS = 18  # bits of 64
BLOCK = 512  # hashes, which stay in the processor's nearest cache while every query passes


@dataclass(frozen=True)
class SequenceLayout:
    """The samples of `items[i]` that are not flat are `offsets[i]` to `offsets[i + 1]` of `times`
    and `hashes`. Thumbnails stay in the catalogue.
    """

    dtype = SAMPLE
    arrays = ("items", "offsets", "times", "hashes")

    def arrange(self, items: Ids, values: Sequence[Array]) -> Arrays:
        kept = [value["hash"] != FLAT for value in values]

        def column(name: str) -> Array:
            runs = (value[name][keep] for value, keep in zip(values, kept, strict=True))
            return np.concatenate([np.empty(0, SAMPLE[name]), *runs])

        return {
            "items": items,
            "offsets": np.cumsum([0, *(keep.sum() for keep in kept)], dtype=np.int64),
            "times": column("time"),
            "hashes": column("hash"),
        }


class Neighbours(NamedTuple):
    """Pairs of a query hash and a stored sample, by query and then nearest first."""

    queries: Ids  # positions among the hashes asked for
    items: Ids
    times: Floats  # of the stored samples, in seconds
    distances: Ids  # in bits


class Sequences:
    """Parts arranged by `SequenceLayout`, as one list of samples. Dead items are never found."""

    def __init__(self, parts: Sequence[Arrays], dead: Ids) -> None:
        self._parts = [(part, ~np.isin(part["items"], dead)) for part in parts]

    def nearest(
        self,
        hashes: Array,
        allowed: Ids | None = None,
        count: int = NEIGHBOURS,
        radius: int = RADIUS,
    ) -> Neighbours:
        """For each of (q,) hashes, the `count` nearest samples within `radius` bits.

        Of samples that are equally near, the first stored win.
        """
        hashes = np.ascontiguousarray(hashes, np.uint64)
        distances = np.full((len(hashes), count), radius + 1, np.int64)
        rows = np.full(distances.shape, -1, np.int64)
        firsts = np.cumsum([0, *(len(part["hashes"]) for part, _ in self._parts)])
        for (part, alive), first in zip(self._parts, firsts, strict=False):
            wanted = alive if allowed is None else alive & np.isin(part["items"], allowed)
            changes = np.flatnonzero(np.diff(wanted, prepend=False, append=False))
            spans = part["offsets"][changes].reshape(-1, 2)
            _compiled_scan()(part["hashes"], spans, first, hashes, distances, rows)

        found = rows >= 0
        rows = rows[found]
        items, times = np.empty(len(rows), np.int64), np.empty(len(rows), np.float32)
        for (part, _), first in zip(self._parts, firsts, strict=False):
            here = (rows >= first) & (rows < first + len(part["hashes"]))
            own = rows[here] - first
            items[here] = part["items"][np.searchsorted(part["offsets"], own, "right") - 1]
            times[here] = part["times"][own]
        return Neighbours(np.nonzero(found)[0], items, times, distances[found])


@cache
def _compiled_scan() -> Callable[..., None]:
    from numba import njit  # slow to import, and indexing needs only the layout

    return njit(cache=True, nogil=True)(_scan)


def _scan(
    stored: Array, spans: Array, first: int, queries: Array, distances: Array, rows: Array
) -> None:
    """Merge spans of `stored` into each query's sorted `distances` and `rows`."""

    def ones(x: np.uint64) -> np.int64:  # LLVM knows this idiom, and emits a population count
        x -= (x >> np.uint64(1)) & np.uint64(0x5555555555555555)
        pairs = np.uint64(0x3333333333333333)
        x = (x & pairs) + ((x >> np.uint64(2)) & pairs)
        x = (x + (x >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
        return np.int64((x * np.uint64(0x0101010101010101)) >> np.uint64(56))

    for start, stop in spans:
        for low in range(start, stop, BLOCK):
            block = stored[low : min(low + BLOCK, stop)]
            for q in range(len(queries)):
                query, worst, signs = queries[q], distances[q, -1], np.int64(0)
                for i in range(len(block)):  # no branch, so this vectorises
                    signs |= ones(block[i] ^ query) - worst
                if signs >= 0:
                    continue
                for i in range(len(block)):
                    distance, at = ones(block[i] ^ query), distances.shape[1] - 1
                    if distance < distances[q, at]:
                        while at and distance < distances[q, at - 1]:
                            distances[q, at], rows[q, at] = distances[q, at - 1], rows[q, at - 1]
                            at -= 1
                        distances[q, at], rows[q, at] = distance, first + low + i
