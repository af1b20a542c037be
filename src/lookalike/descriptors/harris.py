"""Harris-Laplace corners with affine shape adaptation (Mikolajczyk and Schmid, 2004)."""

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.descriptors import patches
from lookalike.descriptors.patches import SIGMA, Floats, Regions, summit
from lookalike.descriptors.sift import Grey, Points

STEP = 2**0.5  # between integration scales, so two to an octave
DIFFERENTIATION = 0.7  # of the integration scale
ALPHA = 0.06  # the weight of the trace in Harris's measure
WEAKEST = 4.0  # Harris's measure, in grey levels to the fourth power
SPARES = 2  # corners tried for each one wanted, as some diverge and others merge
ROUNDS = 10
ISOTROPIC = 0.9  # ratio of the second moment matrix's eigenvalues at which a shape has settled
STILL = 0.25  # patch pixels of movement below which a position has settled


def harris_affine(grey: Grey, most: int) -> Points:
    """Affine-adapted corners of a (height, width) picture, strongest first, at most `most`.

    Size is twice the integration scale in pixels, for the circle with the ellipse's area.

    Unlike the paper, the differentiation scale is a fixed share of the integration scale, and
    each round moves scale and position a bounded step uphill instead of searching for them.
    """
    if min(grey.shape) < patches.SMALLEST_PICTURE:
        return Points.joined([])
    levels = patches.pyramid(grey)
    regions = _adapted(levels, _harris_laplace(levels)[: SPARES * most])
    inside = (regions.centres >= 0) & (regions.centres <= np.array(grey.shape[::-1]) - 1)
    return patches.describe(levels, patches.distinct(regions[inside.all(axis=1)], most))


def _cornerness(xx: Floats, xy: Floats, yy: Floats) -> Floats:
    return np.asarray(xx * yy - xy**2 - ALPHA * (xx + yy) ** 2)


def _blurred(level: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(level, (0, 0), sigma), np.float32)


def _corners(level: Floats, sigma: float) -> Floats:
    """(n, 4): x, y, sigma and strength of Harris maxima where the Laplacian peaks over scale."""
    blur = DIFFERENTIATION * sigma
    dy, dx = np.gradient(_blurred(level, blur) * blur)
    strength = _cornerness(*(_blurred(product, sigma) for product in (dx * dx, dx * dy, dy * dy)))
    peaks = (strength > WEAKEST) & (strength == cv2.dilate(strength, np.ones((3, 3), np.uint8)))
    y, x = np.nonzero(peaks)
    finer, here, coarser = (
        scale**2 * np.abs(cv2.Laplacian(_blurred(level, scale), cv2.CV_32F)[y, x])
        for scale in (sigma / STEP, sigma, sigma * STEP)
    )
    rows = np.column_stack([x, y, sigma * STEP ** summit(finer, here, coarser), strength[y, x]])
    return rows[(here > finer) & (here > coarser)]


def _harris_laplace(levels: list[Floats]) -> Regions:
    """Round regions at every scale, strongest first."""
    rows = np.concatenate(
        [
            _corners(level, sigma) * [2**octave, 2**octave, 2**octave, 1]
            for octave, level in enumerate(levels)
            for sigma in (SIGMA, SIGMA * STEP)
        ]
    )
    rows = rows[np.argsort(-rows[:, 3], kind="stable")]
    return Regions(rows[:, :2], rows[:, 2, None, None] * np.eye(2))


def _adapted(levels: list[Floats], start: Regions) -> Regions:
    """The regions that settle on a shape in which their gradients are isotropic, in order."""
    regions = Regions(start.centres.copy(), start.shapes.copy())
    settled = np.zeros(len(regions), np.bool_)
    active = np.arange(len(regions))
    for _ in range(ROUNDS):
        moved, done = _refined(levels, regions[active])
        regions.centres[active], regions.shapes[active] = moved.centres, moved.shapes
        sound = moved.compact & (moved.sigmas > SIGMA / STEP)
        settled[active[sound & done]] = True
        active = active[sound & ~done]
    return regions[settled]


def _refined(levels: list[Floats], regions: Regions) -> tuple[Regions, NDArray[np.bool_]]:
    """One round of adaptation in each region's own round frame, and which ones have settled."""
    radius = round(3 * SIGMA) + 1
    rounded = patches.sample(levels, regions, radius + 3)
    dx, dy = patches.gradients(rounded, DIFFERENTIATION * SIGMA, radius)

    # Second moments about the centre and its four neighbours give both the shape and the way up.
    places = np.array([(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)], np.float32)
    gaps = patches.offsets(radius).T[:, None] - places
    windows = np.exp(-np.square(gaps).sum(axis=2) / (2 * SIGMA**2))
    xx, xy, yy = (product @ windows for product in (dx * dx, dx * dy, dy * dy))
    here, left, right, above, below = _cornerness(xx, xy, yy).T
    shift = np.column_stack([summit(left, here, right), summit(above, here, below)])
    zoom = STEP ** (summit(*patches.laplacians(rounded, SIGMA * STEP ** np.arange(-1, 2)).T) / 2)

    # The adjugate is the inverse up to scale. The ridge keeps it definite on edges and flats.
    inverse = np.column_stack([yy[:, 0], -xy[:, 0], -xy[:, 0], xx[:, 0]]).reshape(-1, 2, 2)
    inverse = inverse + 1e-3 * (1 + xx[:, 0] + yy[:, 0])[:, None, None] * np.eye(2)
    low, high = np.linalg.eigvalsh(inverse).T
    adaptation = patches.square_root(inverse * (zoom**2 / np.sqrt(low * high))[:, None, None])

    centres = regions.centres + (regions.shapes @ shift[:, :, None])[:, :, 0] / SIGMA
    done = (low > ISOTROPIC * high) & (np.hypot(*shift.T) < STILL)
    return Regions(centres, regions.shapes @ adaptation), done
