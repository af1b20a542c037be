"""Rocchio's relevance feedback and query expansion, in an embedding."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Array, Floats, Ids
from lookalike.indexes.vectors import Centred, unit_rows
from lookalike.search.hits import GOOD

UNLIKE_PULL = 0.3  # Rocchio's weight for unwanted examples
UNLIKE_SLOPE = 12.0
NEAR_COPY = 0.85  # cosine with an unwanted example from which an item sinks with it
COPY_SLOPE = 30.0
PEERS = 30  # of the best hits, which show how alike any two answers to the query are
LEAST_PEERS = 3
UNRELATED = 0.3  # a cosine up to which nothing is held against an item
APART = 0.15  # how much more like the unwanted examples than its peers an item must be, at least
NEIGHBOURS = 8
SURE_COSINE = 0.6  # from here up, neighbours have no say


class Rocchio:
    """`cosines` are those of each item with the liked examples."""

    def __init__(
        self,
        space: Centred,
        like: Sequence[Array],
        unlike: Sequence[Array],
        weights: Sequence[float],
    ) -> None:
        self._space = space
        self._wanted, self._unwanted = space.directions(like), space.directions(unlike)
        self.cosines = self._moved = np.zeros(len(space.vectors.items), np.float32)
        # One mark speaks only of itself. Each further one says more of a kind.
        self._trust = 1 - 1 / max(len(unlike), 1)
        if like:
            wanted = np.average(self._wanted, axis=0, weights=weights)
            self.cosines = self._moved = self._towards(wanted)
            if unlike:
                away = UNLIKE_PULL * max(self._trust, 0.5) * self._unwanted.mean(axis=0)
                self._moved = self._towards(wanted - away)

    def avoidance(self, scores: Floats) -> Floats:
        """What to take from the logarithm of each item's score, given the scores without marks.

        Near copies of an unwanted example sink. So does what is as like two of them as they are
        like each other, if that sets it apart from the other good hits.
        """
        if not (len(self._unwanted) and len(scores)):
            return np.zeros_like(self.cosines)
        cosines, liked = self._to_marks
        copies = COPY_SLOPE * np.maximum(cosines[-1] - np.maximum(liked, NEAR_COPY), 0)
        if len(cosines) == 1:
            return np.asarray(copies, np.float32)
        shared = cosines[-2:].mean(axis=0)
        line = np.maximum(liked, self._line(shared, np.where(copies > 0, 0, scores)))
        kind = 2 * self._trust * UNLIKE_SLOPE * np.maximum(shared - line, 0)
        return np.asarray(copies + kind, np.float32)

    def contrast(self) -> Floats:
        """Log-odds by which to reorder what is nearer to an unwanted example than to any wanted."""
        if not self._trust:
            return np.zeros_like(self.cosines)
        cosines, liked = self._to_marks
        return np.asarray(self._trust * UNLIKE_SLOPE * np.maximum(cosines[-1] - liked, 0))

    @cached_property
    def _to_marks(self) -> tuple[Floats, Floats]:
        """Each item's cosines with the unwanted examples, ascending, and the best with a wanted."""
        liked = self._space.cosines(self._wanted).max(axis=0) if len(self._wanted) else self.cosines
        return np.sort(self._space.cosines(self._unwanted), axis=0), liked

    def _line(self, shared: Floats, scores: Floats) -> float:
        """The likeness to the unwanted examples that lies between their own and other hits'."""
        count = np.clip(np.count_nonzero(scores >= GOOD), LEAST_PEERS, PEERS)
        spared = float(np.quantile(shared[np.argsort(-scores, kind="stable")[:count]], 0.25))
        among = self._unwanted @ self._unwanted.T
        np.fill_diagonal(among, -1)
        return max((float(np.median(among.max(axis=1))) + spared) / 2, spared + APART, UNRELATED)

    def refined(self, verified: NDArray[np.bool_], support: Floats) -> Floats:
        """Numbers to order by: the cosines, moved by what the best hits show, plus `support`.

        Verified matches are other views of the example, so they join the query. The nearest
        neighbours are not proven, so they only reorder what is further off.
        """
        cosines = self._moved
        if (rows := np.flatnonzero(verified)).size:
            cosines = (cosines + self._towards(self._directions(rows).mean(axis=0))) / 2
        nearest = np.argsort(-cosines - support, kind="stable")[:NEIGHBOURS]
        kind = self._towards(np.maximum(cosines[nearest], 0) @ self._directions(nearest))
        doubt = np.clip(1 - cosines / SURE_COSINE, 0, 1)
        return np.asarray(cosines + doubt * (kind - cosines) + support)

    def around(self, rows: Ids) -> Floats:
        """(k, n) cosines of k of the items with them all."""
        return self._space.cosines(self._directions(rows))

    def _directions(self, rows: Ids) -> Floats:
        return self._space.directions(self._space.vectors.take(rows))

    def _towards(self, direction: Floats) -> Floats:
        cosines: Floats = self._space.cosines(unit_rows(direction[None]))[0]
        return cosines
