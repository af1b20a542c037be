"""Generated shapes."""

import cv2
import numpy as np
from PIL import Image

from lookalike.media.picture import Picture

ANGLES = np.linspace(0, 2 * np.pi, 400, endpoint=False)


def blob(seed):
    """A closed curve of complex points, with a radius of about 1 and no symmetry."""
    chance = np.random.default_rng(seed)
    waves = [
        chance.uniform(0, 0.2) * np.cos(n * ANGLES + chance.uniform(0, 7)) for n in range(2, 8)
    ]
    return np.exp(np.sum(waves, axis=0) + 1j * ANGLES)


def flower(petals, depth=0.3):
    return (1 + depth * np.cos(petals * ANGLES)) * np.exp(1j * ANGLES)


def corners(curve, radius=60, turn=0):
    points = curve * radius * np.exp(1j * turn) + 128 + 128j
    return np.rint(np.stack([points.real, points.imag], axis=1)).astype(np.int32)


def mask(curve, radius=60, turn=0):
    return cv2.fillPoly(np.zeros((256, 256), np.uint8), [corners(curve, radius, turn)], 1)


def painted(region, ink=(0, 0, 0), ground=(255, 255, 255)):
    return np.where(region[..., None], np.uint8(ink), np.uint8(ground))


def drawn(curve, gap=0):
    """An outline in black on white, less its last few points."""
    page = np.full((256, 256, 3), 255, np.uint8)
    return cv2.polylines(page, [corners(curve)[: len(curve) - gap]], not gap, (0, 0, 0), 1)


def as_picture(rgb):
    return Picture(Image.fromarray(rgb), rgb.shape[1::-1])
