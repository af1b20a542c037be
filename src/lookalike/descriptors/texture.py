"""Texture as energy at each scale and direction, and as statistics of pairs of pixels.

Every function takes (h, w) float32 grey levels from 0 to 255. Directions are those of the wave,
from the x axis towards the y axis, which points down.
"""

import functools

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats

SHORTEST_WAVE = 3.0  # pixels; a shorter one's filter would spill past the Nyquist frequency
CIRCULAR = (1.25, 1.25)  # a filter's sigmas in wavelengths: along the wave, and along its crests
ELLIPTIC = (0.8, 1.6)
STATISTICS = ("contrast", "dissimilarity", "homogeneity", "energy", "correlation", "entropy")


def gabor_energies(
    grey: Floats, scales: int = 6, directions: int = 8, sigmas: tuple[float, float] = CIRCULAR
) -> Floats:
    """(scales, directions) root mean square responses to complex Gabor filters, in grey levels.

    Wavelengths grow from 3 pixels by half an octave. After Manjunath and Ma (1996), who keep each
    response's mean and deviation. Its energy alone follows from the power spectrum by Parseval's
    theorem, so nothing is convolved.
    """
    power = _power(grey)
    bank = _gabor_bank(power.shape, scales, directions, sigmas)
    return np.asarray(np.sqrt(bank @ power.ravel()).reshape(scales, directions))


def fourier_energies(grey: Floats, scales: int = 6, directions: int = 8) -> Floats:
    """(scales, directions) root mean square amplitudes in rings and wedges of the spectrum.

    Rings are half an octave wide, from the Nyquist frequency down, and the last takes all that is
    left. After Weszka, Dyer and Rosenfeld (1976), who keep rings and wedges apart.
    """
    power = _power(grey)
    sums = np.bincount(_cells(power.shape, scales, directions), power.ravel(), scales * directions)
    return np.sqrt(sums, dtype=np.float32).reshape(scales, directions)


def cooccurrence_statistics(grey: Floats, scales: int = 4, levels: int = 16) -> Floats:
    """(scales, 4, 6): the `STATISTICS` of pairs 1, 2, 4... pixels apart, in four directions.

    After Haralick, Shanmugam and Dinstein (1973). Levels span 2.5 deviations about the mean, so
    that gain and offset don't matter.
    """
    from skimage.feature import graycomatrix, graycoprops

    scores = (grey - grey.mean()) / max(float(grey.std()), 1.0)
    steps = np.clip((scores / 5 + 0.5) * levels, 0, levels - 1).astype(np.uint8)
    gaps, angles = 2 ** np.arange(scales), np.arange(4) * np.pi / 4
    pairs = graycomatrix(  # type: ignore[no-untyped-call]
        steps, gaps, angles, levels, symmetric=True
    )
    statistics = [graycoprops(pairs, name) for name in STATISTICS]  # type: ignore[no-untyped-call]
    return np.stack(statistics, axis=-1, dtype=np.float32)


def _power(grey: Floats) -> Floats:
    """Each frequency's part of the variance. A window keeps the borders from counting as edges."""
    window = np.outer(*(np.hanning(side + 2)[1:-1].astype(np.float32) for side in grey.shape))
    # Few sizes, all quick to transform, so that banks of filters are reused.
    padded = np.zeros([-(-side // 64) * 64 for side in grey.shape], np.float32)
    padded[: len(grey), : grey.shape[1]] = (grey - np.average(grey, weights=window)) * window
    parts = cv2.dft(padded, flags=cv2.DFT_COMPLEX_OUTPUT)
    power = parts[..., 0] ** 2 + parts[..., 1] ** 2
    return np.asarray(power / (padded.size * np.sum(window**2)), np.float32)


def _frequencies(shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """Cycles a pixel, across and down, for each element of a flattened spectrum."""
    down, across = np.meshgrid(*map(np.fft.fftfreq, shape), indexing="ij")
    return across.ravel().astype(np.float32), down.ravel().astype(np.float32)


@functools.lru_cache(maxsize=4)
def _gabor_bank(
    shape: tuple[int, ...], scales: int, directions: int, sigmas: tuple[float, float]
) -> Floats:
    """(scales * directions, h * w) squared gains."""
    across, down = _frequencies(shape)
    angles = np.linspace(0, np.pi, directions, endpoint=False, dtype=np.float32)[:, None]
    along = across * np.cos(angles) + down * np.sin(angles)
    aside = down * np.cos(angles) - across * np.sin(angles)
    waves = SHORTEST_WAVE * np.exp2(np.arange(scales, dtype=np.float32) / 2)[:, None, None]
    misses = (sigmas[0] * (along * waves - 1)) ** 2 + (sigmas[1] * aside * waves) ** 2
    exponents = np.minimum(4 * np.pi**2 * misses, 40)  # subnormal numbers are slow
    return np.asarray(np.exp(-exponents).reshape(scales * directions, -1), np.float32)


@functools.lru_cache(maxsize=8)
def _cells(shape: tuple[int, ...], scales: int, directions: int) -> NDArray[np.intp]:
    """(h * w,) numbers of the ring and wedge that each frequency lies in."""
    across, down = _frequencies(shape)
    ring = np.clip(-2 * np.log2(2 * np.hypot(across, down) + 1e-9), 0, scales - 1).astype(int)
    wedge = np.rint(np.arctan2(down, across) * (directions / np.pi)).astype(int) % directions
    return np.asarray(ring * directions + wedge)
