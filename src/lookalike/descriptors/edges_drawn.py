"""The lines of a drawing, and how they compare with the edges of pictures."""

import itertools

import cv2
import numpy as np

from lookalike.arrays import Floats
from lookalike.descriptors import edges

WIDEST_LINE = 1 / 16  # of a drawing's extent; anything wider is paint
LINED = 0.3  # the least share of a drawing's edges that belong to lines
INKED = 0.3  # of the strongest ink; fainter marks don't add to a drawing's extent
SHIFTS = tuple(itertools.product((0, -0.5, 0.5), repeat=2))  # in blocks, the first being none
CONTEXT = 1.5  # sigma, in blocks, of the neighbourhood that moves with a block


def strokes(grey: Floats) -> Floats | None:
    """(h, w) ink of thin lines, dark or light, from 0 to 1, or None if there are next to none.

    The (h, w) levels are from 0 to 255. Taking a top-hat drops paint, and the shading of paper.
    """
    found = edges.figure(grey[..., None])
    page = grey - (edges.ground(grey) if found else float(np.median(grey)))
    page = page if page.max() > -page.min() else -page
    width = max(9, round(WIDEST_LINE * max((page[found] if found else page).shape)) | 1)
    ink = cv2.morphologyEx(page, cv2.MORPH_TOPHAT, np.ones((width, width), np.uint8))
    lines = _variation(np.asarray(ink, np.float32))
    if ink.max() < edges.DISTINCT or lines < LINED * _variation(page):
        return None
    return np.asarray(ink / ink.max(), np.float32)


def views(ink: Floats, grid: tuple[int, int], bins: int, *, crop: bool = True) -> Floats:
    """(views, shifts, rows, columns, bins) block orientations of (h, w) ink, at all `SHIFTS`.

    It is seen as a scene that fills its page and, with `crop`, as an object; each mirrored too.
    """
    planes = [edges.thumbnail(ink)]
    if crop:
        planes.append(edges.centred(ink[edges.extent(ink > INKED)], 0))
    fields = [edges.orientation_field(p[:, ::way], bins) for p in planes for way in (1, -1)]
    return np.array([[edges.block_orientations(f, grid, s) for s in SHIFTS] for f in fields])


def distortion(shifted: Floats, pictures: Floats) -> Floats:
    """(n,) distances from one of `views` to (n, rows, columns, bins) block orientations.

    Euclidean, but each block takes the shift that best suits its neighbourhood: the image
    distortion model of Keysers, Deselaers, Gollan and Ney (2007), with a Gaussian context.
    """
    down, across = (edges.windows(side, side, CONTEXT) for side in pictures.shape[1:3])
    costs = [down @ np.square(pictures - blocks).sum(axis=-1) @ across.T for blocks in shifted]
    return np.asarray(np.sqrt(np.min(costs, axis=0).sum(axis=(1, 2))), np.float32)


def _variation(plane: Floats) -> float:
    return sum(float(np.abs(np.diff(plane, axis=axis)).sum()) for axis in (0, 1))
