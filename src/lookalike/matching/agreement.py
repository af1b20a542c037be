"""Where two aligned thumbnails show the same thing, and where they show different things."""

import io
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lookalike.arrays import Floats
from lookalike.geometry import Box
from lookalike.matching import outlines
from lookalike.matching.homography import Mask
from lookalike.matching.outlines import Matrix, Polygon

LEAST_SIDE = 40  # pixels of an overlap that can be judged
WINDOW = (11, 11)
FAINT = 8.0  # a Sobel gradient that compression alone may cause
LEAST_DETAIL = 0.12  # mean squared length of the gradients, of which none is over 1
ALIKE = 0.5  # correlation
PAPER_GREY, PAPER_SPREAD = 140, 25
MOSTLY_PAPER, ALL_PAPER = 0.6, 0.85  # shares. The first fits a large plate, but a wide sky too
STROKE = np.ones((5, 5), np.uint8)  # wider than those of print


@dataclass(frozen=True, eq=False)
class Thumbnail:
    grey: NDArray[np.uint8]
    box: Box  # the part of the full-size picture that it shows

    @classmethod
    def decode(cls, data: bytes, box: Box) -> Self:
        return cls(np.asarray(Image.open(io.BytesIO(data)).convert("L")), box)

    @cached_property
    def to_full(self) -> Matrix:
        """The map from its rows and columns, which count from a pixel's centre."""
        x, y = np.divide(self.box[2:], self.grey.shape[::-1])
        return np.array([[x, 0, self.box.x + x / 2], [0, y, self.box.y + y / 2], [0, 0, 1]])

    @property
    def is_page(self) -> bool:
        return self._paper > MOSTLY_PAPER

    @property
    def is_all_paper(self) -> bool:
        return self._paper > ALL_PAPER

    @cached_property
    def _paper(self) -> float:
        return _paper_share(self.grey, np.ones(self.grey.shape, bool))


@dataclass(frozen=True)
class Agreement:
    """Masks on the coarser thumbnail. What is blank in both is neither `same` nor `different`."""

    overlap: Mask
    same: Mask
    different: Mask
    printed: Mask  # both have detail here, on a light ground
    on_paper: bool
    layout: float  # the correlation of their middles at 16 x 16, which bears parallax and ripples
    from_second: Matrix  # from the second picture's full-size pixels to the masks'

    def at(self, mask: NDArray[np.generic], points: Polygon) -> NDArray[np.generic]:
        """A mask's values at points of the second picture."""
        places = np.rint(outlines.project(self.from_second, points)).astype(int)
        x, y = places.clip(0, np.subtract(mask.shape[::-1], 1)).T
        return np.asarray(mask[y, x])

    def around(self, points: Polygon) -> Mask:
        """The hull of some points of the second picture, and a window's breadth beyond."""
        hull = np.rint(outlines.hull(outlines.project(self.from_second, points))).astype(np.int32)
        mask = cv2.fillConvexPoly(np.zeros(self.overlap.shape, np.uint8), hull, (1,))
        return np.asarray(cv2.dilate(mask, np.ones(WINDOW, np.uint8), iterations=2) > 0)


def compare(
    first: Thumbnail, second: Thumbnail, homography: Matrix, points: Polygon
) -> Agreement | None:
    """None if the overlap is too small. `points` are where the second is known to match."""
    warp = np.linalg.inv(second.to_full) @ homography @ first.to_full
    from_second: Matrix = np.linalg.inv(second.to_full)
    there = outlines.hull(outlines.project(from_second, points))
    here = outlines.project(np.linalg.inv(warp), there)
    zoom = np.sqrt((outlines.area(there) + 1e-9) / (outlines.area(here) + 1e-9))
    fine, coarse = first.grey, second.grey
    if zoom > 1:
        fine, coarse, zoom, warp = coarse, fine, 1 / zoom, np.linalg.inv(warp)
        from_second = warp @ from_second
    if zoom * max(fine.shape) < LEAST_SIDE:
        return None
    if zoom < 0.8:
        fine = np.asarray(cv2.GaussianBlur(fine, (0, 0), 0.4 / zoom))
    size = coarse.shape[::-1]
    moved = cv2.warpPerspective(
        fine, warp, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    inside = cv2.warpPerspective(np.ones_like(fine), warp, size, flags=cv2.INTER_NEAREST)
    overlap = cv2.erode(inside, STROKE) > 0
    if min(cv2.boundingRect(overlap.astype(np.uint8))[2:]) < LEAST_SIDE:
        return None

    on_paper = all(_paper_share(np.asarray(g), overlap) > ALL_PAPER for g in (moved, coarse))
    ours, theirs = (_gradients(np.asarray(grey, np.float32)) for grey in (moved, coarse))
    if on_paper:  # any two pages agree across their lines, so only changes along them count
        along = _along_lines(theirs[overlap])
        ours, theirs = ours @ along, theirs @ along
    shared = cv2.blur((ours * theirs).sum(axis=2), WINDOW)
    details = np.array([cv2.blur((each**2).sum(axis=2), WINDOW) for each in (ours, theirs)])
    detail, least = details.mean(axis=0), LEAST_DETAIL / (2 if on_paper else 1)
    detailed = overlap & (detail > least)
    ground = np.minimum(*(cv2.morphologyEx(g, cv2.MORPH_CLOSE, STROKE) for g in (moved, coarse)))
    printed = (details.min(axis=0) > least) & (ground > PAPER_GREY)
    alike = shared > ALIKE * detail
    same, different = detailed & alike, detailed & ~alike
    layout = _layout_likeness(np.asarray(moved), coarse, overlap)
    return Agreement(overlap, same, different, printed, on_paper, layout, from_second)


def _paper_share(grey: NDArray[np.uint8], where: Mask) -> float:
    """How much of a part of a picture is one light tone, once thin dark strokes are gone."""
    ground = np.asarray(cv2.morphologyEx(grey, cv2.MORPH_CLOSE, STROKE), np.float32)[where]
    tone = np.median(ground)
    return float(np.mean(np.abs(ground - tone) < PAPER_SPREAD)) if tone > PAPER_GREY else 0.0


def _layout_likeness(first: NDArray[np.uint8], second: NDArray[np.uint8], overlap: Mask) -> float:
    left, top, width, height = cv2.boundingRect(overlap.astype(np.uint8))
    x, y = width // 5, height // 5
    middle = np.s_[top + y : top + height - y, left + x : left + width - x]
    a, b = (
        cv2.resize(grey[middle], (16, 16), interpolation=cv2.INTER_AREA).astype("f4")
        for grey in (first, second)
    )
    # Less their broad shading, which any two landscapes share.
    a, b = (grey - cv2.GaussianBlur(grey, (0, 0), 2.5) for grey in (a, b))
    return float((a * b).sum() / (np.sqrt((a * a).sum() * (b * b).sum()) + 1e-6))


def _gradients(grey: Floats) -> Floats:
    """(height, width, 2). Clear ones are all about 1 long, so bold print outweighs nothing."""
    smooth = cv2.GaussianBlur(grey, (0, 0), 0.8)
    x, y = cv2.Sobel(smooth, cv2.CV_32F, 1, 0), cv2.Sobel(smooth, cv2.CV_32F, 0, 1)
    return np.asarray(np.dstack([x, y]) / np.sqrt(x * x + y * y + FAINT**2)[..., None], np.float32)


def _along_lines(gradients: Floats) -> Floats:
    """The direction in which some (n, 2) gradients are weakest, as a column."""
    return np.asarray(np.linalg.eigh(gradients.T @ gradients)[1][:, :1], np.float32)
