"""Distances between rows of numbers: (q, d) queries and (n, d) rows give (q, n).

Those for histograms take values that are not negative, and that need not sum to 1.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Array
from lookalike.errors import UsageError

FOR_VECTORS = ("l1", "l2", "minkowski", "angle", "correlation", "mahalanobis")
FOR_HISTOGRAMS = (*FOR_VECTORS, "chi2", "hellinger", "intersection", "kl")
ACROSS_BINS = ("quadratic", "emd")  # for histograms that have a ground distance between bins

BLOCK = 1 << 16  # values compared at once, so that temporaries stay in the cache
TINY = 1e-20
SMOOTHING = 1e-3  # share of a histogram's mass that Kullback-Leibler spreads over all bins


def pairwise(name: str, queries: Array, rows: Array, **parameters: Any) -> NDArray[np.float32]:
    """The named distance. The parameters are those of its function in this module."""
    check(name, NAMES)
    queries, rows = np.asarray(queries, np.float32), np.asarray(rows, np.float32)
    return np.asarray(_FUNCTIONS[name](queries, rows, **parameters), np.float32)


def check(name: str, allowed: Sequence[str]) -> None:
    if name not in allowed:
        cause = "makes no sense for this descriptor" if name in NAMES else "doesn't exist"
        raise UsageError(f"The distance {name!r} {cause}. Use one of {', '.join(allowed)}.")


def minkowski(queries: Array, rows: Array, p: float = 2, weights: Array | None = None) -> Array:
    """(sum of w |x - y|^p)^(1/p), for any p above 0. Infinity gives Chebyshev's distance."""
    if not p > 0:
        raise UsageError(f"Minkowski's p must be above 0, not {p}.")
    if weights is not None:
        scales = np.where(weights > 0, weights ** (1 / p), 0).astype(np.float32)
        queries, rows = queries * scales, rows * scales
    if p == 1:
        return _scan(queries, rows, lambda x, ys: _sums(np.abs(ys - x)))
    if p == 2:
        return _euclidean(queries, rows)

    def norms(x: Array, ys: Array) -> Array:
        gaps = np.abs(ys - x, dtype=np.float64)
        largest = gaps.max(axis=1, keepdims=True)  # taken out, so that no power overflows
        return np.asarray(largest[:, 0] * _sums((gaps / (largest + TINY)) ** p) ** (1 / p))

    return np.asarray(np.minimum(_scan(queries, rows, norms), 1 / TINY))


def l1(queries: Array, rows: Array, weights: Array | None = None) -> Array:
    return minkowski(queries, rows, 1, weights)


def l2(queries: Array, rows: Array, weights: Array | None = None) -> Array:
    return minkowski(queries, rows, 2, weights)


def angle(queries: Array, rows: Array) -> Array:
    """The angle in radians, from the chord, as the arc cosine is inexact at small angles."""
    chords = _euclidean(_unit(queries), _unit(rows))
    return np.asarray(2 * np.arcsin(np.minimum(chords / 2, 1)))


def correlation(queries: Array, rows: Array) -> Array:
    """1 less Pearson's coefficient, from 0 to 2."""
    queries, rows = (_unit(x - x.mean(axis=1, keepdims=True)) for x in (queries, rows))
    return np.asarray(_euclidean(queries, rows) ** 2 / 2)


def chi2(queries: Array, rows: Array, symmetric: bool = True) -> Array:
    """Sum of (x - y)^2 / (x + y), or else of (x - y)^2 / y. A bin that divides by 0 adds 0."""
    if symmetric:
        return _scan(queries, rows, lambda x, ys: _sums((ys - x) ** 2 / (ys + (x + TINY))))
    return _scan(queries, rows, lambda x, ys: _sums((ys > 0) * (ys - x) ** 2 / (ys + TINY)))


def hellinger(queries: Array, rows: Array) -> Array:
    """sqrt(1 - sum of sqrt(x y)), from 0 to 1, once each histogram sums to 1."""
    return _euclidean(np.sqrt(_shares(queries) / 2), np.sqrt(_shares(rows) / 2))


def intersection(queries: Array, rows: Array) -> Array:
    """The share of the query's mass that a row lacks (Swain and Ballard, 1991)."""
    return _scan(queries, rows, lambda x, ys: _sums(np.maximum(x - ys, 0)) / (x.sum() + TINY))


def kl(queries: Array, rows: Array, smoothing: float = SMOOTHING) -> Array:
    """Kullback-Leibler divergence KL(query || row) in nats, smoothed so that no bin is empty."""
    floor = smoothing / rows.shape[1] + TINY
    queries, rows = ((1 - smoothing) * _shares(x) + floor for x in (queries, rows))
    entropies = -_sums(queries * np.log(queries))
    return np.asarray(np.maximum(-queries @ np.log(rows).T - entropies[:, None], 0))


