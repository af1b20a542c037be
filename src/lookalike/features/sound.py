"""What a window of sound is like, however loud: its timbre and its rhythm."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.features.base import Metric, MetricFeature, check_comparison, check_methods
from lookalike.indexes.metric import Scan
from lookalike.matching import distances
from lookalike.media.audio.windows import Window
from lookalike.media.kinds import Kind

METHODS = ("mfcc", "tonality", "modulation", "pulse", "dynamics")


@dataclass(frozen=True)
class Sound(MetricFeature):
    method: str = "+".join(METHODS)
    # The rest only affect searches.
    distance: str = "angle"
    p: float = 2.0
    weight: float = 1.0
    diffusion: bool = False

    name: ClassVar[str] = "sound"
    kinds: ClassVar[tuple[str, ...]] = (Kind.AUDIO,)

    def __post_init__(self) -> None:
        check_methods(self.method, METHODS)
        check_comparison(self.weight, self.p)
        distances.check(self.distance, distances.FOR_VECTORS)

    @property
    def recipe(self) -> str:
        return f"{self.name}/1/{'+'.join(self._methods)}"

    def extract(self, windows: Sequence[Window], threads: int = 0) -> list[Array]:
        return [self._value(window.samples) for window in windows]

    def metric(self, rows: Floats) -> Metric:
        return Scan(rows, self.distance, standardise=True, p=self.p)

    def _value(self, samples: Floats) -> Array:
        from lookalike.descriptors import sound

        if (spectrogram := sound.Spectrogram.of(samples)) is None:
            return np.empty(0, self.layout.dtype)
        # Scaled to vary about equally among everyday sounds, which a small library can't work out.
        methods: dict[str, Callable[[], Floats]] = {
            "mfcc": lambda: sound.cepstral_statistics(spectrogram),
            "tonality": lambda: 2 * sound.tonality(spectrogram),
            "modulation": lambda: sound.modulation_spectrum(spectrogram),
            "pulse": lambda: 5 * sound.pulse(spectrogram),
            "dynamics": lambda: 2 * sound.dynamics(spectrogram),
        }
        parts = [methods[name]() for name in self._methods]
        return np.concatenate(parts, axis=None, dtype=self.layout.dtype)

    @property
    def _methods(self) -> list[str]:
        return sorted(set(self.method.split("+")))
