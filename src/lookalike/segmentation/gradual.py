"""Gradual transitions: fades through a blank frame, and dissolves."""

from __future__ import annotations

import numpy as np

from lookalike.segmentation.cuts import UNRELATED
from lookalike.segmentation.glimpses import Floats, Footage, Span

BLANK = 3.0
HOLD = 1.0
RAMP = 2.0
LENGTHS = 0.15 * 1.25 ** np.arange(13)
PROBES = np.arange(1, 6) / 6


def find_fades(footage: Footage) -> list[Span]:
    times, fades = footage.times, []
    edges = np.flatnonzero(np.diff(footage.contrast < BLANK, prepend=False, append=False))
    for first, stop in edges.reshape(-1, 2).tolist():
        before, after = _ramp(footage, first, -1), _ramp(footage, stop - 1, 1)
        if times[stop - 1] - times[first] > HOLD:
            fades += [(before, first), (stop - 1, after)]
        else:
            fades.append((before, after))
    return fades


def _ramp(footage: Footage, blank: int, direction: int) -> int:
    times, contrast = footage.times, footage.contrast
    frames = np.arange(blank, len(times) if direction > 0 else -1, direction)
    delay = np.abs(times[frames] - times[blank])
    near = delay <= RAMP
    near[:2] = True
    gain = contrast[frames[near]] - contrast[blank]
    return int(frames[np.argmax(gain - 0.7 * gain.max() * delay[near] / RAMP)])


def candidates(footage, barriers):
    times, colours = footage.times, footage.colours
    n = len(times)
    first = np.tile(np.arange(n), len(LENGTHS))
    last = np.searchsorted(times, times[first] + np.repeat(LENGTHS, n))
    first, last = first[last < n], last[last < n]
    crossed = np.cumsum(barriers)
    keep = (last - first > 2) & (crossed[first] == crossed[last])
    first, last = first[keep, None], last[keep, None]
    inner = first + np.rint(PROBES * (last - first)).astype(int).clip(1, last - first - 1)
    share = (times[inner] - times[first]) / (times[last] - times[first])
    gram = colours @ colours.T / colours.shape[1]

    def apart(i, j):
        return gram[i, i] + gram[j, j] - 2 * gram[i, j]

    whole = apart(first, last) + 25
    off = (
        (1 - share) * apart(first, inner)
        + share * apart(inner, last)
        - share * (1 - share) * (whole - 25)
    )
    stray = (off + 2).mean(axis=1) / whole[:, 0]
    d = footage.detail
    expected = np.hypot((1 - share) * d[first], share * d[last])
    level = (1 - share) * d[first] + share * d[last]
    dip = (level - d[inner]).sum(1) / ((level - expected).sum(1) + 0.5)
    misfit = np.sqrt(((d[inner] - expected) ** 2).mean(1)) / ((level - expected).mean(1) + 0.1)
    return first[:, 0], last[:, 0], whole[:, 0], stray, dip, misfit


def find_dissolves(footage: Footage, others: list[Span]) -> list[Span]:
    barriers = np.zeros(len(footage.times), bool)
    for a, b in others:
        barriers[a + 1 : b + 1] = True
    first, last, whole, stray, dip, misfit = candidates(footage, barriers)
    good = np.flatnonzero((stray < 0.25) & (misfit < 0.6) & (whole > 100))
    score = whole * (0.3 - stray) * (1 - misfit)
    tried = np.zeros(len(barriers), bool)
    found = []
    for i in good[np.argsort(-score[good])]:
        a, b = int(first[i]), int(last[i])
        if tried[a:b].mean() > 0.25:
            continue
        tried[a:b] = True
        if footage.unlikeness(a, b) > UNRELATED:
            found.append((a, b))
    return found
