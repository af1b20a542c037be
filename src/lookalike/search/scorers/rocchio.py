"""Rocchio's relevance feedback and query expansion, in an embedding."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Array, Floats, Ids
from lookalike.indexes.vectors import Centred, unit_rows

UNLIKE_PULL = 0.3  # Rocchio's weight for unwanted examples
UNLIKE_FROM = 0.3  # cosine with an unwanted example from which a match by text alone suffers
UNLIKE_SLOPE = 12.0
NEIGHBOURS = 8
SURE_COSINE = 0.6  # from here up, neighbours have no say


class Rocchio:
    """`cosines` are those of each item with the liked examples, less the unliked ones."""

    def __init__(
        self,
        space: Centred,
        like: Sequence[Array],
        unlike: Sequence[Array],
        weights: Sequence[float],
    ) -> None:
        self._space = space
        self._wanted, self._unwanted = space.directions(like), space.directions(unlike)
        self.cosines = np.zeros(len(space.vectors.items), np.float32)
        if like:
            away = UNLIKE_PULL * self._unwanted.mean(axis=0) if unlike else 0
            self.cosines = self._towards(np.average(self._wanted, axis=0, weights=weights) - away)

    def avoidance(self) -> Floats:
        """Log-odds to take from what is more like an unwanted example than like any wanted one."""
        if not len(self._unwanted):
            return np.zeros_like(self.cosines)
        allowed = (
            self._space.cosines(self._wanted).max(axis=0) if len(self._wanted) else UNLIKE_FROM
        )
        excess = self._space.cosines(self._unwanted).max(axis=0) - allowed
        return np.asarray(UNLIKE_SLOPE * np.maximum(excess, 0))

    def refined(self, verified: NDArray[np.bool_], support: Floats) -> Floats:
        """Numbers to order by: the cosines, moved by what the best hits show, plus `support`.

        Verified matches are other views of the example, so they join the query. The nearest
        neighbours are not proven, so they only reorder what is further off.
        """
        cosines = self.cosines
        if (rows := np.flatnonzero(verified)).size:
            cosines = (cosines + self._towards(self._directions(rows).mean(axis=0))) / 2
        nearest = np.argsort(-cosines - support, kind="stable")[:NEIGHBOURS]
        kind = self._towards(np.maximum(cosines[nearest], 0) @ self._directions(nearest))
        doubt = np.clip(1 - cosines / SURE_COSINE, 0, 1)
        return np.asarray(cosines + doubt * (kind - cosines) + support)

    def _directions(self, rows: Ids) -> Floats:
        return self._space.directions(self._space.vectors.take(rows))

    def _towards(self, direction: Floats) -> Floats:
        cosines: Floats = self._space.cosines(unit_rows(direction[None]))[0]
        return cosines
