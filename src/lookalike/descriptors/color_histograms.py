"""Histograms and moments of a picture's colours. Pixels are (h, w, c) channels, from 0 to 1."""

import math
from itertools import combinations_with_replacement

import numpy as np

from lookalike.arrays import Array, Floats

STEPS = (1, 3, 5, 7)  # pixels


def histogram(pixels: Array, bins: tuple[int, ...], fuzzy: bool, hue: bool = False) -> Floats:
    """(product of bins,) shares of the pixels (Swain and Ballard, "Color indexing", 1991).

    If `fuzzy`, a pixel is split between the two nearest bins of each channel, in proportion to its
    nearness to their middles. If `hue`, the first channel's last bin is next to its first.
    """
    values = pixels.reshape(-1, len(bins))
    if not fuzzy:
        counts = np.bincount(_labels(values, bins), minlength=math.prod(bins))
        return np.asarray(counts / len(values), np.float32)
    labels, weights = np.zeros((1, len(values)), np.intp), np.ones((1, len(values)), np.float32)
    for channel, count in enumerate(bins):
        places = values[:, channel] * count - 0.5
        below = np.floor(places)
        pair, part = below.astype(np.intp) + np.array([[0], [1]]), places - below
        pair = np.arange(count).take(pair, mode="wrap" if hue and channel == 0 else "clip")
        labels = (labels[:, None] * count + pair).reshape(-1, len(values))
        weights = (weights[:, None] * np.array([1 - part, part])).reshape(-1, len(values))
    sums = np.bincount(labels.ravel(), weights.ravel(), math.prod(bins))
    return np.asarray(sums / len(values), np.float32)


def correlogram(pixels: Array, bins: tuple[int, ...], steps: tuple[int, ...] = STEPS) -> Floats:
    """(steps, product of bins): the chance that a pixel so far from one of a colour has it too.

    The autocorrelogram of Huang and others, "Image indexing using color correlograms", 1997. Of the
    ring of pixels at each distance, only the four along the axes are looked at.
    """
    labels, size = _labels(pixels, bins), math.prod(bins)
    same, pairs = np.zeros((2, len(steps), size))
    for number, step in enumerate(steps):
        for view in (labels, labels.T):
            first, second = view[:-step].ravel(), view[step:].ravel()
            same[number] += 2 * np.bincount(first, first == second, size)
            pairs[number] += np.bincount(first, None, size) + np.bincount(second, None, size)
    return np.asarray(same / np.maximum(pairs, 1), np.float32)


def blocks(pixels: Array, grids: list[tuple[int, ...]]) -> list[Array]:
    """The blocks of each grid of (columns, rows), in reading order."""
    return [
        block
        for columns, rows in grids
        for band in np.array_split(pixels, rows)
        for block in np.array_split(band, columns, axis=1)
    ]


def _labels(pixels: Array, bins: tuple[int, ...]) -> Array:
    places = [(pixels[..., channel] * count).astype(np.intp) for channel, count in enumerate(bins)]
    return np.asarray(np.ravel_multi_index(places, bins, mode="clip"))


def moments(pixels: Array, order: int = 3, mixed: bool = True, spatial: bool = False) -> Floats:
    """The means of (h, w, c) channels, then their central moments up to this order.

    Stricker and Orengo, "Similarity of color images", 1995: a moment of order k is given as its
    signed kth root, in the channels' own units. `mixed` adds the moments between channels, such as
    covariances, and `spatial` those of channels with x and y, which run from 0 to 1.
    """
    height, width, count = pixels.shape
    ys, xs = np.indices((height, width)) + 0.5
    values = np.array([*np.moveaxis(pixels, 2, 0), xs / width, ys / height]).reshape(count + 2, -1)
    means = values.mean(axis=1)
    centred, result = values - means[:, None], list(means[:count])
    for degree in range(2, order + 1):
        for term in combinations_with_replacement(range(count + 2 * spatial), degree):
            colors = {variable for variable in term if variable < count}
            if len(colors) == 1 or (colors and mixed):
                moment = centred[list(term)].prod(axis=0).mean()
                result.append(np.sign(moment) * abs(moment) ** (1 / degree))
    return np.array(result, np.float32)
