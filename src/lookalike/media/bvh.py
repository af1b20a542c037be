"""Reading motion capture, as overlapping windows of a take."""

from __future__ import annotations

import math
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from lookalike.media import stick_figures
from lookalike.media.bvh_syntax import parse
from lookalike.media.kinds import Piece, Reading
from lookalike.media.picture import Picture
from lookalike.media.takes import Take

WINDOW, HOP = 4, 2  # seconds
SLACK = 0.1  # seconds at the end that don't earn another window
POSES = 3  # in a window's picture


@dataclass(frozen=True)
class Window:
    take: Take
    span: tuple[float, float]

    def picture(self, side: int) -> Picture:
        start, end = self.span
        times = start + (end - start) * (np.arange(POSES) + 0.5) / POSES
        image = stick_figures.draw(self.take, times if end - start > SLACK else times[:1], side)
        return Picture(image, image.size)


def read(file: BinaryIO, path: Path) -> Reading:
    take = parse(file)
    return Reading(_windows(take), duration=take.duration, damaged=take.damaged)


def figure(
    file: BinaryIO, start: float = 0, end: float | None = None, rate: float = 30
) -> tuple[list[int], NDArray[np.float32]]:
    """A stretch as a stick figure: each joint's parent, and (frames, joints, 3) positions.

    Y is up, and the unit is the file's. There is a bone from each joint to its parent, unless
    that is -1. Joints that only carry the figure about, such as a root on the floor, are left out.
    """
    take = parse(file)
    times = take.times(start, take.duration if end is None else min(end, take.duration), rate)
    joints, parents = stick_figures.drawn(take)
    return parents, take.positions(times)[:, joints].astype(np.float32)


def _windows(take: Take) -> Generator[Piece, None, None]:
    last = max(math.ceil((take.duration - WINDOW - SLACK) / HOP), 0)
    for number in range(last + 1):
        start = float(number * HOP)
        yield Window(take, (start, take.duration if number == last else start + WINDOW))
