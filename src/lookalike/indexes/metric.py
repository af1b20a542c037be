"""Search by any distance, with a scan of all rows."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

import numpy as np

from lookalike.arrays import Array, Floats, Ids
from lookalike.matching import distances

SHORTLIST = 100  # rows that a costly distance re-ranks
PRIOR_ROWS = 5  # of average spread, added to the library's own in each dimension


@runtime_checkable
class Spatial(Protocol):
    def points(self, values: Floats) -> Floats | None:
        """(k, e) points whose Euclidean distances are this metric's, or follow it closely."""


def points(metric: object, values: Floats) -> Floats | None:
    """A metric's own points for (k, d) values, if it has any."""
    return metric.points(values) if isinstance(metric, Spatial) else None


class Scan:
    """A distance fitted to the (n, d) rows of a library.

    `standardise` weights each dimension by the inverse of its spread. `ground` has the (d, d)
    distances between bins for "quadratic" and "emd"; without it they lie on a line.
    """

    def __init__(
        self,
        rows: Floats,
        distance: str,
        *,
        standardise: bool = False,
        p: float = 2,
        ground: Array | None = None,
    ) -> None:
        distances.check(distance, distances.NAMES)
        self._originals = rows = np.asarray(rows, np.float32)
        self._distance, self._parameters = distance, {"p": p} if distance == "minkowski" else {}
        self._ground = ground if distance == "emd" else None
        self._centre: Array | None = None
        self._spread: Array | None = None
        self._axes: Array | None = None
        if standardise and distance not in distances.ACROSS_BINS:
            self._spread = spread(rows)
            if distance in distances.FOR_VECTORS:  # the others need values that aren't negative
                self._centre = rows.mean(axis=0)
        if distance == "mahalanobis":
            covariance = distances.shrunk_covariance(self._placed(rows))
            self._distance, self._axes = "l2", distances.whitening(covariance)
        elif distance in distances.ACROSS_BINS and ground is not None:
            self._distance, self._axes = "l2", distances.factor(distances.bin_similarity(ground))
        self._rows = self._placed(rows)

    def distances(self, value: Floats) -> Floats:
        query = np.asarray(value, np.float32)[None]
        cheap: Floats = self._between(self._placed(query), self._rows)[0]
        if self._ground is None:
            return cheap
        return rerank(
            cheap, lambda rows: distances.emd(query, self._originals[rows], self._ground)[0]
        )

    def among(self, rows: Ids) -> Floats:
        return self._between(self._rows[rows], self._rows[rows])

    def points(self, values: Floats) -> Floats | None:
        placed = self._placed(values)
        if self._distance in ("l2", "l1", "minkowski"):
            return placed
        if self._distance in ("hellinger", "chi2"):  # which bound each other
            totals = placed.sum(axis=1, keepdims=True) + distances.TINY
            return np.asarray(np.sqrt(placed / totals))
        return None

    def _between(self, queries: Floats, rows: Floats) -> Floats:
        return distances.pairwise(self._distance, queries, rows, **self._parameters)

    def _placed(self, rows: Array) -> Floats:
        rows = rows if self._centre is None else rows - self._centre
        rows = rows if self._spread is None else rows / self._spread
        return np.asarray(rows if self._axes is None else rows @ self._axes, np.float32)


def roots(values: Floats) -> Floats:
    """Signed square roots. Those of a histogram vary as much where it is low as where high."""
    return np.asarray(np.copysign(np.sqrt(np.abs(values), dtype=np.float32), values))


def spread(rows: Floats) -> Floats:
    """(d,) standard deviations, drawn towards a typical one so that none is 0."""
    variances = rows.var(axis=0, dtype=np.float64)
    varied = variances[variances > 0]
    typical = np.median(varied) if len(varied) else 1.0
    shrunk = (len(rows) * variances + PRIOR_ROWS * typical) / (len(rows) + PRIOR_ROWS)
    return np.asarray(np.sqrt(shrunk), np.float32)


def rerank(cheap: Floats, costly: Callable[[Ids], Array], count: int = SHORTLIST) -> Floats:
    """(n,) distances: costly ones for the nearest rows, then the cheap ones scaled to follow."""
    order = np.argsort(cheap, kind="stable")
    near, far = order[:count], order[count:]
    result = np.empty(len(cheap), np.float32)
    result[near] = costly(near)
    if len(far):
        last, edge = result[near].max(), cheap[near[-1]]
        scale = result[near].mean() / cheap[near].mean() if last > 0 and edge > 0 else 1
        result[far] = np.nextafter(last, np.inf) + scale * (cheap[far] - edge)
    return result
