"""Cuts: one shot gives way to another between two frames."""

from __future__ import annotations

from functools import cache

import numpy as np

from lookalike.segmentation.glimpses import Floats, Footage, Span

LEAST_CHANGE = 3.0  # grey levels
REPEAT = 0.15  # a change this much smaller than another is, beside it, a repeated frame
NEARBY = 0.26  # seconds
PEAK = 1.3
UNRELATED = 0.55
SPARSE = 0.9
FLASH = 0.3
SURE = 0.5


def find_cuts(footage: Footage) -> list[Span]:
    times = footage.times
    change = np.abs(np.diff(footage.colours, axis=0)).mean(axis=1)

    @cache
    def unlikeness(step: int) -> float:
        return footage.unlikeness(step, step + 1)

    cuts = []
    for step in np.flatnonzero(change > LEAST_CHANGE).tolist():
        if times[step + 1] - times[step] > SPARSE:
            if unlikeness(step) > UNRELATED:
                cuts.append((step, step + 1))
            continue
        rivals = _rivals(footage, change, step)
        peak = change[step] / (max(change[rivals], default=0) + 1)
        if peak < PEAK or unlikeness(step) < 0.25 or _is_flash(footage, change, step):
            continue
        excess = unlikeness(step) - max(map(unlikeness, rivals), default=0)
        if excess * peak > SURE:
            cuts.append((step, step + 1))
    return cuts


def _rivals(footage: Footage, change: Floats, step: int) -> list[int]:
    """On each side of a step, the one that shows how much that shot changes by itself."""
    times, rivals = footage.times, []
    first = min(int(np.searchsorted(times, times[step] - NEARBY)), step - 1)
    last = max(int(np.searchsorted(times, times[step] + NEARBY)), step + 2)
    for side in range(step - 1, max(first, 0) - 1, -1), range(step + 1, min(last, len(change))):
        moving = [i for i in side if change[i] > REPEAT * change[step]][:3]
        if len(moving) > 1:
            rivals.append(sorted(moving, key=change.__getitem__)[-2])
        elif side:
            rivals.append(min(side[:2], key=change.__getitem__))
    return rivals


def _is_flash(footage: Footage, change: Floats, step: int) -> bool:
    """Whether the picture on one side of a step comes back, soon, on the other."""
    times, colours = footage.times, footage.colours
    first, last = np.searchsorted(times, [times[step + 1] - FLASH, times[step] + FLASH])
    before, after = colours[first : step + 1], colours[step + 1 : last]
    if len(before) * len(after) < 2:
        return False
    apart = np.abs(before[:, None] - after).mean(axis=2)
    i, j = np.unravel_index(apart.argmin(), apart.shape)
    if apart[i, j] > 0.7 * change[step]:
        return False
    return footage.unlikeness(first + i, step + 1 + j) < UNRELATED
