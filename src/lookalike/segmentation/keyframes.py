"""Choosing the frames that stand for a passage."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats
from lookalike.descriptors.bars import content_box
from lookalike.geometry import Box
from lookalike.media.picture import Footage, Moment, Picture, Resolution
from lookalike.media.video.videos import Frame
from lookalike.segmentation.shots import Passage

LEAST_GAP = 1.0  # seconds between views
VIEW_CHANGE = 0.45  # seconds, times the share of the picture that has changed, that end a view
CHANGED = 10  # grey levels
BLACK = 24  # a frame is black if nearly all of it is darker than this


def key_frames(passage: Passage, resolution: Resolution) -> Iterator[Picture]:
    """One picture for each view: from its middle, inside any bars, not black or mid-transition."""
    if not (seen := passage.seen):
        return
    times, greys = np.array([s.time for s in seen]), np.stack([s.preview[..., 0] for s in seen])
    frames = {row: s.frame for row, s in enumerate(seen) if s.frame}
    cells = {row: greys[row].reshape(18, 4, 32, 4).mean((1, 3), np.float32) for row in frames}
    usable = np.array([row for row in frames if cells[row].max() > BLACK], np.int64)
    pure = np.ones(len(seen), bool)
    for transition in passage.transitions:
        pure &= (times < transition.start) | (times >= transition.end)
    if pure[usable].any():
        usable = usable[pure[usable]]
    elif passage.opening or passage.start == 0:  # a shot that is all dissolve still gets its best
        usable = usable[len(usable) // 2 :][:1]
    else:
        return
    if not len(usable):
        return

    shot = Footage(times, greys, content_box(greys[usable]))
    views = _views(times - passage.end, cells, usable, shot.box)
    # Between them, the views' spans cover the whole passage.
    edges = [0, *(view[0] for view in views[1:]), len(seen)]
    for view, (first, last) in zip(views, pairwise(edges), strict=True):
        row = view[len(view) // 2]
        beside = sorted(usable[usable != row], key=lambda other: abs(other - row))[:2]
        picture, crop = _inside(frames[row], shot.box, resolution)
        moment = Moment(
            time=float(times[row]),
            frame_size=picture.size,
            crop=crop,
            span=Footage(times[first:last], greys[first:last], shot.box),
            shot=shot,
            neighbours=[partial(_cropped, frames[other], shot.box, resolution) for other in beside],
        )
        yield replace(picture.cropped(crop)[0], moment=moment)


def _views(
    times: NDArray[np.float64], cells: Mapping[int, Floats], rows: NDArray[np.int64], box: Box
) -> list[list[int]]:
    """Runs of rows. The more that changes, the sooner one ends; a still view never does.

    Times count up to 0, at the passage's end.
    """
    views = [[int(rows[0])]]
    for row in rows[1:].tolist():
        first = views[-1][0]
        difference = cells[row] - cells[first]
        changed = np.mean(np.abs(difference - np.median(difference)) > CHANGED)
        elapsed, left = times[row] - times[first], -times[row]
        due = elapsed * changed >= VIEW_CHANGE * box.width * box.height
        if due and elapsed >= LEAST_GAP and left >= LEAST_GAP / 2:
            views.append([])
        views[-1].append(row)
    return views


def _inside(frame: Frame, shares: Box, resolution: Resolution) -> tuple[Picture, Box]:
    picture = frame.picture(resolution)
    crop = Box(*(round(share * side) for share, side in zip(shares, picture.size * 2, strict=True)))
    crop = crop.clipped(picture.size)
    return picture, crop if min(crop[2:]) >= 1 else Box(0, 0, *picture.size)


def _cropped(frame: Frame, shares: Box, resolution: Resolution) -> Picture:
    picture, crop = _inside(frame, shares, resolution)
    return picture.cropped(crop)[0]
