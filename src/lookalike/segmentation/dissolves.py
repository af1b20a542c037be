"""Dissolves: frames that are a mixture of two shots, in a proportion that moves with time."""

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats
from lookalike.segmentation.preview_frames import SPARSE, UNRELATED, MeasuredFootage, Pixels, Span

Indices = NDArray[np.intp]

LENGTHS = 0.11 * 1.22 ** np.arange(16)  # seconds: the spans tried from each frame, up to 2.2
PROBES = np.arange(1, 6) / 6  # where in a span its frames are compared with a mixture
BATCH = 256  # first frames at a time, to keep the table of distances small
LEAST_CHANGE = 8.0  # grey levels, root mean square, between the two ends
MOST_STRAY = 0.35  # loose, since motion strays too
MOST_MISFIT = 0.3  # a mean log ratio
STEADY = 0.95  # the most misfit, as a share of that of a shot whose detail does not dip
DRIFT = 1.5  # the drift that a span must show, for each unit of its misfit

CANDIDATE = np.dtype([("merit", float), ("first", int), ("last", int), ("misfit", float)])


def find_dissolves(footage: MeasuredFootage, taken: list[Span]) -> list[Span]:
    """The dissolves that overlap neither each other nor the spans already taken.

    Spans of many lengths from every frame are screened by two cheap tests, `stray` and `misfit`.
    The best of those that overlap must then join unrelated views, and pass the test of `drift`.
    """
    blocked = np.diff(footage.times) > SPARSE
    for first, last in taken:
        blocked[first:last] = True
    batches = [_screen(footage, first, last) for first, last in _spans(footage, blocked)]
    queue = np.concatenate([np.empty(0, CANDIDATE), *batches])
    queue = queue[np.argsort(-queue["merit"], kind="stable")]
    found: list[Span] = []
    while len(queue):
        _, first, last, error = queue[0].item()
        shared = np.minimum(queue["last"], last) - np.maximum(queue["first"], first)
        if (
            footage.unlikeness(first, last) > UNRELATED
            and drift(footage.lumas[first : last + 1]) > DRIFT * error
        ):
            found.append((first, last))
            queue = queue[shared <= 0]
        else:  # much the same span would fail again
            covered = np.maximum(queue["last"], last) - np.minimum(queue["first"], first)
            queue = queue[2 * shared <= covered]
    return sorted(found)


def stray(before: Floats, after: Floats, whole: Floats, share: Floats) -> Floats:
    """How far the probes of each span lie from the mixtures of its ends, as a share of `whole`.

    `before` and `after` (spans, probes) are squared distances from the probes to the two ends,
    `whole` (spans, 1) that between the ends, and `share` how far through its span each probe is.
    Stewart's theorem then gives the distance to the mixture. A dissolve between still shots gives
    0, and a run of unrelated frames 0.8.
    """
    off = (1 - share) * before + share * after - share * (1 - share) * whole
    return np.asarray((off / whole).mean(axis=1))


def misfit(first: Floats, probes: Floats, last: Floats, share: Floats) -> tuple[Floats, Floats]:
    """Mean log ratios of each span's detail to that of a dissolve, and to that of a steady shot.

    Unrelated pictures add in variance, so detail dips on the way from one to the other (Alattar,
    1993), whether or not they move. Here the dip must show in every region. `first` and `last`
    are (spans, 1, regions), `probes` (spans, probes, regions) and `share` (spans, probes, 1).
    """
    old, new = (1 - share) * first, share * last
    dipping, steady = (
        np.abs(np.log((probes + 1) / (expected + 1))).mean(axis=(1, 2))
        for expected in (np.sqrt(old * old + new * new), old + new)
    )
    return dipping, steady


def drift(lumas: Pixels) -> float:
    """How steadily frames (n, height, width) turn into the last, once motion is taken out.

    The mean correlation, over six stages, between what optical flow (Kroeger et al., 2016) leaves
    unexplained and the difference of the two ends. Motion leaves noise, and a dissolve a share of
    that very difference.
    """
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    flow.setFinestScale(0)
    grid = np.indices(lumas.shape[1:], np.float32)[::-1].transpose(1, 2, 0)
    whole = lumas[-1].astype(np.float32) - lumas[0]
    stages = np.unique(np.linspace(0, len(lumas) - 1, 7).round().astype(int))
    agreements = []
    for old, new in pairwise(lumas[stages]):
        x, y = cv2.split(grid + flow.calc(old, new, np.zeros(grid.shape, np.float32)))
        moved = cv2.remap(new, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        left = moved.astype(np.float32) - old
        agreements.append(cv2.matchTemplate(left, whole, cv2.TM_CCOEFF_NORMED).item())
    return float(np.mean(agreements))


def _screen(footage: MeasuredFootage, first: Indices, last: Indices) -> NDArray[np.void]:
    """The candidates among a batch of spans: those that pass the cheap tests."""
    times, detail, base = footage.times, footage.detail, first.min()
    probes = first + np.rint(PROBES * (last - first)).astype(int).clip(1, last - first - 1)
    share = ((times[probes] - times[first]) / (times[last] - times[first])).astype(np.float32)
    apart = _distances(footage.colors[base : last.max() + 1])
    a, p, b = first - base, probes - base, last - base
    whole = apart[a, b]
    strays = stray(apart[a, p], apart[p, b], np.maximum(whole, 1), share)
    near = (whole[:, 0] > LEAST_CHANGE**2) & (strays < MOST_STRAY)
    first, probes, last = first[near], probes[near], last[near]
    errors, steady = misfit(detail[first], detail[probes], detail[last], share[near, :, None])
    # Part of a dissolve changes less than all of it, and more than all of it fits worse.
    merits = whole[near, 0] * (MOST_STRAY - strays[near]) * (MOST_MISFIT - errors)
    candidates = np.rec.fromarrays([merits, first[:, 0], last[:, 0], errors], dtype=CANDIDATE)
    return np.asarray(candidates[errors < np.minimum(MOST_MISFIT, STEADY * steady)])


def _spans(
    footage: MeasuredFootage, blocked: NDArray[np.bool_]
) -> Iterator[tuple[Indices, Indices]]:
    """Batches of first and last frames, each (spans, 1), with at least two frames between."""
    times, count = footage.times, len(footage.times)
    chunk = np.cumsum(np.r_[False, blocked])
    for start in range(0, count, BATCH):
        firsts = np.arange(start, min(start + BATCH, count))[:, None]
        lasts = np.searchsorted(times, times[firsts] + LENGTHS).clip(max=count - 1)
        fresh = np.diff(lasts, prepend=-1) > 0
        keep = fresh & (lasts - firsts > 2) & (chunk[firsts] == chunk[lasts])
        keep &= times[lasts] > times[firsts]
        if keep.any():
            yield firsts[keep.nonzero()[0]], lasts[keep][:, None]


def _distances(colors: Floats) -> Floats:
    """Mean squared differences (n, n) between the rows of (n, values)."""
    products = colors @ colors.T
    squares = products.diagonal()
    return np.asarray(((squares - products) + (squares[:, None] - products)) / colors.shape[1])
