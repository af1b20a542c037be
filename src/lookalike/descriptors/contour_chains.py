"""Chain codes (Freeman, 1961): a boundary as steps, numbered anticlockwise from 0 for east."""

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.descriptors.contour import outline
from lookalike.descriptors.silhouette import Mask, boundary

Code = NDArray[np.int64]

RADIUS = 12  # cells of the grid, from a shape's centre to its average boundary point
LAGS = (1, 2, 4, 6, 9, 13, 18, 24)  # in 96ths of the boundary


def chain_code(mask: Mask, connectivity: int = 8) -> Code:
    """(n,) steps anticlockwise round the largest part. A 4-connected code follows pixels' sides."""
    if connectivity == 4:
        # A corner is in the region if any of its four pixels is.
        mask = np.asarray(cv2.dilate(np.pad(mask, 1), np.ones((2, 2), np.uint8)), np.uint8)
    points = boundary(mask)
    across, down = (np.roll(points, -1, axis=0) - points).T
    code: Code = np.rint(np.arctan2(-down, across) / (np.pi / 4)).astype(np.int64) % 8
    if connectivity == 8:
        return code
    # A diagonal step cuts an inner corner: go round it instead, left and then right.
    sides = np.stack([(code + 1) // 2 % 4, np.where(code % 2, code // 2, -1)], axis=1)
    return np.asarray(sides[sides >= 0])


def shape_number(code: Code, connectivity: int = 8) -> Code:
    """The turns between steps, from the start that makes the least number (Bribiesca, 1980).

    It is the same for any start, and any rotation by whole directions.
    """
    turns = ((np.roll(code, -1) - code) % connectivity).tolist()
    return np.array(min(turns[start:] + turns[:start] for start in range(len(turns))))


def turn_histogram(mask: Mask, connectivity: int = 8) -> NDArray[np.float64]:
    """(8 * connectivity,) shares of each turn between steps that are each of `LAGS` apart.

    Shape numbers differ in length and with every pixel, so their statistics are compared. The
    shape is redrawn on a coarse grid along its major axis, which allows any size and rotation.
    """
    points = outline(mask, 256)
    points = RADIUS * points * np.exp(-0.5j * np.angle(np.mean(points**2)))
    corners = np.stack([points.real, points.imag], axis=1)
    corners = np.rint(corners - corners.min(axis=0) + 1).astype(np.int32)
    grid = np.zeros(corners.max(axis=0)[::-1] + 2, np.uint8)
    cv2.fillPoly(grid, [corners], (1,))
    turns = shape_number(chain_code(grid, connectivity), connectivity)
    headings = np.cumsum(turns)
    counts = [
        np.bincount((np.roll(headings, -lag) - headings) % connectivity, minlength=connectivity)
        for lag in np.ceil(np.multiply(LAGS, len(turns) / 96)).astype(int)
    ]
    return np.asarray(np.concatenate(counts) / np.sum(counts))
