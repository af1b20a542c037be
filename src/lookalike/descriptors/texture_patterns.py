"""Local binary patterns. Gain and offset change none of these histograms."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats

NEIGHBOURS = 8
KINDS = NEIGHBOURS + 2  # an arc of 0 to 8 ones, or anything else
ROUNDING = 1e-3  # grey levels; interpolation must not break ties

_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
_IS_ARC = np.count_nonzero(np.roll(_BITS, 1, axis=1) != _BITS, axis=1) <= 2
_KIND = np.where(_IS_ARC, _BITS.sum(axis=1, dtype=np.intp), KINDS - 1)
_ARC = np.where(_IS_ARC, np.cumsum(_IS_ARC), 0)


def pattern_counts(grey: Floats, octaves: int = 3) -> Floats:
    """(octaves, 256, 10): the shares of pixels by `patterns`, the second reduced to its kind.

    Coarser patterns come from a Gaussian pyramid of the (h, w) grey levels, not wider circles.
    """
    shares = []
    for _ in range(octaves):
        signs, sizes = patterns(np.pad(grey, 1, "edge") if min(grey.shape) < 3 else grey)
        pairs = signs.astype(np.uint16) * KINDS + cv2.LUT(sizes, _KIND.astype(np.uint8))
        shares.append(np.bincount(pairs.ravel(), minlength=256 * KINDS) / pairs.size)
        grey = np.asarray(cv2.pyrDown(grey), np.float32)
    return np.array(shares, np.float32).reshape(octaves, 256, KINDS)


def uniform_histograms(counts: Floats) -> Floats:
    """(octaves, 10) shares of each kind of pattern, however it is turned.

    The rotation-invariant uniform patterns of Ojala, Pietikäinen and Mäenpää (2002).
    """
    return np.array([np.bincount(_KIND, octave) for octave in counts.sum(axis=2)], np.float32)


def completed_histogram(counts: Floats) -> Floats:
    """(10, 10) shares of each kind of sign pattern with each kind of size pattern.

    CLBP_S/M of Guo, Zhang and Zhang (2010), averaged over octaves so that zoom matters less.
    """
    return np.array([np.bincount(_KIND, size) for size in counts.mean(axis=0).T], np.float32).T


def oriented_histogram(counts: Floats) -> Floats:
    """(59,) shares, over all octaves, of patterns that are not arcs, then of each arc as it lies.

    The uniform patterns of Ojala, Pietikäinen and Mäenpää (2002).
    """
    return np.bincount(_ARC, counts.sum(axis=2).mean(axis=0)).astype(np.float32)


def patterns(grey: Floats) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Two (h - 2, w - 2) maps with a bit for each neighbour on a circle of radius 1.

    The first tells which are no darker than the centre, and the second which differ from it by
    more than is usual in the picture. scikit-image has only the first.
    """
    centres, (height, width) = grey[1:-1, 1:-1], grey.shape
    steps = np.empty((NEIGHBOURS, *centres.shape), np.float32)
    for step, angle in zip(steps, np.arange(NEIGHBOURS) * math.tau / NEIGHBOURS, strict=True):
        middle = (width - 1) / 2 + math.cos(angle), (height - 1) / 2 - math.sin(angle)
        np.subtract(cv2.getRectSubPix(grey, (width - 2, height - 2), middle), centres, out=step)
    sizes = np.abs(steps)
    return _packed(steps >= -ROUNDING), _packed(sizes > sizes.mean() + ROUNDING)


def _packed(bits: NDArray[np.bool_]) -> NDArray[np.uint8]:
    values = (1 << np.arange(NEIGHBOURS)).astype(np.uint8)[:, None, None]
    return np.asarray((bits * values).sum(axis=0, dtype=np.uint8))
