"""A first pass over rows that vary in few ways, by their principal components, a byte each."""

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.indexes.layout import packed, unpacked

COMPONENTS = 64
TRAINING_ROWS = 1024
BLOCK = 2048  # rows, so that they stay in the cache once they are floats


class Components:
    @staticmethod
    def encode(rows: Array) -> Array:
        sample = rows[:: len(rows) // TRAINING_ROWS + 1].astype(np.float32)
        mean = sample.mean(axis=0)
        axes = np.linalg.svd(sample - mean, full_matrices=False)[2][:COMPONENTS]
        points = np.vstack([(block - mean) @ axes.T for block in _blocks(rows)])
        units = np.abs(points).max(axis=0) / 127 + 1e-12
        return packed(mean, axes * units[:, None], np.rint(points / units).astype(np.int8))

    def __init__(self, encoded: Array) -> None:
        self._mean, self._axes, self._points = unpacked(encoded)

    def products(self, queries: Floats) -> Floats:
        """(k, d) queries -> (k, n) estimates."""
        turned = queries @ self._axes.T
        found = np.hstack([turned @ block.astype(np.float32).T for block in _blocks(self._points)])
        return np.asarray(found + (queries @ self._mean)[:, None])


def _blocks(rows: Array) -> list[Array]:
    return np.split(rows, range(BLOCK, len(rows), BLOCK))
