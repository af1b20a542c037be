"""Where a region or an object lies, in one form for both.

Lengths are in units of the picture's long side, from its centre, with y downwards. So distances
are true in any format, and a mirror image only changes signs.
"""

import numpy as np

from lookalike.arrays import Array
from lookalike.geometry import Box

GRID = 16
BITS = 1 << np.arange(GRID)
FIELDS = [
    ("box", "<f4", (4,)),  # left, top, right, bottom
    ("body", "<f4", (4,)),  # the box with the same centre and spread, which ignores thin limbs
    ("cells", "<u2", (GRID,)),  # of a grid over the picture, those that it reaches: a bit each
]
PLACE = np.dtype(FIELDS)


def of_boxes(shares: Array, size: tuple[int, int]) -> Array:
    """(n,) places, from (n, 4) x, y, width and height in shares of a picture's sides."""
    edges = np.clip(np.hstack([shares[:, :2], shares[:, :2] + shares[:, 2:]]), 0, 1)
    columns, rows = _reached(edges[:, :2].T, edges[:, 2:].T)
    places = np.zeros(len(shares), PLACE)
    places["box"] = places["body"] = (edges - 0.5) * np.tile(size, 2) / max(size)
    places["cells"] = rows * (columns @ BITS)[:, None]
    return places


def of_mask(mask: Array) -> Array:
    """The place of the true pixels of an (h, w) mask, of which there must be some."""
    size, points = np.array(mask.shape[::-1]), np.argwhere(mask)[:, ::-1]
    centred = points + 0.5 - size / 2
    centre, reach = centred.mean(axis=0), np.sqrt(3 * centred.var(axis=0) + 0.25)
    columns, rows = (_reached(np.arange(n) / n, np.arange(1, n + 1) / n) for n in size)
    place = np.zeros((), PLACE)
    place["box"] = np.hstack([centred.min(axis=0) - 0.5, centred.max(axis=0) + 0.5]) / size.max()
    place["body"] = np.hstack([centre - reach, centre + reach]) / size.max()
    place["cells"] = (rows.T @ mask @ columns) @ BITS
    return place


def in_pixels(box: Array, crop: Box) -> Box:
    """A place's box, where the picture that was described is this part of a whole one."""
    left, top, right, bottom = (float(edge) * max(crop.width, crop.height) for edge in box)
    own = Box(left + crop.width / 2, top + crop.height / 2, right - left, bottom - top)
    x, y, width, height = own.clipped((crop.width, crop.height))
    return Box(crop.x + x, crop.y + y, width, height)


def share_inside(boxes: Array, box: Box, size: tuple[int, int]) -> Array:
    """How much of each of (n, 4) places' boxes lies in a box of pixels, in a picture this size."""
    edges = of_boxes(np.array([box]) / np.tile(size, 2), size)["box"]
    shared = np.minimum(boxes[:, 2:], edges[:, 2:]) - np.maximum(boxes[:, :2], edges[:, :2])
    return np.asarray((shared.clip(0) / (boxes[:, 2:] - boxes[:, :2] + 1e-9)).prod(axis=1))


def _reached(starts: Array, ends: Array) -> Array:
    """(..., GRID): the steps of the grid that each span of 0 to 1 overlaps."""
    steps = np.arange(GRID)
    return np.asarray((starts[..., None] * GRID < steps + 1) & (ends[..., None] * GRID > steps))
