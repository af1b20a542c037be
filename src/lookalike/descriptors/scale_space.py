"""A picture at every scale of blur, and the extrema of the differences between scales.

This is sections 3 and 4 of Lowe (2004), with OpenCV's constants.
"""

import math

import cv2
import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.compiling import compiled

LAYERS = 3  # in an octave; three more are blurred, so that each difference has two neighbours
SIGMA = 1.6  # of an octave's first layer, in its own pixels
BORDER = 5  # pixels of an octave in which no extremum is sought
CONTRAST = 0.006 * 255 / LAYERS  # grey levels; low, so that dim pictures have many points too
MOST_ELONGATED = 10  # ratio of curvatures, from which an extremum lies on an edge
MOST_MOVES = 5

# The pixel and layer that are nearest, then what was interpolated, all in its octave's pixels.
EXTREMUM = np.dtype(
    [(name, "i4") for name in ("octave", "layer", "row", "column")]
    + [(name, "f4") for name in ("x", "y", "sigma", "contrast")]
)


def octaves(grey: Array) -> list[Floats]:
    """(LAYERS + 3, height, width) ever more blurred copies, from double size down by halves."""
    sigmas = SIGMA * np.exp2(np.arange(LAYERS + 3) / LAYERS)
    steps = np.sqrt(np.diff(sigmas**2))
    first = cv2.resize(grey.astype(np.float32), None, fx=2, fy=2)
    found: list[Floats] = []
    while min(first.shape) > 2 * BORDER:
        height, width = first.shape
        layers = np.empty((len(sigmas), height, width), np.float32)
        if found:
            layers[0] = first
        else:  # A camera is taken to blur by half a pixel, which is one at double size.
            cv2.GaussianBlur(first, (0, 0), math.sqrt(SIGMA**2 - 1), layers[0])
        for below, above, step in zip(layers, layers[1:], steps, strict=False):
            cv2.GaussianBlur(below, (0, 0), step, above)
        found.append(layers)
        half = width // 2, height // 2
        first = cv2.resize(layers[LAYERS], half, interpolation=cv2.INTER_NEAREST)
    return found


def extrema(pyramid: list[Floats]) -> Array:
    """The `EXTREMUM`s of some `octaves`, in order of octave, layer and row."""
    parts = [np.empty(0, EXTREMUM)]
    for octave, layers in enumerate(pyramid):
        candidates = _candidates(layers)
        indices = np.unravel_index(np.flatnonzero(candidates), candidates.shape)
        part = np.zeros(len(indices[0]), EXTREMUM)
        part["octave"] = octave
        part["layer"], part["row"], part["column"] = indices
        _interpolate(layers, part)
        part = part[part["contrast"] >= CONTRAST]
        # Two candidates may have moved to one place.
        places = np.ravel_multi_index((part["layer"], part["row"], part["column"]), layers.shape)
        parts.append(part[np.unique(places, return_index=True)[1]])
    return np.concatenate(parts)


@compiled(nogil=True, fastmath=True)
def _candidates(layers: Floats) -> Array:
    """Where the difference of a layer and the next is the highest or lowest of 3 x 3 x 3."""
    _, height, width = layers.shape
    marks = np.zeros((LAYERS + 1, height, width), np.bool_)
    lows, highs = np.empty(width, np.float32), np.empty(width, np.float32)
    for y in range(BORDER, height - BORDER):
        for layer in range(1, LAYERS + 1):
            for x in range(width):
                low = high = layers[layer + 1, y, x] - layers[layer, y, x]
                for up in range(3):
                    for down in range(3):
                        fine, row = layer + up - 1, y + down - 1
                        other = layers[fine + 1, row, x] - layers[fine, row, x]
                        low, high = min(low, other), max(high, other)
                lows[x], highs[x] = low, high
            # Counting from 0 rules out negative indices, so that the loop is vectorised.
            for left in range(width - 2 * BORDER):
                x = left + BORDER
                value = layers[layer + 1, y, x] - layers[layer, y, x]
                low = min(lows[x - 1], lows[x], lows[x + 1])
                high = max(highs[x - 1], highs[x], highs[x + 1])
                is_extreme = value == (high if value > 0 else low)
                marks[layer, y, x] = is_extreme & (abs(value) > np.float32(CONTRAST / 2))
    return marks


@compiled(nogil=True)
def _interpolate(layers: Floats, candidates: Array) -> None:
    """Move each to the peak of a quadratic. One that fails a test is left with no contrast."""
    _, height, width = layers.shape
    cube = np.empty((3, 3, 3), np.float32)
    for point in candidates:
        layer, row, column = point.layer, point.row, point.column
        for _ in range(MOST_MOVES):
            for s in range(3):
                for y in range(3):
                    for x in range(3):
                        fine, i, j = layer + s - 1, row + y - 1, column + x - 1
                        cube[s, y, x] = layers[fine + 1, i, j] - layers[fine, i, j]
            up, down, across, contrast = _peak(cube)
            if max(abs(up), abs(down), abs(across)) < 0.5:
                point.layer, point.row, point.column = layer, row, column
                point.x, point.y, point.contrast = column + across, row + down, contrast
                point.sigma = SIGMA * 2 ** ((layer + up) / LAYERS)
                break
            to = layer + np.rint(up), row + np.rint(down), column + np.rint(across)
            inside = BORDER <= to[1] < height - BORDER and BORDER <= to[2] < width - BORDER
            if not (inside and 1 <= to[0] <= LAYERS):
                break
            layer, row, column = int(to[0]), int(to[1]), int(to[2])


@compiled()
def _peak(c: Floats) -> tuple[float, float, float, float]:
    """The offsets of a quadratic's peak from the middle of a cube, and its height: 0 on an edge."""
    middle = c[1, 1, 1]
    ds, dss = (c[2, 1, 1] - c[0, 1, 1]) / 2, c[2, 1, 1] + c[0, 1, 1] - 2 * middle
    dy, dyy = (c[1, 2, 1] - c[1, 0, 1]) / 2, c[1, 2, 1] + c[1, 0, 1] - 2 * middle
    dx, dxx = (c[1, 1, 2] - c[1, 1, 0]) / 2, c[1, 1, 2] + c[1, 1, 0] - 2 * middle
    dxy = (c[1, 2, 2] - c[1, 2, 0] - c[1, 0, 2] + c[1, 0, 0]) / 4
    dxs = (c[2, 1, 2] - c[2, 1, 0] - c[0, 1, 2] + c[0, 1, 0]) / 4
    dys = (c[2, 2, 1] - c[2, 0, 1] - c[0, 2, 1] + c[0, 0, 1]) / 4
    # The Hessian's cofactors, for Cramer's rule.
    ss, yy, xx = dxx * dyy - dxy**2, dxx * dss - dxs**2, dyy * dss - dys**2
    xy, xs, ys = dxs * dys - dxy * dss, dxy * dys - dxs * dyy, dxy * dxs - dxx * dys
    determinant = dss * ss + dys * ys + dxs * xs
    if determinant == 0:
        return 0, 0, 0, 0
    up = -(ss * ds + ys * dy + xs * dx) / determinant
    down = -(ys * ds + yy * dy + xy * dx) / determinant
    across = -(xs * ds + xy * dy + xx * dx) / determinant
    is_edge = (dxx + dyy) ** 2 * MOST_ELONGATED >= (MOST_ELONGATED + 1) ** 2 * ss
    return up, down, across, 0 if is_edge else abs(middle + (ds * up + dy * down + dx * across) / 2)
