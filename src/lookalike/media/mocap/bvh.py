"""Reading motion capture, as overlapping windows of a take."""

import math
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from lookalike.media.kinds import Piece, Reading
from lookalike.media.mocap import stick_figures
from lookalike.media.mocap.bvh_syntax import parse
from lookalike.media.mocap.takes import Take
from lookalike.media.picture import Picture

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


def _windows(take: Take) -> Generator[Piece, None, None]:
    last = max(math.ceil((take.duration - WINDOW - SLACK) / HOP), 0)
    for number in range(last + 1):
        start = float(number * HOP)
        yield Window(take, (start, take.duration if number == last else start + WINDOW))
