"""Curvature scale space (Mokhtarian, Abbasi and Kittler, 1996): MPEG-7's contour descriptor."""

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Doubles
from lookalike.descriptors.contour import Curve, outline
from lookalike.descriptors.silhouette import Mask

POINTS = 256
SCALES = np.arange(3, 64, 0.5)  # of the Gaussian, in points; none outlasts a quarter of the way
PEAKS = 10
PROMINENT = 0.15  # of the highest peak
GLOBALS = 4
CSS_BITS = (6,) * GLOBALS + (7,) + (3,) * (PEAKS - 1) + (6,) * (PEAKS - 1)


def curvature_scale_space(mask: Mask) -> Doubles:
    """(24,) from 0 to 1: four global measures, then the heights and the places of ten peaks.

    The measures are the circularity and eccentricity of the contour, and of it smoothed until it
    is convex. A peak is where a concavity vanishes: its height is the smoothing that this takes,
    in quarters of the perimeter, and its place is the share of the perimeter from the highest.
    They are in falling order, with zeros for those missing. Gaussians stand in for the standard's
    passes of (1, 2, 1) / 4, which tend to them.
    """
    curve = outline(mask, POINTS)
    rates = 2 * np.pi * np.fft.fftfreq(POINTS)
    spectra = np.fft.fft(curve) * np.exp(-0.5 * np.outer(SCALES, rates) ** 2)
    velocity, acceleration = np.fft.ifft(1j * rates * spectra), np.fft.ifft(-(rates**2) * spectra)
    # Straight sides have no curvature but the noise of their pixels.
    concave = (velocity.conj() * acceleration).imag > 0.002 * np.abs(velocity) ** 2
    levels, places = _summits(concave)
    kept = np.flatnonzero(SCALES[levels] >= PROMINENT * SCALES[levels.max(initial=0)])[:PEAKS]
    peaks = np.zeros((2, PEAKS))
    peaks[0, : len(kept)] = SCALES[levels[kept]] / (POINTS / 4)
    peaks[1, : len(kept)] = (places[kept] - places[:1]) / POINTS % 1
    convex = np.fft.ifft(spectra[levels.max(initial=0)])
    return np.concatenate([_measures(curve), _measures(convex), peaks.ravel()])


def quantise_css(values: Doubles) -> NDArray[np.int64]:
    """(23,) levels of `CSS_BITS`: 112 bits in all. Each height is a share of the one before.

    The fields are as wide as MPEG-7's, but a fixed number of peaks needs no count.
    """
    measures, heights, places = np.split(values, [GLOBALS, GLOBALS + PEAKS])
    levels = [round(127 * heights[0])]
    before = levels[0] / 127
    for height in heights[1:]:
        levels.append(round(7 * min(height / before, 1)) if before else 0)
        before *= levels[-1] / 7
    return np.rint([*63 * measures, *levels, *np.rint(64 * places[1:]) % 64]).astype(np.int64)


def restore_css(levels: NDArray[np.int64]) -> Doubles:
    """The (n, 24) values that (n, 23) levels stand for."""
    measures, first, ratios, places = np.split(levels, np.cumsum([GLOBALS, 1, PEAKS - 1]), axis=1)
    heights = np.hstack([first / 127, ratios / 7]).cumprod(axis=1)
    return np.hstack([measures / 63, heights, np.zeros_like(first), places / 64])


def _summits(concave: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The level and the middle of each concave arc that the next level lacks, highest first."""
    above = np.vstack([concave[1:], np.zeros(POINTS, bool)])
    above |= np.roll(above, 1, axis=1) | np.roll(above, -1, axis=1)
    levels, starts = np.nonzero(concave & ~np.roll(concave, 1, axis=1))
    onward = levels[:, None], (starts[:, None] + np.arange(POINTS)) % POINTS
    arcs = np.logical_and.accumulate(concave[onward], axis=1)
    last = ~(arcs & above[onward]).any(axis=1)
    return levels[last][::-1], (starts + arcs.sum(axis=1) // 2)[last][::-1]


def _measures(curve: Curve) -> Doubles:
    """Circularity and eccentricity: 1 and 0 for a circle, 0 and 1 for a line."""
    following = np.roll(curve, -1)
    area, perimeter = abs((curve.conj() * following).imag.sum()) / 2, abs(following - curve).sum()
    elongation = abs(np.mean(curve**2)) / (np.mean(abs(curve) ** 2) + 1e-12)
    return np.array([4 * np.pi * area / (perimeter**2 + 1e-12), elongation]).clip(0, 1)
