"""Pictures' colours in 100 bytes each, for a first pass by palette or by painted sketch."""

from collections.abc import Callable
from functools import cache

import numpy as np

from lookalike.arrays import Array, Floats, Ids
from lookalike.features._color_metric import COLORS, split
from lookalike.indexes.layout import packed, unpacked
from lookalike.matching import colors

LEVELS = 40  # along each axis of a lattice of colours, so that its points fit in 16 bits
LOWEST = np.array([0, -48, -48], np.float32)  # of `colors.loosened`
STEPS = np.array([60, 96, 96], np.float32) / (LEVELS - 1)
BYTE = 255


class ColorCodes:
    """Dominant colours as points of a lattice, and layouts in 256 colours chosen for these rows."""

    @staticmethod
    def encode(rows: Array) -> Array:
        _, dominant, layouts = split(rows)
        cells = _nearest_points(layouts)
        chosen, nearest = _spread_over(np.flatnonzero(np.bincount(cells.ravel())))
        return packed(
            _lattice()[chosen],
            np.ascontiguousarray(nearest[cells.T]),
            _nearest_points(dominant[..., :3]).astype(np.uint16).ravel(),
            np.rint(BYTE * dominant[..., 3].astype(np.float32)).astype(np.uint8).ravel(),
        )

    def __init__(self, encoded: Array) -> None:
        self._chosen, self._layouts, self._points, self._shares = unpacked(encoded)
        self._count = self._layouts.shape[1]

    @staticmethod
    def by_palette(wanted: Floats, shares: Floats) -> Callable[["ColorCodes"], Floats]:
        """A function that estimates `colors.palette_scores`."""
        from scipy.sparse import csr_array

        counted = colors.counted_as(_lattice(), wanted, shares) / BYTE

        def scores(codes: ColorCodes) -> Floats:
            starts = np.arange(0, len(codes._points) + 1, COLORS, dtype=np.int32)
            entries = codes._shares.astype(np.float32), codes._points.astype(np.int32), starts
            amounts = csr_array(entries, (codes._count, LEVELS**3))
            return colors.palette_fit(np.array([amounts @ each for each in counted]), shares)

        return scores

    def layout_distances(self, painted: Floats, covered: Floats) -> Floats:
        """Estimates of `colors.layout_distances`."""
        import cv2

        gaps = np.linalg.norm(colors.loosened(painted)[:, None] - self._chosen, axis=2)
        costs = covered[:, None] * gaps
        unit = max(costs.max() / BYTE, 1e-6)
        tables, total = np.rint(costs / unit).astype(np.uint8), np.zeros(self._count, np.uint16)
        for cell in np.flatnonzero(covered):
            total += cv2.LUT(self._layouts[cell, None], tables[cell])[0]
        return np.asarray(total * np.float32(unit / covered.sum()))


@cache
def _lattice() -> Floats:
    return np.asarray(np.indices([LEVELS] * 3, np.float32).reshape(3, -1).T * STEPS + LOWEST)


def _nearest_points(oklab: Array) -> Ids:
    levels = np.rint((colors.loosened(oklab.astype(np.float32)) - LOWEST) / STEPS)
    places = np.array([LEVELS**2, LEVELS, 1], np.float32)
    return np.asarray(np.clip(levels, 0, LEVELS - 1) @ places, np.int64)


def _spread_over(points: Ids) -> tuple[Ids, Array]:
    """256 of some points, each the furthest from those before, and which is nearest to each."""
    held, gaps = _lattice()[points], np.full(len(points), np.inf)
    chosen, nearest = np.empty(BYTE + 1, np.int64), np.zeros(LEVELS**3, np.uint8)
    for number in range(len(chosen)):
        furthest = gaps.argmax()
        own = np.linalg.norm(held - held[furthest], axis=1)
        chosen[number], nearest[points[own < gaps]] = points[furthest], number
        gaps = np.minimum(gaps, own)
    return chosen, nearest
