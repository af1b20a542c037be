"""The two things that are aligned: a clip, and the stored samples of a video."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Array, Floats
from lookalike.descriptors.bars import content_box
from lookalike.descriptors.fingerprint import FLAT, RATE, hashes, is_flat, thumbnails
from lookalike.matching.alignment.crops import CROPS, mask_of, uncrop
from lookalike.matching.alignment.looks import outline_of, unit


class Probes(NamedTuple):
    times: Array  # of the clip's frames
    hashes: NDArray[np.uint64]


class Clip:
    """A query: (n,) ascending times and (n, height, width) frames, about 12 a second.

    `informative` is the number of frames that are not flat, and `seconds` how long they last.
    """

    def __init__(self, times: Array, greys: NDArray[np.uint8]) -> None:
        self.times = np.asarray(times, np.float64)
        box, (_, height, width) = content_box(greys), greys.shape
        top, left = int(np.ceil(box.y * height - 0.2)), int(np.ceil(box.x * width - 0.2))
        self.frames = greys[:, top : height - top, left : width - left].astype(np.float32)
        self._usable = np.flatnonzero(~is_flat(thumbnails(self.frames, CROPS[0])))
        self.informative = len(self._usable)
        self.seconds = float(np.diff(self.times).sum()) * self.informative / max(len(greys), 1)

    @cached_property
    def probes(self) -> Probes:
        """Hashes to look up, 600 to 2,000: a few frames under each crop, and many uncropped."""
        few = int(np.clip(self.seconds / 4, 3, 8))
        turns = [(CROPS[0], self._spread(round(min(self.seconds * RATE, 120)) + few, 0.5))]
        # The crops take turns among four sets of frames, so that more of the clip gets a vote.
        turns += [(c, self._spread(few, (n % 4 + 0.5) / 4)) for n, c in enumerate(CROPS[1:])]
        times = np.concatenate([self.times[chosen] for _, chosen in turns])
        found = hashes(np.concatenate([uncrop(self.frames[chosen], c) for c, chosen in turns]))
        return Probes(times[found != FLAT], found[found != FLAT])

    @cached_property
    def sketches(self) -> tuple[Array, Floats]:
        """(f,) times of some frames, and (crops, f, cells) unit outlines of them."""
        chosen = self._spread(int(np.clip(self.seconds * 1.5, 8, 60)), 0.5)
        frames = self.frames[chosen]
        outlines = [unit(outline_of(uncrop(frames, crop)) * mask_of(crop)) for crop in CROPS]
        return self.times[chosen], np.array(outlines)

    def _spread(self, count: int, phase: float) -> Array:
        """Up to `count` frames that are not flat, evenly spaced."""
        at = (np.arange(count) + phase) / count * self.informative
        return self._usable.take(np.unique(at.astype(int))[: self.informative])


class Source(NamedTuple):
    times: Array
    small: Floats


def overlap(clip: Clip, source: Source, offset: float) -> Source:
    """The samples that fall within the clip."""
    during = (source.times - offset > clip.times[0] - 0.03) & (
        source.times - offset < clip.times[-1] + 0.03
    )
    return Source(source.times[during], source.small[during])
