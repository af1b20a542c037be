"""Boxes, in pixels of the full-size picture as displayed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple

from lookalike.errors import UsageError


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @classmethod
    def inside(cls, numbers: Sequence[float], size: tuple[int, int]) -> Box:
        """The part of a user's box that lies in a picture of this size."""
        if len(numbers) != 4 or not all(isinstance(n, Real) and math.isfinite(n) for n in numbers):
            raise UsageError("A box is four numbers: x, y, width and height.")
        asked = cls(*map(float, numbers))
        if asked.width < 1 or asked.height < 1:
            raise UsageError(f"The box {asked} is empty: its width and height must be 1 or more.")
        box = asked.clipped(size)
        if box.width < 1 or box.height < 1:
            raise UsageError(
                f"The box {asked} is outside the picture, which is {size[0]} x {size[1]} pixels."
            )
        return box

    def clipped(self, size: Sequence[float]) -> Box:
        left, top = max(self.x, 0.0), max(self.y, 0.0)
        right, bottom = min(self.x + self.width, size[0]), min(self.y + self.height, size[1])
        return Box(left, top, max(right - left, 0.0), max(bottom - top, 0.0))

    def __str__(self) -> str:
        return ",".join(f"{number:.0f}" for number in self)
