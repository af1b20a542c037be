"""Sound as overlapping windows of mono samples."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lookalike.media.picture import Picture

Samples = NDArray[np.float32]

RATE = 16_000
WINDOW = 5 * RATE
HOP = WINDOW // 2
_PADDING = RATE // 5  # what encoders add at the end does not earn a window of its own

_BARS = 64
_PAPER, _INK = (24, 28, 36), (92, 140, 174)
_FAINTEST = 0.003  # a quieter window is not drawn at full height


@dataclass(frozen=True, eq=False)
class Window:
    """Five seconds of sound, or less where the sound ends or breaks off."""

    start: float  # seconds of playback
    samples: Samples  # at RATE; full scale is 1
    fresh: int  # leading samples that no later window holds

    @property
    def span(self) -> tuple[float, float]:
        return self.start, self.start + len(self.samples) / RATE

    def picture(self, side: int) -> Picture:
        """A waveform in bars, which at a side of 256 fall on WebP's blocks and compress well."""
        from PIL import Image

        width, height = side, max(side // 2, 1)
        edges = np.arange(_BARS) * len(self.samples) // _BARS
        peaks = np.maximum.reduceat(np.abs(self.samples), edges)
        reach = np.maximum(0.44 * height * peaks / max(peaks.max(), _FAINTEST), 1)
        columns = reach[np.arange(width) * _BARS // width]
        inked = abs(np.arange(height) + 0.5 - height / 2)[:, None] < columns
        image = Image.fromarray(inked.view(np.uint8))
        image.putpalette(_PAPER + _INK)
        return Picture(image.convert("RGB"), (width, height))


def windows(blocks: Iterable[Samples], start: float = 0.0) -> Iterator[Window]:
    """Cut unbroken sound, given in blocks of any lengths."""
    held, passed = np.empty(0, np.float32), 0
    for block in blocks:
        held = np.concatenate([held, block], dtype=np.float32)
        while len(held) > WINDOW + _PADDING:
            yield Window(start + passed / RATE, held[:WINDOW].copy(), HOP)
            held, passed = held[HOP:], passed + HOP
    if len(held):
        yield Window(start + passed / RATE, held[:WINDOW].copy(), min(len(held), WINDOW))
