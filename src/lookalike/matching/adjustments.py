"""The change of tone and sharpness that makes one picture look like an aligned one."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from lookalike.matching.registration import Pixels, grey_of
from lookalike.matching.residuals import KNOTS

BLURS = (0.7, 1.5, 3)  # the sigmas of which a filter is made up
SHADING = 25  # pixels, over which light and tone may drift
HUE_STEP, RARE = 32, 0.003  # levels of Cr and Cb; a share of the picture
RIDGE = 0.05  # squared levels a sample, which hold a fit near to no change


@dataclass(frozen=True)
class Adjustment:
    """A tone map, as `fit_tones` gives it, and then a blur or a sharpening."""

    tones: Pixels | None
    weights: Pixels  # of `_bands`

    @classmethod
    def fit(
        cls, sources: list[Pixels], targets: list[Pixels], tones: Pixels | None = None
    ) -> tuple[Adjustment, float]:
        """The adjustment with the least-squares filter between RGB patches, and its misfit."""
        adjustment = cls(tones, np.zeros(len(BLURS) + 1))
        if not sources:
            return adjustment, 0
        terms, errors, details = [], [], []
        for source, target in zip(sources, targets, strict=True):
            ours, theirs = (
                grey_of(p).astype(np.float32) for p in (adjustment.toned(source), target)
            )
            terms.append(np.array(_bands(ours))[:, 4:-4, 4:-4].reshape(len(adjustment.weights), -1))
            errors.append(without_shading(theirs - ours)[4:-4, 4:-4].ravel())
            details.append(np.abs(without_shading(theirs)).mean())
        design, error = np.hstack(terms), np.concatenate(errors)
        weights = _least_squares(design, error)
        return cls(tones, weights), float(
            np.abs(error - weights @ design).mean() / (np.mean(details) + 1)
        )

    def toned(self, picture: Pixels) -> Pixels:
        if self.tones is None:
            return picture
        red, green, blue = (self.tones[c].take(picture[..., c], axis=0) for c in range(3))
        return np.asarray((red + green + blue + 0.5).clip(0, 255), np.uint8)

    def filtered(self, grey: Pixels) -> Pixels:
        """A float32 picture after the filter."""
        for weight, band in zip(self.weights.tolist(), _bands(grey), strict=True):
            grey = cv2.scaleAdd(band, weight, grey)
        return grey.clip(0, 255)


def fit_tones(source: Pixels, target: Pixels) -> Pixels:
    """(3, 256, 3): what each level of each channel adds to a colour, from (n, 3) examples."""
    # A rare hue has no say, or the fit would paint out the only red mark on a page.
    hues = cv2.cvtColor(source[None], cv2.COLOR_RGB2YCrCb)[0, :, 1:].astype(int)
    bins = (hues + HUE_STEP // 2) // HUE_STEP @ (256, 1)
    common = np.bincount(bins)[bins] > RARE * len(source)
    source, target = source[common], target[common]
    levels = np.arange(256.0)
    basis = np.column_stack([np.full(256, 100), *(np.maximum(levels - k, 0) for k in KNOTS)])
    design, shifts = basis[source].reshape(len(source), -1).T, target - source.astype(float)
    fitted = np.median(shifts, axis=0)
    for _ in range(6):  # what is far off, as on an edge, gets little say
        trust = 1 / np.hypot(1, np.abs(shifts - fitted).max(axis=1) / 5)
        weights = _least_squares(design * trust, shifts * trust[:, None])
        fitted = design.T @ weights
    unchanged = np.eye(3)[:, None] * levels[:, None]
    return np.asarray(unchanged + basis @ weights.reshape(3, -1, 3), np.float32)


def without_shading(image: Pixels) -> Pixels:
    return np.asarray(image - cv2.blur(image, (SHADING, SHADING)))


def blurred(image: Pixels, sigma: float) -> Pixels:
    side = 2 * round(2.5 * sigma) + 1
    return cv2.GaussianBlur(image, (side, side), sigma)


def _bands(grey: Pixels) -> list[Pixels]:
    """The detail below each of some sizes."""
    return [*(grey - blurred(grey, sigma) for sigma in BLURS), without_shading(grey)]


def _least_squares(design: Pixels, target: Pixels) -> Pixels:
    ridge = RIDGE * len(target) * np.eye(len(design))
    return np.linalg.solve(design @ design.T + ridge, design @ target)
