"""Tentative correspondences between two sets of descriptors."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

RATIO = 0.9
SAME = 0.95  # cosine at which a match stands even if it has twins, as in a sheet of stamps


def distinctive_pairs(
    first: NDArray[np.float32], second: NDArray[np.float32]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Rows of two (n, d) sets of unit vectors that match one to one, the surest first.

    A row's nearest must pass Lowe's ratio test. Of rows that share a nearest, the closest wins.
    """
    if not len(first) or len(second) < 2:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    nearest, best, runner_up = _two_best(first @ second.T)
    ratios = np.sqrt(np.maximum(1 - best, 0) / np.maximum(1 - runner_up, 1e-6))
    rows = np.flatnonzero((ratios < RATIO) | (best > SAME))
    rows = rows[np.argsort(-best[rows], kind="stable")]
    rows = rows[np.unique(nearest[rows], return_index=True)[1]]
    rows = rows[np.argsort(ratios[rows], kind="stable")]
    return rows, nearest[rows]


@njit(cache=True, nogil=True)
def _two_best(cosines: NDArray[np.float32]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    nearest = np.zeros(len(cosines), np.int64)
    best, runner_up = np.empty(len(cosines), np.float32), np.empty(len(cosines), np.float32)
    for row in range(len(cosines)):
        one = two = np.float32(-2)
        for column in range(cosines.shape[1]):
            cosine = cosines[row, column]
            if cosine > two:
                if cosine > one:
                    nearest[row], one, two = column, cosine, one
                else:
                    two = cosine
        best[row], runner_up[row] = one, two
    return nearest, best, runner_up
