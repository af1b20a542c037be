"""Whether a picture holds detail that an aligned copy lacks, whatever their sizes.

Detail is counted in cosine coefficients of the picture's own 8 x 8 blocks. There, JPEG's rounding
can at most double a coefficient, and sharpening only scales it: neither makes one from nothing.
"""

from __future__ import annotations

import cv2
import numpy as np

from lookalike.matching.edits import Edit
from lookalike.matching.registration import Pixels, grey_of
from lookalike.matching.tiles import BLOCK, Aligned

# Interpolations and antialiasing. What any of them makes from the other picture is no new detail.
RESAMPLINGS = (
    (cv2.INTER_LANCZOS4, 0),
    (cv2.INTER_LANCZOS4, 0.35),
    (cv2.INTER_LINEAR, 0),
    (cv2.INTER_NEAREST, 0),
)
DOWN, ACROSS = np.indices((BLOCK, BLOCK))
COSINES = cv2.dct(np.eye(BLOCK), flags=cv2.DCT_ROWS).T
# In levels: a JPEG of quality 80 may drop coefficients up to about this size.
SIGNIFICANT = np.clip(2.5 * (DOWN + ACROSS), 7, 26)
FAINT = 5  # counts too, where the other has too few pixels to hold it at all
RINGING = 0.06  # of a block's contrast: clipping and filters leave about this much beside an edge
KEPT = 0.3  # of a coefficient
LEAST_LOST = 0.05  # of the significant coefficients
LEAST_LOST_BY_SIZE = 0.025  # if the other is smaller: in doubt, the larger may be the original
FEWEST = 400  # coefficients that a share is taken of, so that a stray few are no detail
SMALLER = 0.95  # in scale


def finer(pair: Aligned) -> tuple[bool, bool]:
    """Whether each holds detail that the other lacks."""
    back = pair.reversed()
    first, second = lost_share(pair), lost_share(back)
    # A heavy loss leaves traces of its own, such as blocks and ripples, which are no detail.
    return first > max(_least_lost(pair), second / 2), second > max(_least_lost(back), first / 2)


def _least_lost(pair: Aligned) -> float:
    return LEAST_LOST_BY_SIZE if pair.scale < SMALLER else LEAST_LOST


def lost_share(pair: Aligned) -> float:
    """The share of the first's significant coefficients that the second has lost."""
    if not (windows := pair.patches()):
        return float(pair.scale < SMALLER)  # too small to tell, so the larger may hold more
    patches = [pair.own(window) for window in windows]
    ours = _coefficients([grey_of(patch) for patch in patches])
    beyond = np.maximum(DOWN, ACROSS) >= BLOCK * pair.scale
    strength = np.linalg.norm(ours[:, DOWN + ACROSS > 0], axis=1)[:, None, None]
    least = np.maximum(np.where(beyond, FAINT, SIGNIFICANT), RINGING * strength)
    significant = (np.abs(ours) > least) & (DOWN + ACROSS > 1)
    lost = []
    for how, blur in RESAMPLINGS:
        others = [pair.other(window, how, blur) for window in windows]
        edit, _ = Edit.fit(others, patches)
        theirs = _coefficients([edit.filtered(grey_of(p).astype(np.float32)) for p in others])
        lost.append(np.count_nonzero(theirs[significant] / ours[significant] < KEPT))
    return float(min(lost) / max(significant.sum(), FEWEST))


def _coefficients(patches: list[Pixels]) -> Pixels:
    """(n, 8, 8), of every block of some grey patches."""
    column = np.vstack(patches)
    blocks = column.reshape(len(column) // BLOCK, BLOCK, -1, BLOCK).swapaxes(1, 2)
    return np.asarray(COSINES @ blocks.reshape(-1, BLOCK, BLOCK) @ COSINES.T)
