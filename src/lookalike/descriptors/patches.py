"""Elliptical regions, and their description as round patches (Mikolajczyk et al., 2005)."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.descriptors.sift import Grey, Points, root_sift

Floats = NDArray[np.floating]

SMALLEST_PICTURE = 8  # pixels a side, below which no region fits
MOST_ELONGATED = 6.0  # ratio of axes, beyond which a region is an edge and slides along itself
SIGMA = 1.6  # a region's scale in patch pixels: the blur of SIFT's first layer
DUPLICATE = 0.3  # sigmas by which two regions' centres and axes must differ
BINS = 36
LONGEST = 32766  # pixels a side that cv2.remap accepts
BATCH = 512  # patches at a time, to bound memory and stay within LONGEST


@dataclass(frozen=True)
class Regions:
    """`centres` is (n, 2): x and y, counted from the first pixel's centre as OpenCV does.

    `shapes` is (n, 2, 2), in pixels. Each maps the unit circle to its region's one-sigma ellipse.
    """

    centres: Floats
    shapes: Floats

    def __len__(self) -> int:
        return len(self.centres)

    def __getitem__(self, rows: slice | NDArray[np.bool_ | np.integer]) -> Regions:
        return Regions(self.centres[rows], self.shapes[rows])

    @property
    def sigmas(self) -> Floats:
        """The radii of the circles of equal area."""
        return np.asarray(np.sqrt(np.linalg.det(self.shapes)))

    @property
    def compact(self) -> NDArray[np.bool_]:
        """Which regions are no more elongated than MOST_ELONGATED."""
        ratio_plus_inverse = np.square(self.shapes).sum(axis=(1, 2)) / self.sigmas**2
        return np.asarray(ratio_plus_inverse <= MOST_ELONGATED + 1 / MOST_ELONGATED)


def square_root(matrices: Floats) -> Floats:
    """The symmetric roots of (n, 2, 2) positive definite matrices, by Cayley and Hamilton."""
    root = np.sqrt(np.linalg.det(matrices))[:, None, None]
    trace = np.trace(matrices, axis1=1, axis2=2)[:, None, None]
    return np.asarray((matrices + root * np.eye(2)) / np.sqrt(trace + 2 * root))


def distinct(regions: Regions, most: int) -> Regions:
    """The first `most` regions that repeat no earlier one, in their given order."""
    axes = square_root(regions.shapes @ regions.shapes.mT)
    rows = np.column_stack([regions.centres, axes.reshape(-1, 4)])
    kept = np.empty(min(most, len(rows)), np.intp)
    seen = np.empty((rows.shape[1], len(kept)))
    count = 0
    for index, reach in enumerate(DUPLICATE * regions.sigmas):
        if count == most:
            break
        if (np.square(seen[:, :count] - rows[index, :, None]).sum(axis=0) > reach**2).all():
            kept[count], seen[:, count] = index, rows[index]
            count += 1
    return regions[kept[:count]]


def pyramid(grey: Grey) -> list[Floats]:
    """The picture and its halvings. Pixel i of level k lies on pixel i * 2**k of the picture."""
    levels: list[Floats] = [grey.astype(np.float32)]
    while min(levels[-1].shape) >= 2 * SMALLEST_PICTURE or max(levels[-1].shape) > LONGEST:
        levels.append(np.asarray(cv2.pyrDown(levels[-1]), np.float32))
    return levels


def offsets(radius: int) -> Floats:
    """(2, side * side): x and y of a patch's pixels from its centre, row by row."""
    steps = np.arange(-radius, radius + 1, dtype=np.float32)
    return np.stack(np.meshgrid(steps, steps)).reshape(2, -1)


