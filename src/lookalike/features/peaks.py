"""The peaks of a sound's spectrogram, which find excerpts and copies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from lookalike.arrays import Array
from lookalike.descriptors.constellation import STEP, TICKS, constellation
from lookalike.features.base import Feature
from lookalike.indexes.postings import PeakLayout
from lookalike.media.audio.windows import Window
from lookalike.media.kinds import Kind

STORED, ASKED = 20, 50  # peaks a second. A query keeps more, as noise takes some of the places
LEAD, TAIL = 25, 50  # ticks before and after a peak that decide it and its partners


@dataclass(frozen=True)
class Peaks(Feature):
    """Each peak of a recording is in the value of just one window."""

    name: ClassVar[str] = "peaks"
    scorer: ClassVar[str] = "excerpts.SoundScorer"
    answers: ClassVar[tuple[str, ...]] = ("like",)
    only_verifies: ClassVar[bool] = True
    kinds: ClassVar[tuple[str, ...]] = (Kind.AUDIO,)
    recipe: ClassVar[str] = "peaks/1"
    layout: ClassVar[PeakLayout] = PeakLayout()

    def extract(self, windows: Sequence[Window], threads: int = 0) -> list[Array]:
        return [peaks_of(window, STORED) for window in windows]


def peaks_of(window: Window, density: int) -> Array:
    """The peaks of a window's fresh part, shifted by `LEAD` so that none lies at an edge."""
    start, stop = round(window.start * TICKS), window.fresh // STEP + LEAD
    peaks = constellation(window.samples[: (stop + TAIL) * STEP], density)
    peaks = peaks[(peaks["tick"] >= (LEAD if start else 0)) & (peaks["tick"] < stop)]
    peaks["tick"] += start
    return peaks
