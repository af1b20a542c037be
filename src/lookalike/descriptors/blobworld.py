"""Blobworld: a picture as a few regions of coherent colour and texture.

Carson, Belongie, Greenspan and Malik, "Blobworld: image segmentation using expectation-
maximization and its application to image querying", 2002. Unlike there, polarity is not an axis of
the mixture: it discounts contrast, so that the edge between two regions is not a third region.
"""

from typing import NamedTuple

import cv2
import numpy as np
from skimage.measure import label
from skimage.segmentation import expand_labels, find_boundaries

from lookalike.arrays import Array
from lookalike.descriptors.color_spaces import lab
from lookalike.descriptors.mixtures import halves, memberships

SCALES = (0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5)  # of the window, in pixels
STEADY = 0.02  # change in polarity at which a window has taken in its texture
FLAT = 0.5  # L* a pixel: gradients below this have no polarity to speak of
# Differences that mean nothing: in L*, a*, b*, contrast, directed contrast, x and y (long sides).
NOISE = np.array([4, 2, 2, 1, 1, 0.1, 0.1], np.float32)
MOST_COMPONENTS = 6
CORRELATED = 4  # cells that count as one sample
VOTE = 1.2  # cells: the reach of the vote that removes specks and slivers
SAME_APPEARANCE = 1.5  # in units of NOISE
LEAST_AREA = 0.01
LEAST_CORE = 0.3  # the share of a region that is not on its boundary
SLIVER = 2  # cells
MOST_REGIONS = 12


class Blob(NamedTuple):
    mask: Array  # (h / 2, w / 2)
    ellipse: Array  # half-axes in long sides, major first; then its angle from x towards y
    texture: Array  # contrast in L* a pixel, and the part of it that has one direction
    colors: Array  # (2, 3) sRGB, the commoner first
    share: float  # of the first colour


def blobs(rgb: Array) -> list[Blob]:
    """The regions of an (h, w, 3) sRGB picture with even sides, largest first.

    Texture is measured on the pixels, and the rest on cells of 2 x 2.
    """
    cells = _halved(color_and_texture(rgb))
    colors = _halved(rgb.astype(np.float32))
    return [
        Blob(mask, ellipse(mask), cells[mask][:, 3:].mean(axis=0), *two_colors(colors[mask]))
        for mask in segment(cells)
    ]


def color_and_texture(rgb: Array) -> Array:
    """(h, w, 5): L*, a*, b*, contrast and directed contrast, each at its pixel's own scale."""
    colors = lab(rgb)
    dy, dx = np.gradient(colors[..., 0])
    gradients = np.dstack([dx, dy, np.hypot(dx, dy)])
    moments = np.dstack([dx * dx + dy * dy, dx * dx - dy * dy, 2 * dx * dy])
    chosen = np.zeros((*dx.shape, 7), np.float32)
    unsettled, before = np.ones(dx.shape, bool), np.full(dx.shape, np.inf, np.float32)
    for scale in SCALES:
        x, y, length = cv2.split(_blurred(gradients, scale))
        polarity = (np.sqrt(x * x + y * y) + FLAT) / (length + FLAT)  # 1 if all point one way
        here = unsettled & ((np.abs(polarity - before) < STEADY) | (scale == SCALES[-1]))
        layers = cv2.merge([_blurred(colors, scale), _blurred(moments, scale), polarity])
        chosen[here] = layers[here]
        unsettled, before = unsettled & ~here, polarity
    energy, polarity = chosen[..., 3], chosen[..., 6]
    contrast = np.sqrt(energy) * (1 - polarity)
    anisotropy = np.hypot(chosen[..., 4], chosen[..., 5]) / (energy + 1e-6)
    return np.dstack([chosen[..., :3], contrast, contrast * anisotropy])


def segment(cells: Array) -> list[Array]:
    """Masks of the connected regions of (h, w, 5) colour and texture, largest first."""
    shape = cells.shape[:2]
    y, x = np.indices(shape) / max(shape)
    points = (np.dstack([cells, x, y]) / NOISE).reshape(x.size, -1)
    posteriors = memberships(points, MOST_COMPONENTS, x.size / CORRELATED)
    posteriors = _merged(posteriors, points[:, :-2])
    winners = np.argmax([_blurred(each.reshape(shape), VOTE) for each in posteriors], axis=0)
    labels = label(winners + 1, connectivity=1)  # type: ignore[no-untyped-call]
    areas = np.bincount(labels.ravel())
    inner = ~find_boundaries(labels)  # type: ignore[no-untyped-call]
    cores = np.bincount(labels[inner], minlength=len(areas))
    kept = np.flatnonzero((areas >= LEAST_AREA * x.size) & (cores >= LEAST_CORE * areas))
    # Specks, and the slivers of blended colour along edges, go to their neighbours.
    labels = expand_labels(labels * np.isin(labels, kept), SLIVER)  # type: ignore[no-untyped-call]
    return sorted((labels == n for n in kept), key=np.count_nonzero, reverse=True)[:MOST_REGIONS]


def ellipse(mask: Array) -> Array:
    """The half-axes and angle of the ellipse with the mask's scatter matrix."""
    scatter = np.cov(np.argwhere(mask).T[::-1], bias=True) + np.eye(2) / 12
    minor, major = 2 * np.sqrt(np.linalg.eigvalsh(scatter)) / max(mask.shape)
    angle = np.arctan2(2 * scatter[0, 1], scatter[0, 0] - scatter[1, 1]) / 2
    return np.array([major, minor, angle])


def two_colors(pixels: Array) -> tuple[Array, float]:
    """The medians of two halves of (n, 3) pixels, the commoner first, and its share."""
    side, _ = halves(pixels.T, np.ones(len(pixels)))
    more, fewer = sorted((pixels[side], pixels[~side]), key=len, reverse=True)
    colors = [np.median(part if len(part) else more, axis=0) for part in (more, fewer)]
    return np.array(colors), len(more) / len(pixels)


def _merged(posteriors: Array, appearances: Array) -> Array:
    """Join the components that differ only in position, as the halves of an even sky may."""
    means = posteriors @ appearances / posteriors.sum(axis=1, keepdims=True)
    kin = (np.linalg.norm(means[:, None] - means, axis=2) < SAME_APPEARANCE).argmax(axis=1)
    return np.array([posteriors[kin == first].sum(axis=0) for first in np.unique(kin)])


def _blurred(image: Array, sigma: float) -> Array:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma))


def _halved(image: Array) -> Array:
    return np.asarray(sum(image[y::2, x::2] for y in (0, 1) for x in (0, 1)) / 4)
