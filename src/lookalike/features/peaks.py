"""The peaks of a sound's spectrogram, which find excerpts and copies."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from lookalike.arrays import Array
from lookalike.descriptors.constellation import STEP, TICKS, constellation
from lookalike.features.base import Feature
from lookalike.indexes.postings import PeakLayout
from lookalike.media.kinds import Kind
from lookalike.media.picture import Resolution

if TYPE_CHECKING:
    from lookalike.media.audio.sounds import Window

STORED, ASKED = 20, 50  # peaks a second. A query keeps more, as noise takes some of the places
LEAD, TAIL = 25, 50  # ticks before and after a peak that decide it and its partners


@dataclass(frozen=True)
class Peaks(Feature):
    """Each peak of a recording is in the value of just one window."""

    name: ClassVar[str] = "peaks"
    kinds: ClassVar[tuple[str, ...]] = (Kind.AUDIO,)
    recipe: ClassVar[str] = "peaks/1"
    resolution: ClassVar[Resolution] = Resolution()
    layout: ClassVar[PeakLayout] = PeakLayout()

    def extract(self, windows: Sequence[Window], threads: int = 0) -> list[Array]:
        return [peaks_of(window, STORED) for window in windows]


def peaks_of(window: Window, density: int) -> Array:
    """Those of its fresh part, moved on by the lead, so that no peak is judged at an edge."""
    start, stop = round(window.start * TICKS), window.fresh // STEP + LEAD
    peaks = constellation(window.samples[: (stop + TAIL) * STEP], density)
    peaks = peaks[(peaks["tick"] >= (LEAD if start else 0)) & (peaks["tick"] < stop)]
    peaks["tick"] += start
    return peaks
