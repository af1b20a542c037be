"""A silhouette's contour as evenly spaced points, and how the shape looks from each of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats
from lookalike.descriptors.shape_regions import art
from lookalike.descriptors.silhouette import Mask, boundary

Curve = NDArray[np.complexfloating[Any, Any]]  # (..., points) of x + iy, with y downwards

POINTS = 96
AHEAD = np.array([2, 6, 10, 14, 20, 28, 36, 44])  # the points whose heights are seen, each way
SPANS = np.array([2, 4, 6, 9, 13, 18, 25, 34])  # half the points that each chord spans
HARMONICS = 8
BLOCK = 16  # curves viewed at once, so that temporaries stay in the cache
ROUNDING = 0.5  # of a contour's elongation is undone, as a slanted view changes that most


def summary_and_points(mask: Mask) -> Floats:
    """(355,): 163 numbers to compare by L1, then the x and y of each of `POINTS`.

    The summary is the region's ART, and the low harmonics of the contour's `arches`, whose
    magnitudes depend on neither the start nor the direction.
    """
    curve = _rounder(outline(mask, POINTS))
    harmonics = np.abs(np.fft.rfft(arches(curve), axis=0)[:HARMONICS]) / POINTS
    parts = np.sqrt(harmonics).ravel(), art(mask), curve.view(np.float64)
    return np.concatenate(parts, dtype=np.float32)


def split(values: Floats) -> tuple[Floats, Curve]:
    """The summaries and the curves in (..., 355) values."""
    points = np.ascontiguousarray(values[..., -2 * POINTS :], np.float32)
    return values[..., : -2 * POINTS], points.view(np.complex64)


def outline(mask: Mask, points: int) -> Curve:
    """(points,) round the largest part, with a mean of 0 and a mean square radius of 1."""
    curve = boundary(mask) @ np.array([1, 1j])
    if len(curve) < 4:  # too small to have a shape
        curve = np.array([0, 1j, 1 + 1j, 1])
    for _ in range(2):  # the steps of pixels would make slanting sides too long
        curve = (np.roll(curve, 1) + 2 * curve + np.roll(curve, -1)) / 4
    return _resampled(curve, points)


def views(curves: Curve) -> Floats:
    """(..., POINTS, 32): the heights and the arches at each point, to compare by L1."""
    flat = curves.reshape(-1, POINTS)
    seen = np.empty((len(flat), POINTS, 2 * (len(AHEAD) + len(SPANS))), np.float32)
    for start in range(0, len(flat), BLOCK):
        block = slice(start, start + BLOCK)
        np.concatenate([heights(flat[block]), arches(flat[block])], axis=-1, out=seen[block])
    return seen.reshape(*curves.shape, -1)


def both_ways(seen: Floats) -> Floats:
    """(2, ...): `views` of curves, and those of their mirror images."""
    ahead, behind, rest = np.split(seen[..., ::-1, :], [len(AHEAD), 2 * len(AHEAD)], axis=-1)
    return np.stack([seen, np.concatenate([behind, ahead, rest], axis=-1)])


def heights(curves: Curve) -> Floats:
    """(..., POINTS, 16) heights of other parts over each tangent (Wang and others, 2012).

    Each is a share of its greatest, and near parts weigh more, though less so than in the paper.
    """
    offsets = np.concatenate([AHEAD, -AHEAD])
    after, before = np.roll(curves, -1, axis=-1), np.roll(curves, 1, axis=-1)
    smooth = (before + curves + after) / 3
    tangents = (after - before) / (np.abs(after - before) + 1e-6)
    rises = ((_onward(smooth, offsets) - curves[..., None, :]) * tangents.conj()[..., None, :]).imag
    weights = (0.5 / np.sqrt(np.abs(offsets[:, None]))).astype(np.float32)
    scaled = rises * (weights / (np.abs(rises).max(axis=-1, keepdims=True) + 1e-3))
    return np.asarray(scaled.swapaxes(-1, -2), np.float32)


def arches(curves: Curve) -> Floats:
    """(..., POINTS, 16): at each of `SPANS`, a point's height over its chord, and the chord.

    These are the two factors of the triangle areas of Alajlan and others (2007). Each is relative
    to its average round the curve.
    """
    before, after = _onward(curves, -SPANS), _onward(curves, SPANS)
    chords = np.abs(after - before) + 1e-6
    bulges = curves[..., None, :] - 0.5 * (before + after)
    sizes = np.sqrt(np.mean(np.abs(bulges) ** 2, axis=-1, keepdims=True)) + 0.01
    rises = (bulges * (after - before).conj()).imag / (chords * sizes)
    lengths = chords / chords.mean(axis=-1, keepdims=True)
    return np.concatenate([rises / 14, lengths / 7], axis=-2, dtype=np.float32).swapaxes(-1, -2)


def _onward(curves: Curve, offsets: NDArray[np.int64]) -> Curve:
    """(..., offsets, POINTS): the points so many places further on."""
    return curves.take((np.arange(POINTS) + offsets[:, None]) % POINTS, axis=-1)


def _rounder(curve: Curve) -> Curve:
    axis = np.mean(curve**2)  # at twice the angle of the major axis
    ratio = ((1 + abs(axis)) / (1.001 - abs(axis))) ** (ROUNDING / 2)
    squeeze = (ratio - 1) / (ratio + 1) * np.exp(1j * np.angle(axis))
    return _resampled(curve - squeeze * curve.conj(), len(curve))


def _resampled(curve: Curve, points: int) -> Curve:
    closed = np.append(curve, curve[0])
    along = np.append(0, np.abs(np.diff(closed)).cumsum())
    even = np.interp(np.arange(points) * along[-1] / points, along, closed)
    even -= even.mean()
    return np.asarray(even / np.sqrt(np.mean(np.abs(even) ** 2) + 1e-12))
