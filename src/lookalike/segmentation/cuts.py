"""Cuts: one shot gives way to another between two frames. Step i leads from frame i to i + 1."""

from functools import cache

import numpy as np

from lookalike.arrays import Floats
from lookalike.segmentation.preview_frames import RELATED, SPARSE, UNRELATED, MeasuredFootage, Span

LEAST_CHANGE = 3.0  # grey levels
NEARBY = 0.26  # seconds either side of a step, over which a shot's own change is judged
REPEAT = 2.0  # grey levels: a step that changes less may be only a repeated frame
PEAK = 1.2  # times the nearby change: the least that is worth matching blocks for
SURE = 0.42  # the least product of that ratio and the unlikeness in excess of the nearby steps'
JUMP = 0.3  # the least unlikeness of a jump cut, which keeps much of the view
PALETTE = 16.0  # grey levels: sparse frames with closer colours may be one shot that has moved
FLASH = 0.3  # seconds
RETURN = 0.7  # the picture has come back when it differs by less than this share of the step


def find_cuts(footage: MeasuredFootage) -> list[Span]:
    """The steps that change far more than their neighbours, in ways that motion can't explain.

    The peak test is Yeo and Liu's (1995). Here it only picks candidates, and block matching then
    decides, so that a weak peak in fast action counts if the views are unrelated, and a strong one
    in a still scene if they are merely displaced. Sparse frames are judged pair by pair.
    """
    change = np.abs(np.diff(footage.colors, axis=0)).mean(axis=1)
    sparse = np.diff(footage.times) > SPARSE

    @cache
    def unlikeness(step: int) -> float:
        return footage.unlikeness(step, step + 1)

    def is_cut(step: int) -> bool:
        if sparse[step]:
            return _palette_change(footage, step) > PALETTE and unlikeness(step) > UNRELATED
        rivals = _rivals(footage, change, step)
        peak = float(change[step] / (max(change[rivals], default=0) + 1))
        if peak < PEAK or unlikeness(step) < max(JUMP, SURE / peak):
            return False
        excess = unlikeness(step) - max(map(unlikeness, rivals), default=0)
        return excess * peak > SURE and not _is_flash(footage, change, step)

    steps = {step for step in np.flatnonzero(change > LEAST_CHANGE).tolist() if is_cut(step)}
    # A frame that mixes the two shots, as deinterlacing leaves, makes two steps of one cut.
    echoes = {
        min(step, step + 1, key=lambda i: change[i])
        for step in steps
        if step + 1 in steps and not sparse[step : step + 2].any()
    }
    return [(step, step + 1) for step in sorted(steps - echoes)]


def _palette_change(footage: MeasuredFootage, step: int) -> float:
    """The earth mover's distance between two frames' histograms, summed over Y, U and V."""
    old, new = np.sort(footage.colors[step : step + 2].reshape(2, -1, 3), axis=1)
    return float(np.abs(new - old).mean(axis=0).sum())


def _rivals(footage: MeasuredFootage, change: Floats, step: int) -> list[int]:
    """For each side of a step, a step that shows how much the shot there changes by itself.

    It is the second largest of the nearest three that move, since the largest may be another cut.
    """
    times, rivals = footage.times, []
    first, stop = np.searchsorted(times, [times[step] - NEARBY, times[step] + NEARBY]).tolist()
    before = range(step - 1, max(min(first, step - 2), 0) - 1, -1)
    after = range(step + 1, min(max(stop, step + 3), len(change)))
    for side in before, after:
        moving = [i for i in side if change[i] > min(REPEAT, change[step] / 6)][:3]
        if len(moving) > 1:
            rivals.append(sorted(moving, key=lambda i: change[i])[-2])
        elif side:
            rivals.append(min(side[:2], key=lambda i: change[i]))
    return rivals


def _is_flash(footage: MeasuredFootage, change: Floats, step: int) -> bool:
    """Whether a picture from just before a step is seen again just after it."""
    times, colors = footage.times, footage.colors
    first, stop = np.searchsorted(times, [times[step + 1] - FLASH, times[step] + FLASH]).tolist()
    before, after = colors[first : step + 1], colors[step + 1 : stop]
    if not (len(before) and len(after)):
        return False
    apart = np.array([np.abs(after - frame).mean(axis=1) for frame in before])
    i, j = divmod(int(apart.argmin()), len(after))
    returned = apart[i, j] < RETURN * change[step]
    return bool(returned) and footage.unlikeness(first + i, step + 1 + j) < RELATED
