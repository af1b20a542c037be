"""Few dimensions that keep distances: principal components, and landmark scaling."""

from collections.abc import Callable

import numpy as np

from lookalike.arrays import Array, Floats

DIMENSIONS = 32
NEGLIGIBLE = 1e-6  # of the greatest variance; below it is only rounding

Projection = Callable[[Floats], Floats]


def principal(sample: Floats) -> Projection:
    """From (n, d) rows to their components along the sample's main axes, the greatest first."""
    mean = sample.mean(axis=0, dtype=np.float64)
    centred = sample - mean
    axes = (centred.T @ _whitened(centred @ centred.T)).astype(np.float32)
    origin = (mean @ axes).astype(np.float32)
    return lambda rows: np.asarray(rows @ axes - origin, np.float32)


def scaling(among: Floats) -> Projection:
    """From (n, k) distances to k landmarks, which lie `among` each other, to points.

    This is landmark multidimensional scaling, by de Silva and Tenenbaum.
    """
    squares = np.square((among + among.T) / 2, dtype=np.float64)
    means = squares.mean(axis=0)
    axes = _whitened((means + means[:, None] - means.mean() - squares) / 2)
    return lambda distances: np.asarray((means - np.square(distances)) @ axes / 2, np.float32)


def _whitened(products: Array) -> Array:
    """The leading eigenvectors over the roots of their values, with zeros for any lacking."""
    values, vectors = np.linalg.eigh(products)
    kept = np.flatnonzero(values > NEGLIGIBLE * values[-1] + 1e-20)[::-1][:DIMENSIONS]
    return np.pad(vectors[:, kept] / np.sqrt(values[kept]), ((0, 0), (0, DIMENSIONS - len(kept))))
