"""Descriptors of a surface in space. None depends on its place, size, rotation or triangles."""

import itertools

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Doubles
from lookalike.descriptors import contour
from lookalike.descriptors.solid_directions import DIRECTIONS
from lookalike.media.mesh import rendering
from lookalike.media.mesh.surface import Points, Surface
from lookalike.media.mesh.upright import across

SIDE = 128
VIEW_VALUES = 163  # in the summary of a contour

SPECTRUM_BINS = 100
BLUR = 1.5  # pixels, the scale at which curvature is measured
PLANAR = 0.25  # a curvedness, where a ball of the model's radius has 1
STEEP = 5.0  # a slope between pixels that is taken for a step to another part

DISTRIBUTION_BINS, SAMPLES = 32, 1 << 15


def depth_maps(surface: Surface) -> list[rendering.Depths]:
    """From each of `DIRECTIONS` in the frame of the principal axes."""
    placed = 0.95 * surface.vertices @ surface.axes.T
    cameras = (across(direction.astype(float)) for direction in DIRECTIONS)
    return [rendering.depths(placed @ camera.T, surface.faces, SIDE) for camera in cameras]


def shape_spectrum(maps: list[rendering.Depths]) -> Doubles:
    """(102,) shares of the area: at each shape index, then planar, then singular, as in MPEG-7.

    The index runs from 0 for a cap, through 0.5 for a saddle, to 1 for a cup. The standard fits
    quadrics to neighbouring faces, and so needs them joined, evenly sized and wound alike. Here
    curvature comes from depth maps, which need none of that, but leave out what can't be seen.
    Singular area is too near an outline or a step to be measured.
    """
    counts = np.zeros(SPECTRUM_BINS + 2)
    reach = np.ones((2 * round(2 * BLUR) + 1,) * 2, np.uint8)
    for heights in itertools.chain.from_iterable((m.near, -m.far) for m in maps):
        covered = np.isfinite(heights)
        heights = np.where(covered, heights * SIDE / 2, -10.0 * SIDE)
        steps = cv2.morphologyEx(heights, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > STEEP
        sound = covered & (cv2.dilate(steps.astype(np.uint8), reach) == 0)
        mean, half_gap = _curvatures(heights, sound)
        curved = np.hypot(mean, half_gap) * SIDE / 2 > PLANAR
        index = 0.5 + np.arctan2(mean, half_gap)[curved] / np.pi
        # Over all directions, a visible patch covers pixels in proportion to its area.
        counts[:-2] += _histogram(index, SPECTRUM_BINS)
        counts[-2:] += np.count_nonzero(~curved), np.count_nonzero(covered & ~sound)
    return np.asarray(counts / max(counts.sum(), 1))


def shape_distributions(surface: Surface) -> Doubles:
    """(3, 32) histograms of D1, D2 and A3 (Osada and others, 2002), each with a sum of 1.

    Those are the distances of random points from the centre and from each other, relative to their
    means, and the angles between three.
    """
    points = surface.sample(SAMPLES)
    onward, back = (np.roll(points, shift, axis=0) - points for shift in (1, -1))
    radii, chords, others = (np.linalg.norm(x, axis=1) + 1e-12 for x in (points, onward, back))
    cosines = np.einsum("ni,ni->n", onward, back) / chords / others
    angles = np.arccos(np.clip(cosines, -1, 1))
    shares = radii / radii.mean() / 3, chords / chords.mean() / 3, angles / np.pi
    return np.array([_histogram(share, DISTRIBUTION_BINS) for share in shares]) / SAMPLES


def multi_view(maps: list[rendering.Depths]) -> Doubles:
    """(13, 163): each silhouette's `contour` summary, which has its ART too.

    That is the same however the view is turned or mirrored, so only the order of the views depends
    on the axes. A view counts by its size, as a sliver seen edge on has no steady shape.
    """
    masks = [np.isfinite(view.near).astype(np.uint8) for view in maps]
    sizes = np.sqrt([np.count_nonzero(mask) for mask in masks])
    summaries = np.zeros((len(masks), VIEW_VALUES))
    for row in np.flatnonzero(sizes):
        summaries[row] = contour.split(contour.summary_and_points(masks[row]))[0]
    return np.asarray(summaries * (sizes / max(sizes.mean(), 1))[:, None])


def _curvatures(heights: Points, where: NDArray[np.bool_]) -> tuple[Doubles, Doubles]:
    """The mean of the principal curvatures, which is negative on a cap, and half their gap."""
    smooth = cv2.GaussianBlur(heights, (2 * round(2 * BLUR) - 1,) * 2, BLUR)
    x, y = (cv2.Sobel(smooth, -1, *orders)[where] / 8 for orders in ((1, 0), (0, 1)))
    xx, yy, xy = (cv2.Sobel(smooth, -1, *orders)[where] / 4 for orders in ((2, 0), (0, 2), (1, 1)))
    determinant = 1 + x * x + y * y
    mean = ((1 + y * y) * xx - 2 * x * y * xy + (1 + x * x) * yy) / (2 * determinant**1.5)
    gaussian = (xx * yy - xy * xy) / determinant**2
    return mean, np.sqrt(np.maximum(mean**2 - gaussian, 0))


def _histogram(shares: Doubles, bins: int) -> Doubles:
    """Each number from 0 to 1 is divided between its two nearest bins."""
    places = np.clip(shares * bins - 0.5, 0, bins - 1)
    lower = np.minimum(places.astype(int), bins - 2)
    upper = places - lower
    return np.asarray(np.bincount(lower, 1 - upper, bins) + np.bincount(lower + 1, upper, bins))
