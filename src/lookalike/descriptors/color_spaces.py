"""Colour spaces, and corrections for the light. Pixels are (h, w, 3) sRGB, from 0 to 255."""

import cv2
import numpy as np

from lookalike.arrays import Array, Floats

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
YUV = np.array([LUMA, ([0, 0, 1] - LUMA) / 1.772, ([1, 0, 0] - LUMA) / 1.402], np.float32)
XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
LAB = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]], np.float32)
LMS = np.array(
    [[0.41222, 0.53633, 0.05145], [0.2119, 0.6807, 0.1074], [0.0883, 0.28172, 0.62998]], np.float32
)
OKLAB_AB = np.array([[1.978, -2.42859, 0.45059], [0.0259, 0.78277, -0.80867]], np.float32)
# Each space's lowest values and ranges. Few pixels of photographs have a* or b* beyond 64.
BOUNDS = {"yuv": ((0, -0.5, -0.5), (1, 1, 1)), "lab": ((0, -64, -64), (100, 128, 128))}
MEAN, DEVIATION = 128, 52  # after a correction of gain and offset
ROUNDS = 5  # of colour normalisation, which converges in about as many


def lab(rgb: Array) -> Floats:
    """(..., 3) CIELAB under D65. OpenCV's would first spend 0.1 s a process on its tables."""
    xyz = _linear(rgb) @ (XYZ / XYZ.sum(axis=1, keepdims=True)).T.astype(np.float32)
    roots = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return np.asarray(roots @ LAB.T - np.array([16, 0, 0], np.float32))


def oklab(rgb: Array) -> Floats:
    """(..., 3): L*, then Oklab's a and b (Ottosson, 2020) times 300, to be on CIELAB's scale.

    CIELAB's own hues bend, and put a pure blue nearer to violet than to the sky.
    """
    opponents = 300 * np.cbrt(_linear(rgb) @ LMS.T) @ OKLAB_AB.T
    return np.concatenate([lab(rgb)[..., :1], opponents], axis=-1, dtype=np.float32)


def channels(rgb: Array, space: str) -> Floats:
    """(h, w, 3) in "rgb", "yuv", "hsv" or "lab", or (h, w, 1) in "grey", all from 0 to 1."""
    values: Array = np.asarray(rgb, np.float32) / 255
    if space == "grey":
        values = values @ LUMA[:, None]
    elif space == "hsv":
        values = cv2.cvtColor(values, cv2.COLOR_RGB2HSV) / np.array([360, 1, 1], np.float32)
    elif space in BOUNDS:
        low, extent = np.array(BOUNDS[space], np.float32)
        values = ((lab(rgb) if space == "lab" else values @ YUV.T) - low) / extent
    return np.asarray(np.clip(values, 0, 1))


def bin_colors(space: str, bins: tuple[int, ...]) -> Floats:
    """(product of bins, 3): the CIELAB colour at the middle of each bin of a histogram."""
    values = (np.indices(bins).reshape(len(bins), -1).T + 0.5) / bins
    if space in BOUNDS:
        low, extent = BOUNDS[space]
        values = values * extent + low
    if space == "lab":
        return np.asarray(values, np.float32)
    if space == "yuv":
        values = np.clip(values @ np.linalg.inv(YUV).T, 0, 1)
    elif space == "hsv":
        values = cv2.cvtColor(np.asarray([values * (360, 1, 1)], np.float32), cv2.COLOR_HSV2RGB)[0]
    return lab(255 * np.broadcast_to(values, (len(values), 3)))


def gain_and_offset(rgb: Array) -> Floats:
    """One affine map for all three channels, which gives luma a set mean and deviation."""
    luma = rgb @ LUMA
    gain = DEVIATION / max(luma.std(), 1)
    return np.asarray(np.clip((rgb - luma.mean()) * gain + MEAN, 0, 255), np.float32)


def equalised(rgb: Array) -> Floats:
    """One increasing map for all three channels, which flattens the histogram of luma."""
    counts = np.bincount(np.rint(rgb @ LUMA).astype(np.intp).ravel(), minlength=256)
    ranks = (counts.cumsum() - counts / 2) / counts.sum()
    return np.asarray(np.interp(rgb, np.arange(256), 255 * ranks), np.float32)


def color_normalised(rgb: Array) -> Floats:
    """Free of shading and of the light's colour: pixels and channels are scaled in turn.

    Finlayson, Schiele and Crowley, "Comprehensive colour image normalization", 1998. Half a level
    is added to every value, so that black has a hue.
    """
    values = np.asarray(rgb, np.float32) + 0.5
    for _ in range(ROUNDS):
        values /= values @ np.ones((3, 1), np.float32)
        values /= np.einsum("ijk->k", values) / values[..., 0].size
    return np.asarray(np.minimum(values * MEAN, 255))


def _linear(rgb: Array) -> Floats:
    values = np.asarray(rgb, np.float32) / 255
    return np.where(values > 0.04045, ((values + 0.055) / 1.055) ** 2.4, values / 12.92)


CORRECTIONS = {"gain": gain_and_offset, "equalise": equalised, "color": color_normalised}
