"""Binary codes of one length for each item, of which a search reads only a few."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Array, Ids
from lookalike.indexes.layout import Arrays


@dataclass(frozen=True)
class CodeLayout:
    """They are read from the catalogue, so a segment holds none of them."""

    dtype = np.dtype("<u8")
    arrays = ("items",)

    def arrange(self, items: Ids, values: Sequence[Array]) -> Arrays:
        return {"items": items}
