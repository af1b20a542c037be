"""Trees that find the nearest rows by themselves."""

import numpy as np

from lookalike.arrays import Floats, Ids
from lookalike.indexes.spatial.base import ROUNDING, Structure


class KdTree(Structure):
    """Halves the widest dimension at each node (Bentley, 1975)."""

    def __init__(self, rows: Floats) -> None:
        from scipy.spatial import KDTree

        super().__init__(rows)
        self._tree = KDTree(rows, leafsize=32, balanced_tree=False)

    def _around(self, query: Floats, count: int) -> Ids:
        return np.atleast_1d(np.asarray(self._tree.query(query, count)[1], np.int64))

    def _in_ball(self, query: Floats, radius: float) -> Ids:
        return np.array(self._tree.query_ball_point(query, radius), np.int64)

    def _in_box(self, low: Floats, high: Floats) -> Ids:
        half = (high.astype(np.float64) - low) / 2
        cube = self._tree.query_ball_point(low + half, half.max() * (1 + ROUNDING), p=np.inf)
        return np.array(cube, np.int64)


class BallTree(Structure):
    """A metric tree: nested balls, pruned by the triangle inequality (Omohundro, 1989)."""

    def __init__(self, rows: Floats) -> None:
        from sklearn import neighbors

        super().__init__(rows)
        self._tree = neighbors.BallTree(rows)

    def _around(self, query: Floats, count: int) -> Ids:
        return np.asarray(self._tree.query(query[None], count, return_distance=False)[0], np.int64)

    def _in_ball(self, query: Floats, radius: float) -> Ids:
        return np.asarray(self._tree.query_radius(query[None], radius)[0], np.int64)

    def _in_box(self, low: Floats, high: Floats) -> Ids:
        middle = (low + high) / 2
        corner = np.maximum(middle - low, high - middle)
        return self._in_ball(middle, float(np.linalg.norm(corner)) * (1 + ROUNDING))
