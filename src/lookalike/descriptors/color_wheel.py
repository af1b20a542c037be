"""Colours placed as people name them: the sky is blue, and grass is green, though neither is pure.

In CIELAB, the sky is nearer to white than to #0000ff.
"""

import colorsys
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Degrees of HSV hue, and of the wheel. Green and blue each name a wide band, so those shrink, and
# the narrow steps from red to orange to yellow grow.
HSV_HUES = (0, 12, 25, 40, 52, 62, 78, 150, 180, 203, 245, 285, 340, 360)
WHEEL_HUES = (0, 10, 45, 58, 95, 105, 145, 168, 205, 240, 255, 300, 348, 360)
VIVID = 0.3  # chroma from which more makes little difference to the name
UNIT = 100
SAME_NAME = 0.55 * UNIT


def position(rgb: Sequence[float]) -> NDArray[np.int8]:
    """Two coordinates on the wheel, with greys at its hub, then lightness. sRGB is 0 to 255."""
    hue, saturation, value = colorsys.rgb_to_hsv(*(float(channel) / 255 for channel in rgb))
    angle = math.radians(np.interp(360 * hue, HSV_HUES, WHEEL_HUES))
    radius = math.tanh(saturation * math.sqrt(value) / VIVID)
    point = radius * math.cos(angle), radius * math.sin(angle), value * (1 - saturation / 2)
    return np.array([round(UNIT * coordinate) for coordinate in point], np.int8)


def similarity(positions: NDArray[Any], rgb: Sequence[float]) -> NDArray[np.float32]:
    """(...,) from 0 to 1 for (..., 3) positions, and over 0.5 for those of this colour's name."""
    wanted = position(rgb).astype(np.float32)
    # Lightness is all that tells greys apart, while a hue keeps its name in light and shade.
    lightness = 2.2 - 0.9 * math.hypot(*wanted[:2]) / UNIT
    squares = sum(
        np.square((positions[..., axis] - wanted[axis]) * np.float32(weight / SAME_NAME))
        for axis, weight in enumerate((1, 1, lightness))
    )
    return np.asarray(np.exp2(-squares), np.float32)