def sample(levels: list[Floats], regions: Regions, radius: int) -> Floats:
    """(n, side, side) patches, side = 2 * radius + 1, with each region a circle of SIGMA pixels.

    Each comes from the level whose pixels are nearest its own in area, so it neither aliases nor
    arrives with much more than the half pixel of blur that SIFT expects.
    """
    side = 2 * radius + 1
    grid = np.vstack([offsets(radius), np.ones(side * side, np.float32)])
    warps = np.dstack([regions.shapes / SIGMA, regions.centres]).astype(np.float32)
    finest = sum(max(level.shape) > LONGEST for level in levels)
    nearest = np.clip(np.rint(np.log2(regions.sigmas / SIGMA)), finest, len(levels) - 1)
    patches = np.empty((len(regions), side * side), np.float32)
    for octave, level in enumerate(levels):
        members = np.flatnonzero(nearest == octave)
        for start in range(0, len(members), BATCH):
            rows = members[start : start + BATCH]
            x, y = warps[rows].swapaxes(0, 1) / 2**octave @ grid
            patches[rows] = cv2.remap(level, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return patches.reshape(-1, side, side)


def gradients(patches: Floats, blur: float, radius: int) -> tuple[Floats, Floats]:
    """Gaussian derivatives in x and y, each (n, pixels), at the patches' `offsets(radius)`."""
    reach = patches.shape[1] // 2
    gaps = (np.arange(-reach, reach + 1) - np.arange(-radius, radius + 1)[:, None]) / blur
    smooth = np.exp(-(gaps**2) / 2).astype(np.float32)
    smooth /= smooth.sum(axis=1, keepdims=True)
    slope = (smooth * gaps / blur).astype(np.float32)
    # Where the patch's edge cuts a kernel short, brightness must not pass for slope.
    slope -= smooth * slope.sum(axis=1, keepdims=True)
    flat = len(patches), len(gaps) ** 2
    return (smooth @ patches @ slope.T).reshape(flat), (slope @ patches @ smooth.T).reshape(flat)


def laplacians(patches: Floats, sigmas: Floats) -> Floats:
    """(n, len(sigmas)): the scale-normalised Laplacian's magnitude at each patch's centre."""
    spread = np.square(offsets(patches.shape[1] // 2)).sum(axis=0)[:, None] / sigmas**2
    bell = np.exp(-spread / 2)
    kernels = (spread - 2) * bell / bell.sum(axis=0)
    kernels -= kernels.mean(axis=0)
    return np.asarray(np.abs(patches.reshape(-1, len(kernels)) @ kernels.astype(np.float32)))


def summit(before: Floats, at: Floats, after: Floats) -> Floats:
    """The offset of the peak of a parabola through three samples, at most one step uphill."""
    return np.asarray(
        np.clip((after - before) / np.maximum(2 * at - before - after, 1e-9) / 2, -1, 1)
    )


def orientations(levels: list[Floats], regions: Regions) -> Floats:
    """(n,) radians: the dominant gradient direction of each round patch (Lowe, 2004)."""
    radius = round(4.5 * SIGMA)
    dx, dy = gradients(sample(levels, regions, radius + 4), SIGMA, radius)
    window = np.exp(-np.square(offsets(radius)).sum(axis=0) / (2 * (1.5 * SIGMA) ** 2))
    rows = np.arange(len(regions))
    bins = np.rint(np.arctan2(dy, dx) * BINS / (2 * np.pi)).astype(np.intp) % BINS
    votes = np.bincount(
        (bins + BINS * rows[:, None]).ravel(), (np.hypot(dx, dy) * window).ravel(), BINS * len(rows)
    ).reshape(-1, BINS)
    for _ in range(2):
        votes = np.roll(votes, 1, axis=1) + 2 * votes + np.roll(votes, -1, axis=1)
    best = votes.argmax(axis=1)
    peak = best + summit(*(votes[rows, (best + step) % BINS] for step in (-1, 0, 1)))
    return np.asarray(peak * 2 * np.pi / BINS)


def describe(levels: list[Floats], regions: Regions) -> Points:
    """RootSIFT of each region, made round and turned to its dominant gradient, in the same order.

    A frame's size is twice the sigma of the circle of equal area, and its angle is that of the
    turned patch's x axis in the picture. Unlike Lowe's, a region gets one orientation only.
    """
    return Points.joined(
        [_describe(levels, regions[at : at + BATCH]) for at in range(0, len(regions), BATCH)]
    )


def _describe(levels: list[Floats], regions: Regions) -> Points:
    angles = orientations(levels, regions)
    cos, sin = np.cos(angles), np.sin(angles)
    shapes = regions.shapes @ np.stack([cos, -sin, sin, cos], axis=1).reshape(-1, 2, 2)

    # SIFT reads 7.5 sigmas each way. The margin keeps neighbours in the mosaic out of its blur.
    radius = round(7.5 * SIGMA) + 4
    side = 2 * radius + 1
    patches = sample(levels, Regions(regions.centres, shapes), radius)
    mosaic = np.rint(patches).astype(np.uint8).reshape(-1, side)
    keypoints = [cv2.KeyPoint(radius, y, 2 * SIGMA, 0) for y in range(radius, len(mosaic), side)]
    _, descriptors = cv2.SIFT.create(nOctaveLayers=1, sigma=SIGMA).compute(mosaic, keypoints)

    directions = np.arctan2(shapes[:, 1, 0], shapes[:, 0, 0]) % (2 * np.pi)
    frames = np.column_stack([regions.centres + 0.5, 2 * regions.sigmas, directions])
    return Points(frames.astype(np.float32), root_sift(descriptors))
