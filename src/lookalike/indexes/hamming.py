"""Compiled counting of the bits in which 64-bit words differ. Importing this loads Numba."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from lookalike.arrays import Array
from lookalike.compiling import compiled

BLOCK = 512  # hashes, which stay in the processor's nearest cache while every query passes


def _type_popcount(_: Any, value: Any) -> tuple[Any, Callable[..., Any]]:
    return types.uint64(types.uint64), lambda context, builder, _, args: builder.ctpop(args[0])


popcount: Any = intrinsic(_type_popcount)


@compiled(nogil=True)
def scan(
    stored: Array, spans: Array, first: int, queries: Array, distances: Array, rows: Array
) -> None:
    """Merge spans of `stored` into each query's sorted `distances` and `rows`."""
    for start, stop in spans:
        for low in range(start, stop, BLOCK):
            block = stored[low : min(low + BLOCK, stop)]
            for q in range(len(queries)):
                query, worst, signs = queries[q], distances[q, -1], np.int64(0)
                for i in range(len(block)):  # no branch, so this vectorises
                    signs |= np.int64(popcount(block[i] ^ query)) - worst
                if signs >= 0:
                    continue
                for i in range(len(block)):
                    distance, at = np.int64(popcount(block[i] ^ query)), distances.shape[1] - 1
                    if distance < distances[q, at]:
                        while at and distance < distances[q, at - 1]:
                            distances[q, at], rows[q, at] = distances[q, at - 1], rows[q, at - 1]
                            at -= 1
                        distances[q, at], rows[q, at] = distance, first + low + i
