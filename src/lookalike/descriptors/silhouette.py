"""The region that an object covers on a plain ground."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.descriptors.edges import border

Mask = NDArray[np.uint8]  # 1 inside, 0 outside
Pixels = NDArray[Any]

FAINT = 14  # of 255: the least contrast that is not noise
STROKE = 0.025  # of its extent: a figure thinner than this on average is a line drawing
GAPS = (0.004, 0.01, 0.02, 0.035, 0.06)  # half-widths that may be bridged, in extents
SHADED = 0.005  # the least share of a photographed object that has middle tones
WHOLE = 0.93  # of the area that bridging the widest gaps encloses
SPECK = 0.02  # of the largest part's area


def silhouette(rgb: Pixels) -> Mask:
    """The mask of what stands out from the ground of (h, w, 3) bytes, cropped, with a margin.

    Solid art keeps its holes. A line drawing is filled, and so is a photograph, parts of which
    may have the ground's colour. The silhouette of a blank picture is the picture's rectangle.
    """
    contrast = _contrast(rgb)
    floor = max(FAINT, 3 * float(np.median(border(contrast))))
    strong = (contrast > contrast.max() / 2).astype(np.uint8)
    faint = (contrast > min(floor, contrast.max() / 2)).astype(np.uint8)
    if contrast.max() <= FAINT:
        return _cropped(np.ones_like(strong))
    # Two-tone art has middle tones only as blur and ringing, in lines along its edges.
    middle = cv2.erode(faint & (contrast < 0.75 * contrast.max()), np.ones((4, 4), np.uint8))
    shaded = np.count_nonzero(middle) > SHADED * np.count_nonzero(faint)
    if shaded or _is_thin(strong):
        return _cropped(_without_specks(_enclosed(faint)))
    return _cropped(_without_specks(strong))


def has_figure(rgb: Pixels) -> bool:
    """Whether (h, w, 3) bytes show something, on a ground that is plain."""
    marked = _contrast(rgb) > FAINT
    return bool(marked.any() and border(marked).mean() < 0.25)


def boundary(mask: Mask) -> NDArray[np.int32]:
    """(n, 2) x and y of the 8-connected pixels round the largest part, anticlockwise as seen."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return np.asarray(max(contours, key=cv2.contourArea), np.int32).reshape(-1, 2)


def _contrast(rgb: Pixels) -> Pixels:
    """Each pixel's greatest difference from the ground in any channel."""
    # A tightly cropped object can take most of the border, but seldom the corners.
    rim = border(rgb)
    corners = rgb[[0, 0, -1, -1], [0, -1, 0, -1]].repeat(len(rim) // 4, axis=0)
    ground = np.median(np.concatenate([rim, corners]), axis=0)
    red, green, blue = cv2.split(
        cv2.absdiff(rgb, np.tile(ground.astype(np.uint8), (*rgb.shape[:2], 1)))
    )
    return cv2.max(cv2.max(red, green), blue)


def _is_thin(mask: Mask) -> bool:
    mask = _cropped(mask)
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    perimeter = sum(cv2.arcLength(contour, closed=True) for contour in contours)
    return bool(2 * np.count_nonzero(mask) < STROKE * max(mask.shape) * perimeter)


def _enclosed(ink: Mask) -> Mask:
    """What the ink surrounds, once the narrowest gaps that matter are bridged."""
    extent = max(_cropped(ink).shape)
    ink = _cropped(ink, margin=int(GAPS[-1] * extent) + 3)
    away = cv2.distanceTransform(1 - ink, cv2.DIST_L2, 5)
    fills: list[Mask] = []
    for radius in np.maximum(np.multiply(GAPS, extent), 1):
        swollen = (away <= radius).astype(np.uint8)
        cv2.floodFill(swollen, None, (0, 0), (2,))
        depth = cv2.distanceTransform((swollen != 2).astype(np.uint8), cv2.DIST_L2, 5)
        fills.append((depth > radius).astype(np.uint8) | ink)
    return next(fill for fill in fills if fill.sum() >= WHOLE * fills[-1].sum())


def _without_specks(mask: Mask) -> Mask:
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(mask)
    areas = statistics[1:, cv2.CC_STAT_AREA]
    kept = np.append(False, areas >= SPECK * areas.max())
    return np.asarray(kept[np.asarray(labels, int)], np.uint8)


def _cropped(mask: Mask, margin: int = 1) -> Mask:
    left, top, width, height = cv2.boundingRect(mask)
    return np.pad(mask[top : top + height, left : left + width], margin)
