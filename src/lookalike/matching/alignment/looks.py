"""What is compared of (n, rows, columns) thumbnails: how they look, and how that changes."""

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Array, Floats
from lookalike.descriptors.fingerprint import blurred, detail, pattern

ROUGHLY_ALIKE = 0.4  # correlation of a frame under the nearest of the crops tried
LAG = 0.5  # seconds over which change is measured


def look_of(small: Floats) -> Floats:
    """Unit vectors, whose products are correlations that tone and overlays hardly affect."""
    return unit(pattern(small))


def outline_of(small: Floats) -> Floats:
    """Detail that is coarse enough to survive a crop that is a little off."""
    return blurred(pattern(small), 0.7)


def changes(times: Array, small: Floats) -> Floats:
    """How each frame's detail changes over `LAG` seconds, other than by fading."""
    before, after = (detail(frames_at(times, small, times + lag)) for lag in (-LAG / 2, LAG / 2))
    change, both = after - before, unit(after + before).reshape(small.shape)
    change -= both * (change * both).sum(axis=(1, 2), keepdims=True)
    return np.asarray(change / np.sqrt(np.abs(change) + 2))  # so that no one spot dominates


def fading(times: Array, small: Floats) -> Floats:
    """By what share each frame's contrast grows over `LAG` seconds."""
    contrast = detail(small).std(axis=(1, 2)) + 1
    before, after = (np.interp(times + lag, times, contrast) for lag in (-LAG / 2, LAG / 2))
    return np.asarray(2 * (after - before) / (after + before), np.float32)


def is_plain(small: Floats) -> NDArray[np.bool_]:
    """Title cards and the like: most of the frame is one grey."""
    spread = np.abs(small - np.median(small, axis=(1, 2), keepdims=True))
    return np.asarray(np.median(spread, axis=(1, 2)) < 1)


def frames_at(times: Array, frames: Floats, wanted: Array) -> Floats:
    """Frames at other times, by linear interpolation."""
    at = np.interp(wanted, times, np.arange(len(times)))
    before, share = at.astype(int), (at % 1).astype(np.float32)[:, None, None]
    return np.asarray(frames[before] * (1 - share) + frames[np.ceil(at).astype(int)] * share)


def unit(small: Array) -> Floats:
    """(n, rows, columns) -> (n, cells) of length 1, or less where there is next to nothing."""
    rows = small.reshape(len(small), np.prod(small.shape[1:]))
    return np.asarray(rows / np.sqrt(dot(rows, rows) + 0.1)[:, None], np.float32)


def dot(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", first, second))
