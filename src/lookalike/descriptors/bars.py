"""Letterbox and pillarbox bars."""

import numpy as np
from numpy.typing import NDArray

from lookalike.geometry import Box

PALEST = 48  # grey level: bars are black, but a copy may have been brightened
NOISE = 3  # grey levels above the bar that still count as bar
EDGE = 0.35  # the picture begins at once along this share of the two bars' length
DEEPEST = 0.4  # share of a side: upright video in a wide frame leaves bars of 0.34


def content_box(greys: NDArray[np.uint8]) -> Box:
    """(n, height, width) frames -> the part inside their bars, in shares of the sides.

    Bars come in pairs of equal depth, are evenly dark and end in a straight edge, which a dark
    scene lacks. A logo or subtitles may lie on them.
    """
    if not len(greys):
        return Box(0.0, 0.0, 1.0, 1.0)
    mean = greys.mean(axis=0)
    y, x = _depth(mean), _depth(mean.T)
    # Inside one pair of bars, the edge of a second pair is a larger share of what is left.
    if y and not x:
        x = _depth(_inside(mean, y).T)
    elif x and not y:
        y = _depth(_inside(mean.T, x).T)
    return Box(x, y, 1 - 2 * x, 1 - 2 * y)


def _inside(rows: NDArray[np.float64], depth: float) -> NDArray[np.float64]:
    skipped = round(depth * len(rows))
    return rows[skipped : len(rows) - skipped]


def _depth(rows: NDArray[np.float64]) -> float:
    """The share of the rows that each of the top and bottom bars takes."""
    folded = np.hstack([rows, rows[::-1]])[: int(DEEPEST * len(rows)) + 2]
    level = np.median(folded[0])
    lit = (np.abs(folded - level) > NOISE).mean(axis=1)
    edge = int(np.argmax(lit > EDGE + 0.05))
    if level > PALEST or not 0 < edge < len(lit) - 2:
        return 0.0
    if lit[edge + 1] - lit[max(edge - 2, 0)] < EDGE or lit[:edge].min() > 0.1:
        return 0.0
    # The two rows at the edge may be part bar, or hold ringing: their brightness says how much.
    light = np.abs(folded[edge : edge + 3] - level).mean(axis=1)
    picture = np.minimum(light[:2] / max(light[2], NOISE), 1)
    return float(edge + (1 - picture[0]) + (1 - picture[1]) * (picture[0] < 0.2)) / len(rows)
