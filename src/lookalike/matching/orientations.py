"""The eight ways to mirror and turn a frame by right angles."""

from itertools import product
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Array


class Orientation(NamedTuple):
    """A frame is transposed, and then mirrored along x, y or both."""

    transposed: bool = False
    flips_x: bool = False
    flips_y: bool = False

    @property
    def matrix(self) -> Array:
        """The (3, 3) map from a frame's unit square to that of the frame so turned."""
        x, y = self.flips_x, self.flips_y
        flip = np.array([[1 - 2 * x, 0, x], [0, 1 - 2 * y, y], [0, 0, 1]], float)
        return flip[:, [1, 0, 2]] if self.transposed else flip

    def apply(self, frames: Array) -> Array:
        """Turn (n, height, width) frames."""
        turned = frames.swapaxes(1, 2) if self.transposed else frames
        return turned[:, :: -1 if self.flips_y else 1, :: -1 if self.flips_x else 1]


ORIENTATIONS = [Orientation(*steps) for steps in product((False, True), repeat=3)]


def nearest(matrix: Array) -> Orientation:
    """The orientation that is most like a map between unit squares."""
    linear = matrix[:2, :2] / matrix[2, 2]
    return max(ORIENTATIONS, key=lambda each: float((each.matrix[:2, :2] * linear).sum()))
