"""What is stored of a frame to find it again: a tiny thumbnail, and a hash of that."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats
from lookalike.geometry import Box

RATE = 4  # samples a second
ROWS, COLUMNS = 14, 24
SAMPLE = np.dtype([("time", "<f4"), ("hash", "<u8"), ("thumbnail", "u1", (ROWS, COLUMNS))])
FLAT = 0  # the hash of a frame with nothing in it
LEAST_DETAIL = 0.8  # root mean square, in grey levels, below which a frame is flat
FAINT = 2.0  # grey levels of contrast, below which detail is mostly noise
HASHED = 0.8  # the middle share of each side, which most crops keep


def samples(times: NDArray[Any], greys: NDArray[np.uint8], box: Box) -> NDArray[np.void]:
    """(n,) seconds and (n, height, width) frames -> (n,) `SAMPLE`s of the part in `box`."""
    described = np.empty(len(greys), SAMPLE)
    described["time"] = times
    described["thumbnail"] = thumbnails(greys, box).round()
    described["hash"] = hashes(described["thumbnail"])
    return described


def thumbnails(greys: NDArray[Any], box: Box) -> Floats:
    """(n, height, width) -> (n, ROWS, COLUMNS) means over the cells of a grid laid on `box`.

    The box is in shares of the sides. Cells beyond the frame repeat its edge.
    """
    _, height, width = greys.shape
    down = averaging(box.y, box.height, height, ROWS)
    return (
        down @ greys.astype(np.float32, copy=False) @ averaging(box.x, box.width, width, COLUMNS).T
    )


def averaging(start: float, length: float, pixels: int, cells: int) -> Floats:
    """The (cells, pixels) matrix that averages a span of a line, given in shares, into cells."""
    edges = (start + length * np.arange(cells + 1) / cells) * pixels
    low, high = np.clip(edges[:-1, None], 0, pixels - 1), np.clip(edges[1:, None], 1, pixels)
    at = np.arange(pixels)
    overlaps = np.maximum(np.minimum(high, at + 1) - np.maximum(low, at), 0)
    return np.asarray(overlaps / overlaps.sum(axis=1, keepdims=True), np.float32)


def detail(small: NDArray[Any]) -> Floats:
    """(..., rows, columns) thumbnails less their blurred selves, in grey levels."""
    return np.asarray(small - blurred(small, 1.5), np.float32)


def blurred(small: NDArray[Any], sigma: float) -> Floats:
    """A Gaussian blur of the last two axes; sigma is in cells."""
    rows, columns = small.shape[-2:]
    return _gaussian(rows, sigma) @ small.astype(np.float32) @ _gaussian(columns, sigma).T


def pattern(small: NDArray[Any]) -> Floats:
    """Detail relative to the contrast around it, so that a logo can't outweigh a faint scene."""
    fine = detail(small)
    return np.asarray(fine / (blurred(np.abs(fine), 1.0) + FAINT), np.float32)


def is_flat(small: NDArray[Any]) -> NDArray[np.bool_]:
    """(..., rows, columns) -> (...): black, white, or the far end of a fade."""
    return np.asarray(np.square(detail(small)).mean(axis=(-2, -1)) < LEAST_DETAIL**2)


def hashes(small: NDArray[Any]) -> NDArray[np.uint64]:
    """(n, ROWS, COLUMNS) -> (n,) signs of the 8 x 8 lowest frequencies, or `FLAT`.

    This is the DCT hash (Zauner, 2010) with sines for cosines, taken of the detail in the middle
    of the frame. Sines vanish at the ends, so bits depend little on what a crop takes away.
    """
    spectra = _sines(ROWS) @ pattern(small) @ _sines(COLUMNS).T
    bits = np.packbits(spectra.reshape(-1, 64) > 0, axis=1).view("<u8")[:, 0]
    return np.where(is_flat(small), np.uint64(FLAT), bits)


@cache
def _gaussian(cells: int, sigma: float) -> Floats:
    at = np.arange(cells)
    weights = np.exp(-0.5 * ((at[:, None] - at) / sigma) ** 2)
    weights[weights < 1e-6] = 0  # denormal numbers are slow
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


@cache
def _sines(cells: int) -> Floats:
    at = np.clip(((np.arange(cells) + 0.5) / cells - 0.5) / HASHED + 0.5, 0, 1)
    return np.asarray(np.sin(np.pi * np.arange(1, 9)[:, None] * at), np.float32)
