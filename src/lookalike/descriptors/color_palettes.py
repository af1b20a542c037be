"""A few colours that stand for a picture. Pixels are (h, w, 3) sRGB, from 0 to 255."""

import cv2
import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.descriptors.color_spaces import oklab

SAMPLES = 1024  # pixels that are clustered
ROUNDS = 8
PAPER = 235  # the darkest that any channel of unpainted white is
BRUSH = 1 / 40  # of a sketch's side; a thinner stroke is a line
GREY, DARK = 12, 65  # the most chroma of a grey, and the most lightness of a dark one
# A painting has one of these shares of paint. Less is a drawing, perhaps shaded or on grey paper.
LEAST_COLORFUL, LEAST_DARK = 0.01, 0.25


def dominant_colors(rgb: Array, count: int) -> Floats:
    """(count, 4): an `oklab` colour and its share of the pixels, largest first. Spare rows are 0.

    As MPEG-7's descriptor (Deng and others, 2001), less its variances and coherence. The k-means
    starts from splits of the most varied cluster, not at random, so it always has one answer.
    """
    pixels = rgb.reshape(-1, 3)
    if len(pixels) > SAMPLES:  # at random, as a lattice could fall on one colour of a pattern
        pixels = pixels[np.random.default_rng(0).choice(len(pixels), SAMPLES, replace=False)]
    points = oklab(pixels)
    labels = _splits(points, count)
    used = int(labels.max()) + 1
    if 1 < used < len(points):
        until = (cv2.TERM_CRITERIA_MAX_ITER, ROUNDS, 0.0)
        found = cv2.kmeans(points, used, labels[:, None], until, 1, cv2.KMEANS_USE_INITIAL_LABELS)
        labels = found[1].ravel()
    sizes = np.bincount(labels, minlength=count)
    means = [np.bincount(labels, channel, count) / np.maximum(sizes, 1) for channel in points.T]
    table = np.stack([*means, sizes / len(points)], axis=1, dtype=np.float32)
    return table[np.argsort(-sizes, kind="stable")]


def color_layout(rgb: Array, side: int) -> Floats:
    """(side, side, 3): the mean colour of each cell of a grid, in `oklab`.

    As MPEG-7's colour layout (Kasutani and Yamada, 2001) before its cosine transform, which would
    mix the cells that a sketch leaves blank with the rest.
    """
    return oklab(_cells(rgb, side))


def painted_layout(rgb: Array, side: int) -> tuple[Floats, Floats] | None:
    """The `color_layout` of the paint on white paper, and the (side, side) shares that it covers.

    Lines are not paint, and a drawing that has only lines gives None.
    """
    width = 2 * round(BRUSH * max(rgb.shape[:2]) / 2) + 1
    inked = (rgb.min(axis=2) < PAPER).astype(np.uint8)
    paint = cv2.morphologyEx(inked, cv2.MORPH_OPEN, np.ones((width, width), np.uint8))
    colors = oklab(rgb[paint > 0])
    colorful = np.sum(np.hypot(colors[:, 1], colors[:, 2]) > GREY) / paint.size
    if colorful < LEAST_COLORFUL and np.sum(colors[:, 0] < DARK) / paint.size < LEAST_DARK:
        return None
    covered = _cells(paint, side)
    means = _cells(rgb * paint[..., None], side) / np.maximum(covered, 1e-6)[..., None]
    return oklab(means), covered


def _cells(values: Array, side: int) -> Floats:
    means = cv2.resize(np.asarray(values, np.float32), (side, side), interpolation=cv2.INTER_AREA)
    return np.asarray(means, np.float32)


def _splits(points: Floats, count: int) -> Array:
    """Labels of at most `count` clusters, each time halving the most varied along a channel."""
    labels, columns = np.zeros(len(points), np.int32), np.ascontiguousarray(points.T, np.float64)
    scatters = np.zeros((count, 3))
    scatters[0] = columns.var(axis=1) * len(points)
    for new in range(1, count):
        old, channel = np.unravel_index(scatters.argmax(), scatters.shape)
        if scatters[old, channel] < 1:
            break
        members = labels == old
        labels[members & (columns[channel] > columns[channel, members].mean())] = new
        for label in (old, new):
            cluster = columns.compress(labels == label, axis=1)
            scatters[label] = cluster.var(axis=1) * cluster.shape[1]
    return labels
