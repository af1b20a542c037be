"""Searching in fewer dimensions: the principal axes of all the rows, or of each cluster."""

import math
from collections.abc import Callable

import numpy as np

from lookalike.arrays import Floats, Ids
from lookalike.indexes.spatial.base import ROUNDING, Bounding, Index, Structure, spaced, squared

SAMPLE = 4096  # rows that axes are fitted to
CLUSTER_SAMPLE, CLUSTER_AXES = 256, 24
LOOKED_AT = 8  # rows of the nearest clusters for each that is proposed


class Subspace:
    """The first principal axes. No distance grows when points are projected on them."""

    def __init__(self, sample: Floats, dimensions: int) -> None:
        self.centre = sample.mean(axis=0)
        _, _, axes = np.linalg.svd(sample - self.centre, full_matrices=False)
        self.axes = axes[:dimensions].T.copy()

    def project(self, points: Floats) -> Floats:
        return np.asarray((points - self.centre) @ self.axes)


class Reduced(Bounding):
    """Any index, over a projection. Unless it is to be `exact`, it re-ranks that one's nearest."""

    def __init__(
        self, rows: Floats, dimensions: int, make: Callable[[Floats], Index], *, exact: bool
    ) -> None:
        super().__init__(rows)
        self._space = Subspace(spaced(rows, SAMPLE), dimensions)
        self._inner = make(self._space.project(rows))
        self._error = ROUNDING * float(np.linalg.norm(np.abs(self._bounds).max(axis=0)))
        self.exact, self.surplus = exact, 10

    def _around(self, query: Floats, count: int) -> Ids:
        return self._inner.nearest(self._space.project(query), count)

    def _in_ball(self, query: Floats, radius: float) -> Ids:
        return self._inner._in_ball(self._space.project(query), radius + self._error)

    def _in_box(self, low: Floats, high: Floats) -> Ids:
        middle = self._space.project((low + high) / 2)
        half = (high - low) / 2 @ np.abs(self._space.axes) + self._error
        return self._inner._in_box(middle - half, middle + half)


class _Cluster:
    def __init__(self, rows: Ids, points: Floats) -> None:
        self.rows, self.space = rows, Subspace(spaced(points, CLUSTER_SAMPLE), CLUSTER_AXES)
        self._projected = self.space.project(points)
        self._squares = squared(points - self.space.centre)
        self.radius = math.sqrt(self._squares.max())

    def estimates(self, query: Floats) -> Floats:
        """Squared distances, if what the axes miss of a row is at right angles to the query."""
        offset = query - self.space.centre
        products = self._projected @ (offset @ self.space.axes)
        return np.asarray(self._squares - 2 * products + offset @ offset)


class Csvd(Structure):
    """Clustering with singular value decomposition (Castelli, Thomasian and Li, 2003)."""

    exact, surplus = False, 16

    def __init__(self, rows: Floats) -> None:
        import faiss

        super().__init__(rows)
        count = math.isqrt(len(rows)) // 2 + 1
        means = faiss.Kmeans(
            rows.shape[1], count, niter=8, min_points_per_centroid=1, max_points_per_centroid=64
        )
        centred = rows - rows.mean(axis=0)
        means.train(centred)
        labels = means.assign(centred)[1]
        members = (np.flatnonzero(labels == label) for label in np.unique(labels))
        self._clusters = [_Cluster(some, rows[some]) for some in members]
        self._centres = np.array([cluster.space.centre for cluster in self._clusters])
        self._sizes = np.array([len(cluster.rows) for cluster in self._clusters])
        self._radii = np.array([cluster.radius for cluster in self._clusters])

    def _around(self, query: Floats, count: int) -> Ids:
        order = np.argsort(squared(self._centres - query))
        enough = np.searchsorted(self._sizes[order].cumsum(), LOOKED_AT * count)
        near = [self._clusters[number] for number in order[: enough + 1 + len(order) // 16]]
        estimates = np.concatenate([cluster.estimates(query) for cluster in near])
        rows = np.concatenate([cluster.rows for cluster in near])
        return rows[np.argpartition(estimates, count - 1)[:count]]

    def _in_ball(self, query: Floats, radius: float) -> Ids:
        reached = np.sqrt(squared(self._centres - query)) <= self._radii * (1 + ROUNDING) + radius
        found = (self._clusters[number].rows for number in np.flatnonzero(reached))
        return np.concatenate([np.empty(0, np.int64), *found])
