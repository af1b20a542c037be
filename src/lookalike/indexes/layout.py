"""What the store needs to know of a search structure."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from lookalike.arrays import Array, Ids

Arrays = dict[str, Array]


class Layout(Protocol):
    """How values of one shape are stored, and arranged into the arrays of a segment."""

    @property
    def dtype(self) -> np.dtype[Any]:
        """A value is stored as the bytes of a flat array of this type."""

    @property
    def arrays(self) -> tuple[str, ...]:
        """The keys of what `arrange` returns."""

    def arrange(self, items: Ids, values: Sequence[Array]) -> Arrays: ...
