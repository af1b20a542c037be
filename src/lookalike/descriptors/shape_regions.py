"""Descriptors of a silhouette's region. None changes with place, size, rotation or reflection."""

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Doubles
from lookalike.descriptors.silhouette import Mask

RADIAL, ANGULAR = 3, 12
# Levels are equally likely under an exponential law, as in MPEG-7. This rate suits doubled cosines.
ART_RATE = 9
ART_BITS = (4,) * (RADIAL * ANGULAR - 1)
HU_DEGREES = np.array([1, 2, 2, 2, 4, 3, 4])
SKELETON_BINS = 6


def art(mask: Mask) -> Doubles:
    """(35,) magnitudes of the angular radial transform (Kim and Kim, 1999), as in MPEG-7.

    The disc is centred on the centroid and just holds the region. Radial orders vary slowest.
    Order (0, 0), the area, divides the rest and is left out.
    """
    coarse = _reduced(mask, 96)
    rows, columns = np.nonzero(coarse)
    mass = coarse[rows, columns]
    points = columns + 1j * rows
    points -= np.average(points, weights=mass)
    reach = np.abs(points) + mass - 0.5  # a pixel at the edge is only partly covered
    radii = np.abs(points) / reach.max(initial=0.5)
    radial = mass * np.cos(np.pi * np.outer(np.arange(RADIAL), radii))
    radial[1:] *= 2
    angular = np.vander(np.exp(-1j * np.angle(points)), ANGULAR, increasing=True)
    return np.asarray(np.abs(radial @ angular).ravel()[1:] / mass.sum())


def quantise_art(magnitudes: Doubles) -> NDArray[np.int64]:
    """(35,) levels of `ART_BITS`: 140 bits in all."""
    return np.asarray(np.minimum(-16 * np.expm1(-ART_RATE * magnitudes), 15), np.int64)


def restore_art(levels: NDArray[np.int64]) -> Doubles:
    """The magnitudes that (..., 35) levels stand for."""
    return np.asarray(-np.log1p(-(levels + 0.5) / 16) / ART_RATE)


def hu(mask: Mask) -> Doubles:
    """(7,) moment invariants (Hu, 1962), each as the root of its degree, so that they compare.

    Roots, unlike the usual logarithms, are steady near zero, where symmetric shapes lie. The
    seventh loses its sign, which tells only a shape from its mirror image.
    """
    invariants = cv2.HuMoments(cv2.moments(mask, binaryImage=True)).ravel()
    invariants[6] = abs(invariants[6])
    return np.asarray(np.sign(invariants) * np.abs(invariants) ** (1 / HU_DEGREES))


def skeleton(mask: Mask) -> Doubles:
    """(48,) histogram, with a sum of 1, of the points of the medial axis (Blum, 1967).

    36 bins hold a point's inscribed radius against its distance from the centroid, and 6 each
    hold that distance for the ends and the forks. The axis is found by Zhang and Suen's thinning,
    which grows fewer spurs than the exact transform.
    """
    from skimage.morphology import skeletonize

    coarse = _reduced(mask, 128)
    region = np.pad(coarse >= coarse.max() / 2, 1).astype(np.uint8)
    axis = skeletonize(region).astype(np.uint8)  # type: ignore[no-untyped-call]
    on = axis > 0
    radii = cv2.distanceTransform(region, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[on]
    neighbours = cv2.boxFilter(axis, -1, (3, 3), normalize=False)[on] - 1
    inside = np.argwhere(region)
    centre = inside.mean(axis=0)
    reach = np.linalg.norm(inside - centre, axis=1).max() + 1
    outwards = _soft_bins(np.linalg.norm(np.argwhere(on) - centre, axis=1) / reach)
    widths = _soft_bins(np.sqrt(radii / reach))
    ends, forks = outwards[neighbours <= 1].sum(axis=0), outwards[neighbours > 2].sum(axis=0)
    counts = np.concatenate([(widths.T @ outwards).ravel(), 8 * ends, forks])
    return np.asarray(counts / counts.sum())


def _reduced(mask: Mask, side: int) -> NDArray[np.float32]:
    """The share of each larger pixel that the mask covers."""
    height, width = np.ceil(np.multiply(mask.shape, min(1, side / max(mask.shape)))).astype(int)
    shares = cv2.resize(mask.astype(np.float32), (width, height), interpolation=cv2.INTER_AREA)
    return np.asarray(shares, np.float32)


def _soft_bins(shares: Doubles) -> Doubles:
    """(n, bins): each number from 0 to 1, divided between its two nearest bins."""
    places = np.minimum(shares, 1)[:, None] * (SKELETON_BINS - 1)
    return np.asarray(np.maximum(1 - np.abs(places - np.arange(SKELETON_BINS)), 0))
