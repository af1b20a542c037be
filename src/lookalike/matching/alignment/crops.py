"""The parts of a source that a clip may show."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Array, Floats
from lookalike.descriptors.fingerprint import COLUMNS, ROWS, thumbnails
from lookalike.geometry import Box

SIDES = (1.0, 0.92, 0.85, 0.78, 0.71, 0.65)  # shares of the source's sides that a crop may keep
SHIFT = 0.055  # between the positions tried for a crop, in shares of a side


def _crops() -> list[Box]:
    """Parts of a source that a clip may show: of the same shape, or cut along one axis only."""

    def starts(side: float) -> Array:
        steps = round((1 - side) / 2 / SHIFT)
        return (1 - side) / 2 * (1 + np.arange(-steps, steps + 1) / max(steps, 1))

    shapes = [(side, side) for side in SIDES]
    shapes += [shape for side in SIDES[1:] for shape in ((side, 1.0), (1.0, side))]
    crops = [Box(x, y, w, h) for w, h in shapes for x, y in product(starts(w), starts(h))]
    # A change of aspect ratio is nearly always centred: 2.39 to 4:3, or that and a zoom.
    centred = [(0.56, 1.0), *((w, h) for w, h in product(SIDES[1:], repeat=2) if w != h)]
    return crops + [Box((1 - w) / 2, (1 - h) / 2, w, h) for w, h in centred]


CROPS = _crops()


def uncrop(frames: Floats, crop: Box) -> Floats:
    """Thumbnails of the source, as far as frames that show this part of it can tell."""
    x, y, width, height = crop
    return thumbnails(frames, Box(-x / width, -y / height, 1 / width, 1 / height))


def cells_in(crop: Box) -> tuple[Any, slice, slice]:
    """An index to the cells of thumbnails that lie (all but) inside the crop."""

    def inside(start: float, length: float, cells: int) -> slice:
        return slice(max(int(start * cells + 0.8), 0), int((start + length) * cells + 0.2))

    return ..., inside(crop.y, crop.height, ROWS), inside(crop.x, crop.width, COLUMNS)


def mask_of(crop: Box) -> NDArray[np.bool_]:
    shown = np.zeros((ROWS, COLUMNS), bool)
    shown[cells_in(crop)] = True
    return shown