def mahalanobis(queries: Array, rows: Array, covariance: Array | None = None) -> Array:
    """sqrt((x - y)' C^-1 (x - y)). Unless it is given, C is estimated from the rows."""
    axes = whitening(shrunk_covariance(rows) if covariance is None else covariance)
    return _euclidean(queries @ axes, rows @ axes)


def quadratic(queries: Array, rows: Array, similarity: Array | None = None) -> Array:
    """sqrt((x - y)' A (x - y)) for a (d, d) similarity of bins (Hafner and others, 1995)."""
    axes = factor(bin_similarity(_line(rows)) if similarity is None else similarity)
    return _euclidean(queries @ axes, rows @ axes)


def emd(queries: Array, rows: Array, ground: Array | None = None) -> Array:
    """Earth mover's distance (Rubner and others, 2000), once each histogram sums to 1.

    `ground` is a (d, d) metric between bins. Without it they lie 1 apart on a line.
    """
    queries, rows = _shares(queries), _shares(rows)
    if ground is None:
        return l1(queries.cumsum(axis=1), rows.cumsum(axis=1))
    # Under a metric, the mass that two histograms have in common stays where it is.
    costs = [[transport(x - y, y - x, ground) for y in rows] for x in queries]
    return np.reshape(costs, (len(queries), len(rows)))


def transport(supply: Array, demand: Array, costs: Array) -> float:
    """The least work to move (a,) masses to (b,) places at (a, b) costs. Negative is as 0."""
    import cv2

    sources, sinks = supply > 0, demand > 0
    if not (sources.any() and sinks.any()):
        return 0.0
    first, second = (
        _shares(x[None]).T.astype(np.float32) for x in (supply[sources], demand[sinks])
    )
    costs = np.ascontiguousarray(costs[np.ix_(sources, sinks)], np.float32)
    if not costs.any():
        return 0.0
    return float(cv2.EMD(first, second, cv2.DIST_USER, costs)[0] * supply[sources].sum())


def bin_similarity(ground: Array) -> Array:
    """Hafner's similarity of bins, 1 - d / max d, from their (d, d) ground distances."""
    return np.asarray(1 - ground / (ground.max() + TINY))


def factor(similarity: Array) -> Array:
    """(d, d) axes along which this quadratic form is the Euclidean distance."""
    values, vectors = np.linalg.eigh(similarity)
    return np.asarray(vectors * np.sqrt(np.maximum(values, 0)), np.float32)


def whitening(covariance: Array) -> Array:
    """(d, d) axes along which Mahalanobis's distance is the Euclidean one."""
    values, vectors = np.linalg.eigh(covariance)
    return np.asarray(vectors / np.sqrt(np.maximum(values, TINY)), np.float32)


def shrunk_covariance(rows: Array) -> Array:
    """(d, d), as if d more rows had varied alike in all directions, so that it has an inverse."""
    count, size = rows.shape
    centred = rows - rows.mean(axis=0, dtype=np.float64)
    scatter = centred.T @ centred
    variance = np.trace(scatter) / (count * size) or 1.0
    return np.asarray((scatter + size * variance * np.eye(size)) / (count + size))


def _euclidean(queries: Array, rows: Array) -> Array:
    if len(queries) == 1:
        return _scan(queries, rows, lambda x, ys: np.sqrt(_squares(ys - x)))
    # One product is far quicker for many queries, but cancels too much in single precision.
    queries, rows = queries.astype(np.float64), rows.astype(np.float64)
    squares = _squares(queries)[:, None] + _squares(rows) - 2 * queries @ rows.T
    return np.asarray(np.sqrt(np.maximum(squares, 0)))


def _scan(queries: Array, rows: Array, distances: Callable[[Array, Array], Array]) -> Array:
    result, step = np.empty((len(queries), len(rows))), max(1, BLOCK // rows.shape[1])
    for start in range(0, len(rows), step):
        for number, query in enumerate(queries):
            result[number, start : start + step] = distances(query, rows[start : start + step])
    return result


def _sums(rows: Array) -> Array:
    return np.asarray(np.einsum("ij->i", rows))


def _squares(rows: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def _unit(rows: Array) -> Array:
    return np.asarray(rows / np.sqrt(_squares(rows) + TINY)[:, None])


def _shares(rows: Array) -> Array:
    return np.asarray(rows / (_sums(rows) + TINY)[:, None])


def _line(rows: Array) -> Array:
    places = np.arange(rows.shape[1])
    return np.asarray(np.abs(places[:, None] - places))


_FUNCTIONS: dict[str, Callable[..., Array]] = {
    "l1": l1,
    "l2": l2,
    "minkowski": minkowski,
    "angle": angle,
    "correlation": correlation,
    "chi2": chi2,
    "hellinger": hellinger,
    "intersection": intersection,
    "kl": kl,
    "mahalanobis": mahalanobis,
    "quadratic": quadratic,
    "emd": emd,
}
NAMES = tuple(_FUNCTIONS)
