"""Sets of quantised points, and their arrangement as postings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Array, Ids
from lookalike.indexes.layout import Arrays

# `place` packs tile, y and x, the last two as shares of the picture's sides. Size is a logarithm.
# Points come in order of tile.
POINT = np.dtype(
    [("signature", "<u8", 2), ("place", "<u4"), ("word", "<u2"), ("size", "u1"), ("angle", "u1")]
)
POSITION_BITS = 13
LAST_POSITION = (1 << POSITION_BITS) - 1
MOST_WORDS = 1 << 16


def pack(tile: Array | int, shares: Array) -> Array:
    """`place`, from tiles below 64 and (n, 2) positions from 0 to 1."""
    x, y = np.rint(np.clip(shares, 0, 1) * LAST_POSITION).astype(np.uint32).T
    return np.asarray((np.uint32(tile) << POSITION_BITS | y) << POSITION_BITS | x)


def tile_of(places: Array) -> Array:
    return (places >> 2 * POSITION_BITS).astype(np.uint8)


def shares_of(places: Array) -> Array:
    steps = np.stack([places, places >> POSITION_BITS], axis=1) & LAST_POSITION
    return np.asarray(steps / LAST_POSITION)


@dataclass(frozen=True)
class PointLayout:
    """An inverted file, in which each tile of each item is a document.

    A document has an entry in `items`, `tiles` and `lengths`. Word `words[i]` is in
    `frequencies[i]` documents, and its postings are `offsets[i]` to `offsets[i + 1]` of `documents`
    (ascending) and `signatures`.
    """

    dtype = POINT
    arrays = (
        *("items", "tiles", "lengths"),
        *("words", "frequencies", "offsets"),
        *("documents", "signatures"),
    )

    def arrange(self, items: Ids, values: Sequence[Array]) -> Arrays:
        def column(name: str) -> Array:
            return np.concatenate([np.empty(0, POINT)[name], *(value[name] for value in values)])

        owners = np.repeat(np.arange(len(items), dtype=np.uint32), [len(v) for v in values])
        tiles = tile_of(column("place"))
        opens = _starts(owners) | _starts(tiles)
        words = column("word")
        order = np.argsort(words, kind="stable")
        narrow = np.uint16 if opens.sum() < 1 << 16 else np.uint32
        words, documents = words[order], (np.cumsum(opens, dtype=narrow) - 1)[order]
        first = np.flatnonzero(new_word := _starts(words))
        return {
            "items": items[owners[opens]],
            "tiles": tiles[opens],
            "lengths": np.bincount(documents).astype(np.uint32),
            "words": words[first],
            "frequencies": np.add.reduceat(new_word | _starts(documents), first, dtype=narrow),
            "offsets": np.append(first, len(words)).astype(np.uint32),
            "documents": documents,
            "signatures": column("signature").take(order, axis=0),
        }


def _starts(column: Array) -> Array:
    """True where a run of equal entries begins."""
    starts = np.ones(len(column), bool)
    starts[1:] = column[1:] != column[:-1]
    return starts
