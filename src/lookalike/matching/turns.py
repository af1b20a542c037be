"""Comparing two models' views when it is not known which of their axes correspond."""

import functools
import itertools

import numpy as np
from numpy.typing import NDArray

from lookalike.descriptors.solid_directions import DIRECTIONS
from lookalike.matching.distances import pairwise


def turned_distances(
    views: NDArray[np.float32], others: NDArray[np.float32]
) -> NDArray[np.float32]:
    """(n,) mean L1 distances from (13, d) views to (n, 13, d), each in its best order."""
    count, length = views.shape
    gaps = pairwise("l1", views, others.reshape(-1, length)).reshape(count, -1, count)
    return np.asarray(gaps[np.arange(count), :, _orders()].mean(axis=1).min(axis=0))


@functools.cache
def _orders() -> NDArray[np.int64]:
    """(24, 13): the order of the views under each way of naming the axes and their signs."""
    units = DIRECTIONS / np.linalg.norm(DIRECTIONS, axis=1, keepdims=True)
    return np.array(
        [
            np.abs(units[:, order] * (1, *signs) @ units.T).argmax(axis=1)
            for order in itertools.permutations(range(3))
            for signs in itertools.product((1, -1), repeat=2)
        ]
    )
