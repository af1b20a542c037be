"""Whether two pictures are one exposure, or two taken a moment apart.

An edit changes a picture by one rule everywhere; time changes it in places. So the two are aligned,
the rule for tone and sharpness is fitted, and the verdict rests on the worst place left. A caption
or watermark on the picture is such a place: pixels cannot tell it from a line of text that matters.

Pictures are upright uint8 RGB, (h, w, 3). A matrix maps the first's unit square into the second's.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from lookalike.geometry import Box
from lookalike.matching import outlines
from lookalike.matching.outlines import Matrix
from lookalike.matching.registration import (
    WHOLE,
    Boxes,
    Overlay,
    Pixels,
    filled,
    grey_of,
    inside_border,
    overlap,
    overlay,
    refine,
    register,
    sample,
    slopes,
)

__all__ = ["SIDE", "Comparison", "Surround", "compare", "is_blank", "may_be_same", "register"]

Surround = Literal["none", "plain", "picture"]

SIDE = 512  # the long side at which `compare` wants pictures
GRID, SCREEN_GRID = 256, 64  # the long sides at which overlaps are compared
KNOTS = np.array(
    [0, 24, 64, 112, 160, 200, 232], np.float32
)  # grey levels where a tone curve bends
MOST_CHANGE, MOST_SCREENED_CHANGE = 1.0, 2.0  # in units of what editing explains
MOST_MOTION = 0.3  # grid pixels
MOST_RECOLOURING = 40  # levels of Cr or Cb
SLIVER = 0.02  # share of a picture's area that is too little to call a surround


@dataclass(frozen=True)
class Comparison:
    """`surrounds` is what each has outside the overlap: a border or a window, or more picture."""

    same: bool
    matrix: Matrix  # refined, and affine
    surrounds: tuple[Surround, Surround]
    toned: bool  # brightness, contrast or colour clearly differs
    grey: tuple[bool, bool]


def is_blank(picture: Pixels) -> bool:
    """Whether a picture has too little detail to be told from another by anything but equality."""
    small = cv2.resize(picture, (128, 128), interpolation=cv2.INTER_AREA)
    detail = cv2.absdiff(cv2.blur(small, (3, 3)), cv2.blur(small, (15, 15)))
    return bool((detail > 3).mean() < 0.005)


def may_be_same(first: Pixels, second: Pixels, matrix: Matrix) -> bool:
    """A quick screen on thumbnails, which passes copies and some bursts, but few other views."""
    greys = grey_of(first), grey_of(second)
    boxes = _contents(*greys, matrix)
    matrix = refine(*greys, matrix, boxes, sides=(SCREEN_GRID,))
    pair = overlay(first, second, matrix, boxes, SCREEN_GRID)
    return pair is not None and _differences(pair)[0] < MOST_SCREENED_CHANGE


def compare(first: Pixels, second: Pixels, matrix: Matrix) -> Comparison:
    """Judge two pictures of at most SIDE pixels. The matrix may be a few pixels out."""
    greys = grey_of(first), grey_of(second)
    boxes = _contents(*greys, matrix)
    matrix = refine(*greys, matrix, boxes, sides=(GRID // 3, GRID))
    pair = overlay(first, second, matrix, boxes, GRID)
    if pair is None:
        grey = _is_grey(first), _is_grey(second)
        return Comparison(False, matrix, ("picture", "picture"), False, grey)
    change, motion, recolouring = _differences(pair)
    same = (
        change < MOST_CHANGE
        and motion < MOST_MOTION
        and recolouring < MOST_RECOLOURING
        and not _is_reframed(matrix, min(max(first.shape), max(second.shape)))
        and not (is_blank(pair.first) or is_blank(pair.second))
    )
    shared = overlap(matrix, boxes)
    surrounds = (
        _surround(greys[0], shared, boxes[0]),
        _surround(greys[1], outlines.project(matrix, shared), boxes[1]),
    )
    grey = _is_grey(pair.first), _is_grey(pair.second)
    return Comparison(same, matrix, surrounds, _is_toned(pair), grey)


def _contents(first: Pixels, second: Pixels, matrix: Matrix) -> Boxes:
    """The boxes to compare in two grey pictures: a border may hide what the other has there."""
    ours, theirs = inside_border(first), inside_border(second)
    if (ours == WHOLE) != (theirs == WHOLE) and _shares(matrix).min() > 0.98:
        # With the same frame, what is border in one may hold a line of text in the other.
        bordered, other = (second, first) if ours == WHOLE else (first, second)
        if abs(int(bordered[0, 0]) - int(other[0, 0])) < 8:
            return WHOLE, WHOLE
    return ours, theirs


def _shares(matrix: Matrix) -> Pixels:
    """The share of each picture that the other shows too, as a (2,) array."""
    shared = overlap(matrix)
    return np.array([outlines.area(shared), outlines.area(outlines.project(matrix, shared))])


def _is_reframed(matrix: Matrix, side: int) -> bool:
    """Whether each sticks a little out of the other, as when a camera drifts. Crops rarely do."""
    shares = _shares(matrix)
    return bool(shares.min() > 0.9 and shares.max() < 1 - 1 / side)


def _differences(pair: Overlay) -> tuple[float, float, float]:
    """The worst change, motion and recolouring anywhere, in the units of their limits."""
    ours, theirs = (
        cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb).astype(np.float32)
        for picture in (pair.first, pair.second)
    )
    chosen = sample(pair.inside)
    forth, back = _unexplained(ours, theirs, chosen), _unexplained(theirs, ours, chosen)
    inside = pair.inside.astype(np.float32)
    changes = [_change(e, t, inside) for e, t in ((forth, theirs), (back, ours))]
    motions = [_motion(e, t, inside) for e, t in ((forth, theirs), (back, ours))]
    return float(np.minimum(*changes).max()), float(np.minimum(*motions).max()), 0.0


def _unexplained(source: Pixels, target: Pixels, chosen: Pixels) -> Pixels:
    luma, red, blue = cv2.split(source)
    terms = [np.maximum(luma - knot, 0) for knot in KNOTS]
    terms += [np.ones_like(luma), red - 128, blue - 128, luma - cv2.blur(luma, (3, 3))]
    design = np.array(terms).reshape(len(terms), -1)
    rows = design[:, chosen].astype(float)
    wanted = target[..., 0]
    weights = np.linalg.solve(rows @ rows.T + np.eye(len(rows)), rows @ wanted.take(chosen))
    return np.asarray(wanted - (weights.astype(np.float32) @ design).reshape(luma.shape))


def _change(error: Pixels, target: Pixels, inside: Pixels) -> Pixels:
    luma = target[..., 0].copy()
    detail = luma - cv2.blur(luma, (9, 9))
    error = (error - cv2.blur(error, (9, 9))) * inside
    allowed = 25 + 0.1 * cv2.blur(detail * detail, (5, 5))
    return np.asarray(np.sqrt(np.abs(cv2.blur(error * error, (5, 5)) / allowed)))


def _motion(error: Pixels, target: Pixels, inside: Pixels) -> Pixels:
    across, down = slopes(target[..., 0].copy())
    error = error * inside
    pull = cv2.magnitude(cv2.blur(across * error, (13, 13)), cv2.blur(down * error, (13, 13)))
    return np.asarray(pull / (cv2.blur(across * across + down * down, (13, 13)) + 20))


def _surround(grey: Pixels, shared: outlines.Polygon, content: Box) -> Surround:
    if outlines.area(shared) > 1 - SLIVER:
        return "none"
    if outlines.area(shared) > content.width * content.height - SLIVER:
        return "plain"
    size = grey.shape[::-1]
    outside = filled(outlines.corners(content) * size, grey.shape) > filled(
        shared * size, grey.shape
    )
    counts = np.convolve(np.bincount(grey[outside], minlength=256), np.ones(5), "same")
    plain = 0.0
    for _ in range(3):  # a window has a few colours, and writing on them
        level = int(counts.argmax())
        plain += counts[level]
        counts[max(level - 4, 0) : level + 5] = 0
    return "plain" if plain > 0.7 * outside.sum() else "picture"


def _is_grey(picture: Pixels) -> bool:
    return bool((np.ptp(picture[::4, ::4], axis=2) > 6).mean() < 0.005)


def _is_toned(pair: Overlay) -> bool:
    """Compression leaves the mean colour of a large patch alone, and toning does not."""
    ours, theirs = (cv2.blur(picture, (15, 15)) for picture in (pair.first, pair.second))
    return bool(cv2.absdiff(ours, theirs).reshape(-1, 3)[sample(pair.inside)].mean() > 4)
