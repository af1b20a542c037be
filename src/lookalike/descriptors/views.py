"""Other views of a picture: nearer, further, tilted, or a tile at a time."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.descriptors.sift import Grey

Matrix = NDArray[np.float64]

TILE_OVERLAP = 0.2


def resized(grey: Grey, scale: float) -> Grey:
    size = [max(1, round(side * scale)) for side in grey.shape[::-1]]
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(grey, size, interpolation=method), np.uint8)


def tilted(grey: Grey, tilt: float, direction: float) -> tuple[Grey, Matrix]:
    """The picture squeezed `tilt` times along a direction, as if seen from the side.

    Also the map from the result's pixels to the picture's. After ASIFT (Morel and Yu, 2009).
    """
    cos, sin = math.cos(direction), math.sin(direction)
    turn = np.array([[cos, sin], [-sin, cos]])
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * grey.shape[::-1] @ turn.T
    width, height = np.maximum(np.ptp(corners, axis=0).round().astype(int), 1).tolist()
    forward = np.c_[turn, -corners.min(axis=0)]
    # OpenCV counts from the first pixel's centre, and we from its corner.
    centred = np.c_[turn, forward[:, 2] + turn @ [0.5, 0.5] - 0.5]
    turned = cv2.warpAffine(grey, centred, (width, height), borderValue=float(grey.mean()))
    narrow = max(1, round(width / tilt))
    squeezed = cv2.resize(turned, (narrow, height), interpolation=cv2.INTER_AREA)
    forward[0] *= narrow / width
    return np.asarray(squeezed, np.uint8), np.linalg.inv(np.vstack([forward, [0, 0, 1]]))


def tiles(grey: Grey, side: int) -> Iterator[tuple[Grey, int, int]]:
    """Overlapping tiles of at most `side` pixels a side, each with its left and top."""

    def spans(length: int) -> list[tuple[int, int]]:
        overlap = TILE_OVERLAP * side
        count = max(1, math.ceil((length - overlap) / (side - overlap) - 1e-9))
        step = (length - overlap) / count
        return [(round(i * step), round((i + 1) * step + overlap)) for i in range(count)]

    for top, bottom in spans(grey.shape[0]):
        for left, right in spans(grey.shape[1]):
            yield grey[top:bottom, left:right], left, top
