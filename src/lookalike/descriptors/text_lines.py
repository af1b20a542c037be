"""Lines of print as slanted rectangles, from a map of their cores (DBNet: Liao et al., 2020)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.geometry import Box

CORE = 0.3  # the probability from which a pixel belongs to a line
SURE = 0.5  # the least mean probability of a line's pixels
THINNEST = 2  # pixels of the map
UNCLIP = 1.6  # a core grows by this times its area over its perimeter
MOST_LINES = 1000


class Rectangle(NamedTuple):
    """Its `width` lies along `angle`, which is within 45 degrees of the x axis."""

    x: float  # of the centre
    y: float
    width: float
    height: float
    angle: float  # in radians, clockwise

    @property
    def box(self) -> Box:
        cos, sin = math.cos(self.angle), abs(math.sin(self.angle))
        width, height = self.width * cos + self.height * sin, self.width * sin + self.height * cos
        return Box(self.x - width / 2, self.y - height / 2, width, height)

    @property
    def elongation(self) -> float:
        return max(self.width, self.height) / min(self.width, self.height)

    def cut_from(self, pixels: Array) -> Array:
        """Its pixels, without the slant."""
        import cv2

        size = max(round(self.width), 1), max(round(self.height), 1)
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        turn = np.array([[cos, -sin], [sin, cos]])
        corner = np.array([self.x, self.y]) - 0.5 - turn @ (np.array(size) - 1) / 2
        flags, to_picture = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, np.column_stack([turn, corner])
        return cv2.warpAffine(pixels, to_picture, size, None, flags, cv2.BORDER_REPLICATE)


def rectangles(probabilities: Floats, size: tuple[int, int]) -> list[Rectangle]:
    """The lines in a (height, width) map, in pixels of a picture of this size."""
    import cv2

    cores = cv2.dilate((probabilities > CORE).astype(np.uint8), np.ones((2, 2), np.uint8))
    scale = np.array(size) / probabilities.shape[::-1]
    found = []
    for contour in cv2.findContours(cores, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, across, down = cv2.boundingRect(contour)
        window = np.s_[top : top + down, left : left + across]
        if min(cv2.minAreaRect(contour)[1]) < THINNEST:
            continue
        if probabilities[window][cores[window] > 0].mean() < SURE:
            continue
        (x, y), (width, height), degrees = cv2.minAreaRect((contour * scale).astype(np.float32))
        quarters = round(degrees / 90)
        if quarters % 2:
            width, height = height, width
        growth = UNCLIP * width * height / (width + height)
        angle = math.radians(degrees - 90 * quarters)
        found.append(Rectangle(x, y, width + growth, height + growth, angle))
    return sorted(found, key=lambda each: -each.width * each.height)[:MOST_LINES]


def reading_order(lines: Sequence[Rectangle], turns: int) -> list[Rectangle]:
    """Row by row from the left, once the page has had so many quarter turns anticlockwise."""
    slant = float(np.median([line.angle for line in lines])) if lines else 0.0
    cos, sin = math.cos(slant + turns * math.pi / 2), math.sin(slant + turns * math.pi / 2)
    placed = sorted(
        (line.y * cos - line.x * sin, line.x * cos + line.y * sin, line) for line in lines
    )
    row, keyed = -math.inf, []
    for down, across, line in placed:
        if down - row > min(line.width, line.height) / 2:
            row = down
        keyed.append((row, across, line))
    return [line for _, _, line in sorted(keyed)]
