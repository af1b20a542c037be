"""The shots of a video file. It need not be in a library."""

from __future__ import annotations

import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise

from lookalike.retrieval.examples import Example
from lookalike.retrieval.filters import PathLike, as_paths

SHORTEST_SPAN = 15  # seconds that are worth a thread of their own


@dataclass(frozen=True)
class Shot:
    """Seconds from the start of playback. A gradual transition is shared at its middle."""

    start: float
    end: float
    transition: str | None = None  # "cut", "fade" or "dissolve", into this shot


class Shots(list[Shot]):
    damaged = False  # whether part of the video could not be read


def detect_shots(video: PathLike) -> Shots:
    """Every shot, in order and with no gaps."""
    from threadpoolctl import threadpool_limits

    example = Example(as_paths([video])[0])
    with example.video() as opened:
        seconds = opened.seekable_seconds()
    count = max(1, min(os.cpu_count() or 1, int(seconds / SHORTEST_SPAN)))
    spans = pairwise([*(seconds * n / count for n in range(count)), math.inf])
    # BLAS's own threads would only spin on the cores that the spans need.
    with threadpool_limits(1), ThreadPoolExecutor(count) as threads:
        parts = list(threads.map(partial(_pieces, example, alone=count == 1), spans))
    shots = Shots()
    for piece in chain(*parts):
        if piece.transition or not shots:
            shots.append(piece)
        else:
            shots[-1] = replace(shots[-1], end=piece.end)
    shots.damaged = any(part.damaged for part in parts)
    return shots


def _pieces(example: Example, span: tuple[float, float], alone: bool) -> Shots:
    """A piece with no transition goes on from the one before."""
    from lookalike.segmentation.shots import passages
    from lookalike.segmentation.transitions import CONTEXT

    start, end = max(span[0] - CONTEXT, 0), span[1] + CONTEXT
    with example.video() as video:
        frames = video.frames(start, end, threads=0 if alone else 1, lead=True, rough=True)
        pieces = Shots(Shot(p.start, p.end, p.opening) for p in passages(frames, *span))
        pieces.damaged = video.damaged
    return pieces
