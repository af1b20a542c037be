"""Votes for where a clip may lie, and the trial of each such place."""

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Array
from lookalike.descriptors.fingerprint import RATE
from lookalike.matching.alignment.fitting import best_offset, fit, guess
from lookalike.matching.alignment.footage import Clip, Source
from lookalike.matching.alignment.verifying import SHORTEST, Alignment, verify

MARGIN = 15.0  # seconds around a candidate that `align` searches: in a still shot, votes are vague


def candidates(
    videos: Array, stored_times: Array, query_times: Array, distances: Array, most: int = 5
) -> list[tuple[int, float]]:
    """(n,) matches of a probe and a stored sample -> (video, offset) pairs, best first.

    A Hough transform with overlapping bins of one second. Each of the clip's frames votes once in
    a bin, with a weight that halves every three bits of its best distance.
    """
    order = np.argsort(distances, kind="stable")
    halves = np.floor(2 * (stored_times - query_times)[order])
    votes = np.vstack(
        [np.column_stack([videos[order], halves + up, query_times[order]]) for up in (0, 1)]
    )
    weights = np.tile(0.5 ** (distances[order] / 3), 2)
    votes, which = np.unique(votes, axis=0, return_inverse=True)
    best = np.zeros(len(votes))
    np.maximum.at(best, which.ravel(), weights)
    bins, which = np.unique(votes[:, :2], axis=0, return_inverse=True)
    bins = bins[np.argsort(-np.bincount(which.ravel(), best), kind="stable")]
    chosen: list[tuple[int, float]] = []
    while len(bins) and len(chosen) < most:
        video, offset = int(bins[0, 0]), float(bins[0, 1] / 2)
        chosen.append((video, offset))
        bins = bins[(bins[:, 0] != video) | (np.abs(bins[:, 1] / 2 - offset) > MARGIN - 1)]
    return chosen


def align(clip: Clip, stored: NDArray[np.void], offset: float) -> Alignment | None:
    """Verify that `stored`, a video's samples, holds the clip within `MARGIN` of `offset`.

    The best of the fixed crops and a rough offset are refined together. Then frames must look
    alike, and so must what changes between them, which tells footage from a similar shot.
    """
    if not clip.informative or len(stored) < SHORTEST * RATE:
        return None
    stored = stored[np.argsort(stored["time"], kind="stable")]
    source = Source(stored["time"].astype(np.float64), stored["thumbnail"].astype(np.float32))
    offsets = offset + np.arange(-MARGIN, MARGIN, 1 / 16)
    verdicts = []
    for crop, rough in guess(clip, source, offsets[::2]):
        crop, fitted = fit(clip, source, crop, rough)
        for _ in range(2):  # the fit goes by looks, so what changes has the last word on time
            timed = best_offset(clip, source, crop, offsets)
            if abs(timed - fitted) < 0.06:
                break
            crop, fitted = fit(clip, source, crop, timed, free=False)
        if verdict := verify(clip, source, crop, fitted):
            verdicts.append(verdict)
    return max(verdicts)[1] if verdicts else None
