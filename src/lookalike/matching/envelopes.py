"""Whether two videos show different things at one moment, in as much detail as both have.

A frame of one is compared with the other's envelope: the darkest and the lightest that each pixel
is around that time. So frames need not be paired, and motion, blending and another frame rate
leave no residue. What does is a thing that only one of them shows.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from lookalike.matching.orientations import nearest
from lookalike.matching.outlines import Matrix
from lookalike.matching.registration import (
    Boxes,
    Pixels,
    inside_border,
    overlay,
    refine,
    register,
    sample,
)
from lookalike.matching.residuals import tone_curves

SIDE = 1920  # the long side at which frames are wanted
PLACE = 5  # pixels a side, over which an error is averaged
BUSY = 90  # percentile of contrast above which places show how much a codec has changed edges
LEAST_CHANGE = 14  # grey levels
NEARLY_EXACT = 0.1  # share of a side


class Envelope(NamedTuple):
    """Grey (h, w) pictures of a short run of frames."""

    middle: Pixels
    darkest: Pixels
    lightest: Pixels
    frames: int

    @classmethod
    def of(cls, middle: Pixels, others: Iterable[Pixels]) -> Envelope:
        darkest, lightest, frames = middle, middle, 1
        for other in others:
            darkest, lightest = np.minimum(darkest, other), np.maximum(lightest, other)
            frames += 1
        return cls(middle, darkest, lightest, frames)


def change(first: Envelope, second: Envelope) -> float:
    """The difference at the worst place, where 1 is the most that their coding explains.

    It is 0 if they can't be laid over each other, as nothing can then be told.
    """
    greys = first.middle, second.middle
    matrix = register(*(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB) for grey in greys))
    if matrix is None:
        return 0.0
    boxes = inside_border(first.middle), inside_border(second.middle)
    matrix = refine(*greys, matrix, boxes, sides=(256, 512))
    fitted = _change(first, second, matrix, boxes)
    # In a pan, the fit also takes up the time between the frames, and misplaces what stays still.
    exact = nearest(matrix).matrix
    if fitted > 1 and np.abs(matrix - exact).max() < NEARLY_EXACT:
        return min(fitted, _change(first, second, exact, boxes))
    return fitted


def _change(first: Envelope, second: Envelope, matrix: Matrix, boxes: Boxes) -> float:
    # The middle, darkest and lightest pictures are resampled together, as channels.
    if not (pair := overlay(np.dstack(first[:3]), np.dstack(second[:3]), matrix, boxes, SIDE)):
        return 0.0
    chosen = sample(pair.inside)
    middles = (
        each[..., 0].take(chosen)[:, None].repeat(3, 1) for each in (pair.first, pair.second)
    )
    curve = tone_curves(*middles)
    ours, theirs = (
        np.moveaxis(each, 2, 0).astype(np.float32)
        for each in (cv2.LUT(pair.first, curve), pair.second)
    )
    # A faster video has frames in which a moving thing is where the slower one never shows it.
    own = ours[[1, 2] if first.frames > second.frames + 1 else [0, 0]]
    other = theirs[[1, 2] if second.frames > first.frames + 1 else [0, 0]]
    gaps = np.maximum(_gap(own, theirs[1:]), _gap(other, ours[1:]))
    errors = np.sqrt(np.abs(cv2.blur(np.square(gaps), (PLACE, PLACE))))
    return float((errors / _allowed(ours, theirs, chosen))[pair.inside].max())


def _allowed(ours: Pixels, theirs: Pixels, chosen: Pixels) -> Pixels:
    """The error that coding explains at each place: more at edges, and where both videos move."""
    place = np.ones((PLACE, PLACE))
    contrast = cv2.morphologyEx((ours[0] + theirs[0]) / 2, cv2.MORPH_GRADIENT, place)
    motion = cv2.dilate(np.minimum(ours[2] - ours[1], theirs[2] - theirs[1]), place)
    busy = chosen[contrast.take(chosen) >= np.percentile(contrast.take(chosen), BUSY)]
    noise = np.percentile(np.abs(ours[0].take(busy) - theirs[0].take(busy)), 75)
    return np.asarray(LEAST_CHANGE + 6 * noise + 0.06 * contrast + 0.3 * motion)


def _gap(first: Pixels, second: Pixels) -> Pixels:
    """The distance between two (2, h, w) ranges of grey, which is 0 where they overlap."""
    return np.asarray(np.maximum(first[0] - second[1], second[0] - first[1]).clip(0))
