"""Which way a picture's edges run, block by block, and how a drawing's lines compare."""

import itertools
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats

Extent = tuple[slice, slice]

SIDE = 96  # pixels of the square in which edges are found
MARGIN = 6  # of those, around an object
PROPORTION = 0.5  # an object's aspect ratio is raised to this power, as drawings only half keep it
DISTINCT = 24  # levels by which an object differs from its ground
PLAIN = 0.75  # share of the border that a ground must cover
BLUR = 0.6  # pixels
OVERLAP = 0.35  # a block's sigma, in blocks

WIDEST_LINE = 1 / 16  # of a drawing's extent; anything wider is paint
LINED = 0.3  # the least share of a drawing's edges that belong to lines
INKED = 0.3  # of the strongest ink; fainter strokes don't add to a drawing's extent
SHIFTS = tuple(itertools.product((0, -0.5, 0.5), repeat=2))  # in blocks, the first being none
CONTEXT = 1.5  # sigma, in blocks, of the neighbourhood that moves with a block


def figure(pixels: NDArray[Any]) -> Extent | None:
    """The extent of all that stands on a plain ground, if any, in (h, w, channels) 8-bit levels."""
    rim = border(pixels)
    usual = np.median(rim, axis=0).astype(float)
    if np.mean(np.abs(rim - usual).max(axis=1) < DISTINCT / 2) < PLAIN:
        return None
    mask = cv2.inRange(pixels, tuple(usual - DISTINCT), tuple(usual + DISTINCT)) == 0
    return extent(mask) if mask.any() else None


def ground(plane: Floats) -> float:
    """The usual level of an (h, w) plane's border."""
    return float(np.median(border(plane)))


def extent(mask: NDArray[np.bool_]) -> Extent:
    """The rows and columns that hold all of a mask."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return slice(top, top + height), slice(left, left + width)


def centred(plane: Floats, level: float) -> Floats:
    """An (h, w) object, scaled into the middle of a `SIDE` square of this level."""
    shares = [(side / max(plane.shape)) ** PROPORTION for side in plane.shape]
    top, left = (int((SIDE - (SIDE - 2 * MARGIN) * share) / 2) for share in shares)
    small = thumbnail(plane, SIDE - 2 * top, SIDE - 2 * left)
    return np.pad(small, ((top, top), (left, left)), constant_values=level)


def thumbnail(plane: Floats, height: int = SIDE, width: int = SIDE) -> Floats:
    """(height, width) means of blocks of an (h, w) plane, whatever its proportions."""
    for size in (width, len(plane)), (width, height):  # one side may shrink as the other grows
        method = cv2.INTER_AREA if size[0] * size[1] < plane.size else cv2.INTER_LINEAR
        plane = np.asarray(cv2.resize(plane, size, interpolation=method), np.float32)
    return plane


def orientation_field(plane: Floats, bins: int = 9) -> Floats:
    """(h, w, bins): each gradient's strength, shared between its two nearest orientations.

    Bin i is i / bins of a half turn from the x axis towards the y axis, which points down, so
    light on dark is as dark on light. The whole sums to 1, or to 0 if the plane is flat.
    """
    field = np.zeros((plane.size, bins), np.float32)
    if np.ptp(plane) > 1e-3:
        smooth = cv2.GaussianBlur(plane - plane.min(), (0, 0), BLUR)
        across, down = cv2.Sobel(smooth, -1, 1, 0).ravel(), cv2.Sobel(smooth, -1, 0, 1).ravel()
        strength = np.hypot(across, down)
        place = np.arctan2(down, across) * (bins / np.pi)
        pixels, below = np.arange(plane.size), np.floor(place)
        for step, share in enumerate((1 - (place - below), place - below)):
            field[pixels, (below.astype(int) + step) % bins] = share * strength
        field /= strength.sum() + 1e-12
    return field.reshape(*plane.shape, bins)


def block_orientations(
    field: Floats, grid: tuple[int, int] = (8, 8), shift: tuple[float, ...] = (0, 0)
) -> Floats:
    """(rows, columns, bins) of length 1, or 0: an orientation field pooled over a grid.

    After HOG (Dalal and Triggs, 2005), but blocks are Gaussian, and each is stored once, as square
    roots, partly normalised by its own length. `shift` moves them down and right, in blocks.
    """
    down, across = map(windows, field.shape[:2], grid, (OVERLAP, OVERLAP), shift)
    blocks = across @ np.tensordot(down, field, 1)
    lengths = np.linalg.norm(blocks, axis=-1, keepdims=True)
    blocks = np.sqrt(blocks / (lengths + lengths.mean() + 1e-12))
    return np.asarray(blocks / (np.linalg.norm(blocks) + 1e-12), np.float32)


def windows(pixels: int, blocks: int, sigma: float, shift: float = 0) -> Floats:
    """(blocks, pixels) Gaussian weights, each row summing to 1. Sigma and shift are in blocks."""
    gaps = (np.arange(pixels) + 0.5) * blocks / pixels - (np.arange(blocks)[:, None] + 0.5 + shift)
    weights = np.exp(-np.minimum((gaps / sigma) ** 2 / 2, 20))  # subnormal numbers are slow
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def border(pixels: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def strokes(grey: Floats) -> Floats | None:
    """(h, w) ink of thin lines, dark or light, from 0 to 1, or None if there are next to none.

    The (h, w) levels are from 0 to 255. Taking a top-hat drops paint, and the shading of paper.
    """
    found = figure(grey[..., None])
    page = grey - (ground(grey) if found else float(np.median(grey)))
    page = page if page.max() > -page.min() else -page
    width = max(9, round(WIDEST_LINE * max((page[found] if found else page).shape)) | 1)
    ink = cv2.morphologyEx(page, cv2.MORPH_TOPHAT, np.ones((width, width), np.uint8))
    lines = _variation(np.asarray(ink, np.float32))
    if ink.max() < DISTINCT or lines < LINED * _variation(page):
        return None
    return np.asarray(ink / ink.max(), np.float32)


def views(ink: Floats, grid: tuple[int, int], bins: int, *, crop: bool = True) -> Floats:
    """(views, shifts, rows, columns, bins) block orientations of (h, w) ink, at all `SHIFTS`.

    It is seen as a scene that fills its page and, with `crop`, as an object; each mirrored too.
    """
    planes = [thumbnail(ink)]
    if crop:
        planes.append(centred(ink[extent(ink > INKED)], 0))
    fields = [orientation_field(p[:, ::way], bins) for p in planes for way in (1, -1)]
    return np.array([[block_orientations(f, grid, s) for s in SHIFTS] for f in fields])


def distortion(shifted: Floats, pictures: Floats) -> Floats:
    """(n,) distances from one of `views` to (n, rows, columns, bins) block orientations.

    Euclidean, but each block takes the shift that best suits its neighbourhood: the image
    distortion model of Keysers, Deselaers, Gollan and Ney (2007), with a Gaussian context.
    """
    down, across = (windows(side, side, CONTEXT) for side in pictures.shape[1:3])
    costs = [down @ np.square(pictures - blocks).sum(axis=-1) @ across.T for blocks in shifted]
    return np.asarray(np.sqrt(np.min(costs, axis=0).sum(axis=(1, 2))), np.float32)


def _variation(plane: Floats) -> float:
    return sum(float(np.abs(np.diff(plane, axis=axis)).sum()) for axis in (0, 1))
