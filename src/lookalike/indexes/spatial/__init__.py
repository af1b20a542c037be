"""Euclidean search structures that are built in memory, chosen by name."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lookalike.arrays import Floats
from lookalike.errors import UsageError
from lookalike.indexes.spatial.base import Index
from lookalike.indexes.spatial.boxes import Grid, Quadtree, RTree
from lookalike.indexes.spatial.coded import Lsh, Quantised
from lookalike.indexes.spatial.hilbert import Hilbert
from lookalike.indexes.spatial.reduced import Csvd, Reduced
from lookalike.indexes.spatial.trees import BallTree, KdTree

__all__ = ["NAMES", "Index", "automatic", "build", "check"]


class _Kind(NamedTuple):
    make: Callable[[Floats], Index]
    dimensions: float = math.inf  # with more, it filters on this many principal axes
    least_rows: int = 1  # fewer are scanned

    def build(self, rows: Floats) -> Index:
        if len(rows) < self.least_rows:
            return Index(rows)
        if rows.shape[1] > self.dimensions:
            return Reduced(rows, int(self.dimensions), self.make, exact=True)
        return self.make(rows)


_KINDS = {
    "scan": _Kind(Index),
    "grid": _Kind(Grid, dimensions=4),
    "quadtree": _Kind(Quadtree, dimensions=2),
    "kdtree": _Kind(KdTree),
    "rtree": _Kind(RTree, dimensions=5),
    "balltree": _Kind(BallTree),
    "hilbert": _Kind(Hilbert, dimensions=16),
    "lsh": _Kind(Lsh),
    "csvd": _Kind(Csvd),
    "quantised": _Kind(Quantised, least_rows=640),
}
NAMES = tuple(_KINDS)


def build(name: str, rows: ArrayLike) -> Index:
    """The named index over (n, d) rows, in single precision. They must not change afterwards."""
    dimensions, kind = _parse(name)
    points = np.asarray(rows, np.float32, order="C")
    if points.ndim != 2 or not points.shape[1] or not np.isfinite(points).all():
        raise UsageError("An index needs a table of finite numbers, with a row for each point.")
    if dimensions < points.shape[1] and len(points):
        return Reduced(points, int(dimensions), kind.build, exact=False)
    return kind.build(points)


def check(name: str) -> None:
    _parse(name)


def automatic(rows: int, dimensions: int, count: int = 20) -> str:
    """The quickest way to the `count` nearest that keeps recall, by `benchmarks/indexes.py`."""
    if dimensions <= 8:
        return "kdtree" if rows >= max(30_000, 100 * count * 2 ** (dimensions / 2)) else "scan"
    return "csvd" if rows * dimensions >= 2_500_000 and rows >= 1000 * count else "scan"


def _parse(name: str) -> tuple[float, _Kind]:
    match = re.fullmatch(r"(?:pca([1-9][0-9]{0,4})\+)?(\w+)", name)
    if not match or match[2] not in _KINDS:
        raise UsageError(
            f"There is no index {name!r}. Use one of {', '.join(NAMES)}, "
            "or put PCA in front of one, as in pca8+kdtree."
        )
    return float(match[1] or math.inf), _KINDS[match[2]]
