"""Binary codes of one length for each item, of which a search reads only a few."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Array, Ids
from lookalike.indexes.layout import Arrays, for_rows


@dataclass(frozen=True)
class CodeLayout:
    dtype = np.dtype("<u8")
    arrays = ("items", "codes")

    def arrange(self, items: Ids, values: Sequence[Array]) -> Arrays:
        order = np.argsort(items)
        return {"items": items[order], "codes": np.array([values[row] for row in order])}


class Codes:
    """The codes in some segments. It is asked only for living items, so it ignores the dead."""

    def __init__(self, parts: Sequence[Arrays], dead: Ids) -> None:
        self._parts = [(part["items"].copy(), part) for part in parts if len(part["items"])]

    def of(self, items: Ids) -> list[tuple[Ids, Array]]:
        """For each segment, the positions in `items` of those that it holds, and their codes."""
        found = []
        for held, part in self._parts:
            rows = held.searchsorted(items).clip(max=len(held) - 1)
            if len(positions := np.flatnonzero(held[rows] == items)):
                rows = rows[positions]
                found.append((positions, for_rows(part, "codes", rows)[rows]))
        return found
