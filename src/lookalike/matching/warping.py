"""Finding a short sequence inside long ones, by subsequence dynamic time warping."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats

Frames = NDArray[np.int64]

MOST_STEP = 3  # frames of the long sequence for one of the query
GAP = MOST_STEP  # between sequences that are laid end to end, too wide to step over


class Paths(NamedTuple):
    """For each frame of a sequence, the best path that ends there."""

    costs: Floats  # the mean over the query's frames
    starts: Frames


def warp(query: Floats, sequences: Sequence[Floats], bend: float) -> list[Paths]:
    """Match every frame of an (m, d) query, in order, to one of each (n, d) sequence.

    From one frame to the next, the match moves on by 0 to MOST_STEP frames, and pays `bend` for
    each frame more or fewer than 1. As a step depends only on the row before, a whole row is
    computed at once, for all the sequences. A match costs the Euclidean distance, after sliding by
    up to half a frame along the sequence's tangent, as the two are seldom sampled in step.
    """
    ends = np.cumsum([GAP + len(sequence) for sequence in sequences])
    places = [slice(end - len(s), end) for end, s in zip(ends, sequences, strict=True)]
    frames, tangents = np.zeros((2, ends[-1], query.shape[1]), np.float32)
    walls = np.full(len(frames), np.inf, np.float32)
    for place, sequence in zip(places, sequences, strict=True):
        frames[place], walls[place] = sequence, 0
        tangents[place] = np.gradient(sequence, axis=0) if len(sequence) > 1 else 0
    squares = np.vecdot(frames, frames) + walls
    lengths, offsets = np.vecdot(tangents, tangents) + 1e-9, np.vecdot(tangents, frames)

    totals, starts = np.zeros(len(frames), np.float32), np.arange(len(frames))
    for row, frame in enumerate(query):
        if row:
            totals, starts = _stepped(totals, starts, bend)
        along = tangents @ frame - offsets
        slide = np.clip(along / lengths, -0.5, 0.5)
        saved = slide * (2 * along - slide * lengths)
        totals += np.sqrt(np.maximum(squares - 2 * (frames @ frame) + frame @ frame - saved, 0))
    totals /= len(query)
    return [Paths(totals[place], starts[place] - place.start) for place in places]


def _stepped(totals: Floats, starts: Frames, bend: float) -> tuple[Floats, Frames]:
    best, origins = totals + np.float32(bend), starts.copy()
    for step in range(1, MOST_STEP + 1):
        arriving = totals[:-step] + np.float32(bend * (step - 1))
        better = arriving < best[step:]
        np.copyto(best[step:], arriving, where=better)
        np.copyto(origins[step:], starts[:-step], where=better)
    return best, origins
