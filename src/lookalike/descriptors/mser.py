"""Maximally stable extremal regions (Matas et al., 2002)."""

import cv2
import numpy as np

from lookalike.descriptors import patches
from lookalike.descriptors.patches import Regions
from lookalike.descriptors.sift import Grey, Points

DELTA = 5  # grey levels over which a region's area must hold steady
SMALLEST = 30  # pixels
LARGEST = 0.05  # of the picture; a larger region's descriptor would mostly look past the border


def stable_regions(grey: Grey, most: int) -> Points:
    """Dark and bright stable regions of a (height, width) picture, best first, at most `most`.

    Each is described as the ellipse with its second moments. A region of area pi * r**2 has size
    sqrt(2) * r pixels, as a disc of that area has under the difference of Gaussians.

    Unlike the paper, there is one measurement region, described by RootSIFT. OpenCV does not
    report stability, so regions are ranked by their contrast with their surroundings.
    """
    if min(grey.shape) < patches.SMALLEST_PICTURE:
        return Points.joined([])
    levels = patches.pyramid(grey)
    regions = _ellipses(grey)
    regions = regions[regions.compact]
    rounded = patches.sample(levels, regions, round(4 * patches.SIGMA))
    contrast = patches.laplacians(rounded, np.array([patches.SIGMA]))[:, 0]
    ranked = regions[np.argsort(-contrast, kind="stable")]
    return patches.describe(levels, patches.distinct(ranked, most))


def _ellipses(grey: Grey) -> Regions:
    largest = max(SMALLEST, round(LARGEST * grey.size))
    # OpenCV's pruning by diversity loses sharp-edged regions; `distinct` does that job instead.
    found, _ = cv2.MSER.create(DELTA, SMALLEST, largest, min_diversity=0).detectRegions(grey)
    centres, covariances = np.empty((len(found), 2)), np.empty((len(found), 2, 2))
    for row, pixels in enumerate(found):
        spread = np.asarray(pixels).T.astype(np.float64, order="C")
        centres[row] = spread.mean(axis=1)
        spread -= centres[row, :, None]
        covariances[row] = spread @ spread.T / len(pixels)
    covariances += np.eye(2) / 12  # a pixel's own extent, so that a line has an area
    # A disc of radius r has variance r**2 / 4, and its Laplacian peaks at sigma**2 = r**2 / 2.
    return Regions(centres, patches.square_root(2 * covariances))
