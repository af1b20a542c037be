"""Keeping only the points that last, as in Video Google (Sivic and Zisserman, 2003)."""

from collections.abc import Sequence

import numpy as np

from lookalike.descriptors.sift import UNIT, Points

LEAST_COSINE = 0.9


def stable(points: Points, neighbours: Sequence[Points], reach: float) -> Points:
    """The points that are found again within `reach` pixels in every neighbouring frame.

    Each descriptor becomes the mean along its track.
    """
    ours = points.descriptors.astype(np.float32)
    total, lasts = ours.copy(), np.ones(len(points), bool)
    for other in neighbours:
        if not len(other):
            return points[:0]
        cosines = ours @ other.descriptors.T.astype(np.float32) / UNIT**2
        apart = np.abs(points.frames[:, None, :2] - other.frames[:, :2]).max(axis=2)
        cosines[apart > reach] = 0
        lasts &= cosines.max(axis=1) >= LEAST_COSINE
        total += other.descriptors[cosines.argmax(axis=1)]
    means = total * UNIT / np.maximum(np.linalg.norm(total, axis=1, keepdims=True), 1)
    return Points(points.frames, np.rint(means).clip(0, 255).astype(np.uint8))[lasts]
