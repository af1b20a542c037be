"""Fades: the picture sinks into a blank frame of any colour, or rises out of one."""

import numpy as np

from lookalike.segmentation.preview_frames import RELATED, SPARSE, MeasuredFootage, Span

BLANK = 2.5  # grey levels of contrast
HOLD = 1.5  # seconds: a longer blank is a shot of its own
LEADER = 0.4  # seconds
RAMP = 1.5  # seconds: the most that is followed either side of a blank
AHEAD = 0.15  # seconds over which a ramp must go on rising, so that repeated frames don't end it
LEVEL = 0.35  # a ramp ends where its slope falls to this share of its mean slope
BLINK = 0.7  # seconds: losing one view for less than this is a flash, or something passing


def find_fades(footage: MeasuredFootage) -> tuple[list[Span], list[Span]]:
    """The fades between shots, and the other spans that go blank, where no shot starts.

    After Lienhart (1999): find the blank frames, then follow the contrast outwards for as long
    as it rises. Either side may be abrupt. The other spans are flashes, and the fades in and out
    at the two ends of the footage.
    """
    times, contrast = footage.times, footage.contrast
    fades: list[Span] = []
    others: list[Span] = []
    edges = np.flatnonzero(np.diff(contrast < BLANK, prepend=False, append=False))
    for first, stop in edges.reshape(-1, 2).tolist():
        last = stop - 1
        before, after = _ramp_end(footage, first, -1), _ramp_end(footage, last, 1)
        if times[last] - times[first] > HOLD:
            ramps = [(before, first), (last, after)]
            fades += [(a, b) for a, b in ramps if max(contrast[[a, b]]) > 2 * BLANK]
        elif first == 0 or stop == len(times):
            # A leader or a tail that is cut to, not faded, is a short shot too.
            cut = (last, after) if first == 0 else (before, first)
            abrupt = cut[1] - cut[0] == 1 and max(contrast[list(cut)]) > 2 * BLANK
            if abrupt and times[last] - times[first] >= LEADER:
                fades.append(cut)
            else:
                others.append((before, after))
        elif before < first and last < after and max(contrast[[before, after]]) > 2 * BLANK:
            (others if _is_blink(footage, before, after) else fades).append((before, after))
    return fades, others


def _is_blink(footage: MeasuredFootage, before: int, after: int) -> bool:
    """Whether a span is brief, and the view after it is the view before."""
    times = footage.times
    if times[after] - times[before] >= BLINK:
        return False
    # Contrast peaks while a passing object still hides half the view, so also look further out.
    wider = np.searchsorted(times, [times[before] - AHEAD, times[after] + AHEAD])
    pairs = (before, after), wider.clip(max=len(times) - 1).tolist()
    return any(footage.unlikeness(*pair) < RELATED for pair in pairs)


def _ramp_end(footage: MeasuredFootage, blank: int, direction: int) -> int:
    """The frame at which contrast stops rising, going back (-1) or on (1) from a blank one."""
    delay = np.abs(footage.times[blank::direction] - footage.times[blank])
    if len(delay) == 1 or delay[1] > SPARSE:
        return blank
    delay = delay[delay <= RAMP]
    gain = footage.contrast[blank::direction][: len(delay)] - footage.contrast[blank]
    slope = (np.interp(delay + AHEAD, delay, gain) - gain) / AHEAD
    rising = (slope * delay > LEVEL * gain)[1:]
    return blank + direction * (1 + int(rising.argmin()))
