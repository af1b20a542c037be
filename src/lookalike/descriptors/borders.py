"""Plain borders that a copy may have been given: of any colour, and of any width at each side."""

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats

Window = tuple[slice, slice]  # rows and columns

NOISE = 3.0  # levels by which a border may differ from its colour
SPILL = 0.1  # or this share of the difference between it and the picture
LIT = 0.25  # share of a line that differs, where the picture begins. A logo takes less
RINGING = 4  # lines before an edge that heavy compression disturbs
SMALLEST = 0.25  # share of a side that a picture fills
HIDDEN = 0.18  # share of a side that is taken for border, where no edge shows


def windows(previews: NDArray[np.uint8]) -> list[Window]:
    """(n, height, width, channels) frames -> up to two guesses at the part inside borders.

    The first leaves out all plain margins. But those may be the picture's own, as on a title card,
    so the second leaves out no more than `HIDDEN` at each side.
    """
    frames = previews[:: len(previews) // 16 + 1].astype(np.float32)
    _, height, width, _ = frames.shape
    top, bottom = _depths(frames)
    across = frames[:, top : height - bottom] if top + bottom < height else frames
    left, right = _depths(across.swapaxes(1, 2))
    if 0 < left + right < width:  # a narrow picture is a larger share of what is left
        top, bottom = _depths(frames[:, :, left : width - right])

    def span(before: int, after: int, pixels: int, deepest: float) -> slice:
        most = round(deepest * pixels)
        return slice(min(before, most), pixels - min(after, most))

    guesses = [(span(top, bottom, height, d), span(left, right, width, d)) for d in (1, HIDDEN)]
    return [
        (rows, columns)
        for rows, columns in guesses
        if rows.stop - rows.start >= SMALLEST * height
        and columns.stop - columns.start >= SMALLEST * width
    ]


def _depths(frames: Floats) -> tuple[int, int]:
    return _depth(frames), _depth(frames[:, ::-1])


def _depth(frames: Floats) -> int:
    """How many rows at the top have the first row's colour, with any that are part picture."""
    color = np.median(frames[:, :1], axis=2, keepdims=True)
    differences = np.abs(frames - color).mean(axis=0).max(axis=-1)
    profile = np.quantile(differences, 1 - LIT, axis=1)
    if profile.max() <= NOISE:
        return len(profile)
    # Compression spills more into a border that is far from the picture's colours.
    if not (first := int(np.argmax(profile > max(NOISE, SPILL * np.median(profile))))):
        return 0
    near = profile[first - 1 : first + RINGING + 1]
    edge = first + int(np.argmax(np.diff(near)))
    is_mixed = edge + 1 < len(profile) and profile[edge] < 0.85 * profile[edge + 1]
    return edge + int(is_mixed)
