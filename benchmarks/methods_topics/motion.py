"""How shots move, in real footage."""

import math

import av
import cv2
import numpy as np

import lookalike
from lookalike.descriptors.motion import motion as described
from lookalike.features.motion import Motion

SIZE = 128, 72  # of the frames that indexing gives the descriptor
LEAST_SECONDS = 1.0
MARGIN = 0.1  # seconds that are left out at each end of a shot
SECONDS = 2.0  # of a shot, to which a move is added
# Each second: shares of the frame's sides in x and y, the logarithm of the zoom, and radians.
MOVES = 0.1 * np.vstack([np.eye(4), -np.eye(4)])
ROOM = 1.5  # the enlargement that keeps a moving frame inside the picture


def motion(bench):
    """Half of a shot finds its other half, and a camera move that is added to it is measured."""
    videos = [*bench.files("films"), *bench.files("shots")]
    shots = [s for v in videos for s in bench.kept(f"shots/{v.name}", lambda v=v: _shots(v))]
    firsts, seconds = zip(*(_halves(*shot) for shot in shots), strict=True)
    scores = np.array([Motion().similarity(np.array(seconds), first) for first in firsts])
    ranks = (scores >= scores.diagonal()[:, None]).sum(axis=1)
    print(f"  {len(shots)} shots: the other half is first for {np.mean(ranks == 1):.3f}")
    print(f"  and in the first five for {np.mean(ranks <= 5):.3f}; by chance {5 / len(shots):.3f}")

    added = np.array([_added(*shot) for shot in shots])
    named = (added @ MOVES.T).argmax(axis=2) == np.arange(len(MOVES))
    errors = np.linalg.norm(added - MOVES, axis=2) / np.linalg.norm(MOVES, axis=1)
    print(f"  of {len(MOVES)} moves added to each, {named.mean():.3f} are told right")
    print(
        "  relative error: median {:.2f}, ninth decile {:.2f}".format(
            *np.quantile(errors, [0.5, 0.9])
        )
    )


def _added(times, greys):
    """For each of MOVES, how the camera's measured motion changes when that move is added."""
    own, *moved = (described(*_moved(times, greys, move))[:4] for move in (np.zeros(4), *MOVES))
    return np.subtract(moved, own)


def _shots(video):
    """The times and small grey frames of each shot that is long enough."""
    with av.open(video) as container:
        frames = [
            (f.time, f.reformat(*SIZE, "gray", interpolation="AREA").to_ndarray())
            for f in container.decode(video=0)
        ]
    times, greys = map(np.array, zip(*frames, strict=True))
    times -= times[0]
    long = [s for s in lookalike.detect_shots(video) if s.end - s.start >= LEAST_SECONDS]
    inside = ((times > shot.start + MARGIN) & (times < shot.end - MARGIN) for shot in long)
    return [(times[rows], greys[rows]) for rows in inside]


def _halves(times, greys):
    middle = len(times) // 2
    return described(times[:middle], greys[:middle]), described(times[middle:], greys[middle:])


def _moved(times, greys, move):
    """The middle of a shot, as a camera that makes this further move would have seen it."""
    offsets = times - times.mean()
    rows = np.flatnonzero(np.abs(offsets) <= SECONDS / 2)
    frames = []
    for row in rows:
        x, y, zoom, roll = move * offsets[row]
        centre = np.divide(SIZE, 2).tolist()
        matrix = cv2.getRotationMatrix2D(centre, -math.degrees(roll), ROOM * math.exp(zoom))
        matrix[:, 2] += np.multiply((x, y), SIZE)
        frames.append(cv2.warpAffine(greys[row], matrix, SIZE))
    return times[rows], np.array(frames)
