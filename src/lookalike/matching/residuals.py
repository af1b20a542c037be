"""What an edit of tone or sharpness cannot explain between two aligned pictures."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.matching.registration import Overlay, Pixels, grey_of, sample, slopes

KNOTS = (0, 24, 64, 128, 192, 232)  # grey levels at which a tone curve may bend


@dataclass(frozen=True)
class Residuals:
    change: float  # of detail at the worst place; 1 is 5 grey levels, or a third of the contrast
    motion: float  # at the worst place, in pixels of the overlay
    noise: float  # the change that a fifth of all places exceed
    sharpening: float  # the log of the ratio of the two pictures' detail, unsigned


def measure(pair: Overlay) -> Residuals:
    """Predict each picture's grey from the other's colours, and measure where that fails.

    Both ways count, as a tone curve can erase a thing that only one picture has, but not draw it.
    """
    ours, theirs = (grey_of(picture.astype(np.float32)) for picture in (pair.first, pair.second))
    chosen, inside = sample(pair.inside), pair.inside.astype(np.float32)
    forth = _misfit(_predicted(pair.first, ours, theirs, chosen), theirs, inside)
    back = _misfit(_predicted(pair.second, theirs, ours, chosen), ours, inside)
    change, motion = np.sqrt(forth * back)
    details = [np.abs(grey - _mean(grey, 5)).take(chosen).mean() + 0.1 for grey in (ours, theirs)]
    return Residuals(
        float(change.max()),
        float(motion.max()),
        float(np.percentile(change.take(chosen), 80)),
        float(abs(np.log(details[0] / details[1]))),
    )


def recoloring(pair: Overlay) -> float:
    """The largest change of colour that no rule for the whole explains, in levels of Cr or Cb."""
    inside = pair.inside[::3, ::3]
    ours, theirs = (
        cv2.cvtColor(_mean(picture, 5)[::3, ::3], cv2.COLOR_RGB2YCrCb)[inside] - (0.0, 128, 128)
        for picture in (pair.first, pair.second)
    )
    worst = []
    for source, target in ((ours, theirs), (theirs, ours)):
        terms = np.column_stack([source, np.ones(len(source))])
        weights = np.linalg.solve(terms.T @ terms + np.eye(4), terms.T @ target[:, 1:])
        worst.append(np.abs(target[:, 1:] - terms @ weights).max())
    return float(max(worst))


def toning(pair: Overlay) -> float:
    """The mean difference in levels between large patches, which compression leaves alone."""
    difference = cv2.absdiff(_mean(pair.first, 15), _mean(pair.second, 15))
    return float(difference.reshape(-1, 3)[sample(pair.inside)].mean())


def tinting(pair: Overlay) -> float:
    """How many levels one linear rule for all large patches moves the tenth that it moves most.

    Compression's errors cancel in such a fit, so it shows a far lighter edit than `toning` does.
    """
    chosen = sample(pair.inside)
    ours, theirs = (
        _mean(picture.astype(np.float32), 15).reshape(-1, 3)[chosen].astype(float)
        for picture in (pair.first, pair.second)
    )
    terms = np.column_stack([(ours + theirs) / 2, np.ones(len(ours))])
    fitted = terms @ np.linalg.lstsq(terms, theirs - ours)[0]
    return float(np.percentile(np.abs(fitted).max(axis=1), 90))


def tone_curves(source: Pixels, target: Pixels) -> Pixels:
    """The (1, 256, 3) table for `cv2.LUT` that gives (n, 3) colours the histograms of others."""
    curves = []
    for ours, theirs in zip(source.T, np.sort(target.T), strict=True):
        counts = np.bincount(ours, minlength=256)
        levels, middles = np.flatnonzero(counts), np.cumsum(counts) - (counts + 1) // 2
        shifts = theirs[middles[levels]] - levels
        curves.append(np.arange(256) + np.interp(np.arange(256), levels, shifts))
    return np.asarray(np.rint(np.dstack(curves)).clip(0, 255), np.uint8)


def _predicted(source: Pixels, grey: Pixels, target: Pixels, chosen: NDArray[np.intp]) -> Pixels:
    """The least-squares fit to a grey target of a tone curve, a channel mix and a sharpening."""
    near = _mean(grey, 3)
    terms = [np.ones_like(grey), grey - near, near - _mean(grey, 7)]
    terms += [np.maximum(grey - knot, 0) for knot in KNOTS]
    terms += [source[..., 0] - grey, source[..., 2] - grey]
    design = np.array(terms).reshape(len(terms), -1)
    rows = design[:, chosen].astype(float)
    # The mix is held back, or it would explain away the only red thing in a grey scene.
    ridge = np.diag([1e-3] * (len(terms) - 2) + [3, 3]) * len(chosen)
    weights = np.linalg.solve(rows @ rows.T + ridge, rows @ target.take(chosen))
    return np.asarray(weights.astype(np.float32) @ design).reshape(grey.shape)


def _misfit(predicted: Pixels, target: Pixels, inside: Pixels) -> Pixels:
    """(2, h, w) maps of change and motion.

    Motion is the part of the error that follows the slope, as in optical flow. It adds up over a
    window where noise cancels, so it shows shifts of a tenth of a pixel.
    """
    error = (target - predicted) * inside
    error = (error - _mean(error, 9)) * inside
    detail = predicted - _mean(predicted, 9)
    change = np.sqrt(np.abs(_mean(error**2, 5)) / (25 + 0.1 * _mean(detail**2, 5)))
    across, down = slopes((predicted + target) / 2)
    pull = cv2.magnitude(_mean(across * error, 13), _mean(down * error, 13))
    return np.array([change, pull / (20 + _mean(across**2 + down**2, 13))])


def _mean(image: Pixels, side: int) -> Pixels:
    return cv2.blur(image, (side, side))
