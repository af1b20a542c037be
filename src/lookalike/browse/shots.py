"""The shots of a video file. It need not be in a library."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace

from lookalike.paths import PathLike, as_paths
from lookalike.search.examples import Example

# More than the cores, so that decoding runs ahead while frames are being looked at.
DECODERS = min(2 * (os.cpu_count() or 1), 16)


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

    from lookalike.segmentation.shots import passages

    shots = Shots()
    # BLAS's own threads would only spin on the cores that the decoder needs.
    with Example(as_paths([video])[0]).video() as opened, threadpool_limits(1):
        for passage in passages(opened.frames(threads=DECODERS)):
            if passage.opening or not shots:
                shots.append(Shot(passage.start, passage.end, passage.opening))
            else:
                shots[-1] = replace(shots[-1], end=passage.end)
        shots.damaged = opened.damaged
    return shots
