"""Measurements on glimpses: frames as (72, 128, 3) arrays of full-range Y, U and V."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.float64]
Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]
Span = tuple[int, int]  # the last frame purely of one shot, and the first purely of the next

CENTRE = np.s_[12:60, 16:112]  # clear of the usual bars, and of most logos and captions
BAR = 20  # grey levels: rows and columns darker than this throughout are bars
NOISE = 1.5  # grey levels: fainter detail is not trusted
BLOCK, REACH = 12, 12  # pixels at half size: the side of a block, and how far it is sought


@dataclass(frozen=True)
class Footage:
    """Frames in order, with the cheap measurements that are made on every one."""

    times: Times  # (n,), seconds
    glimpses: Pixels  # (n, 72, 128, 3)
    colours: Floats  # (n, 864): the centre at 24x12, less mid-grey
    detail: Floats  # (n,): root mean square of the centre's luma gradient, in grey levels
    contrast: Floats  # (n,): standard deviation of the centre's luma, in grey levels

    @classmethod
    def measure(cls, times: Times, glimpses: Pixels) -> Footage:
        colours = np.empty((len(times), 12, 24, 3), np.float32)
        detail, contrast = np.empty((2, len(times)), np.float32)
        for i, glimpse in enumerate(glimpses):
            half = _halve(glimpse[CENTRE])
            colours[i] = _halve(half)
            luma = cv2.extractChannel(glimpse[CENTRE], 0)
            down, across = cv2.norm(luma[2:], luma[:-2]), cv2.norm(luma[:, 2:], luma[:, :-2])
            detail[i] = ((down**2 + across**2) / (2 * luma.size)) ** 0.5
            contrast[i] = cv2.meanStdDev(luma)[1].item()
        colours -= 128
        return cls(times, glimpses, colours.reshape(len(times), -1), detail, contrast)

    def unlikeness(self, first: int, second: int) -> float:
        return unlikeness(self.glimpses[first], self.glimpses[second])


def unlikeness(first: Pixels, second: Pixels) -> float:
    """How much of two glimpses' structure neither motion nor lighting explains, from 0 to 1."""
    one, other = (cv2.extractChannel(_halve(glimpse), 0) for glimpse in (first, second))
    x, y, width, height = cv2.boundingRect((np.maximum(one, other) > BAR).view(np.uint8))
    if min(width, height) >= BLOCK + 2:
        inside = np.s_[y + 1 : y + height - 1, x + 1 : x + width - 1]
        one, other = one[inside], other[inside]
    one, other = sorted((_whiten(one), _whiten(other)), key=cv2.norm, reverse=True)
    around = cv2.copyMakeBorder(other, *[REACH] * 4, cv2.BORDER_REFLECT)
    corners = [np.linspace(0, side - BLOCK, round(side / BLOCK), dtype=int) for side in one.shape]
    missed = total = 0.0
    for y, x in product(*corners):
        block = one[y : y + BLOCK, x : x + BLOCK]
        area = around[y : y + BLOCK + 2 * REACH, x : x + BLOCK + 2 * REACH]
        weight = cv2.norm(block) ** 2
        missed += weight * (1 - cv2.matchTemplate(area, block, cv2.TM_CCORR_NORMED).max() ** 2)
        total += weight
    return float(missed / (total + BLOCK))


def _halve(image: Pixels) -> Pixels:
    return np.asarray(cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def _whiten(luma: Pixels) -> Floats:
    """Detail in units of the local contrast, which a change of lighting leaves much as it was."""
    smooth = cv2.GaussianBlur(luma.astype(np.float32), (3, 3), 0.6)
    detail = smooth - cv2.blur(smooth, (5, 5))
    return np.asarray(detail / np.sqrt(cv2.blur(detail * detail, (7, 7)) + NOISE**2), np.float32)
