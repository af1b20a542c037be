"""What a picture's surfaces are like, whatever their colour: grain, weave and roughness."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lookalike.arrays import Array, Floats, Ids
from lookalike.errors import UsageError
from lookalike.features.base import Metric, MetricFeature, check_comparison, check_methods
from lookalike.indexes.metric import Scan, roots
from lookalike.matching import distances
from lookalike.media.picture import Picture, Resolution

PATTERNS = ("lbp", "clbp", "oriented")
SPECTRA = ("gabor", "elliptic", "fourier")
METHODS = (*PATTERNS, *SPECTRA, "cooccurrence")


@dataclass(frozen=True)
class Texture(MetricFeature):
    method: str = "lbp+clbp+oriented+fourier"  # several are joined by "+"
    octaves: int = 3  # of detail, from the finest
    directions: int = 8  # of the spectral methods
    side: int = 256  # a larger picture is reduced to this
    # The rest only affect searches.
    distance: str = "angle"
    p: float = 2.0
    standardise: bool = True  # for a distance between vectors: square roots, as standard scores
    weight: float = 1.0
    diffusion: bool = True

    name: ClassVar[str] = "texture"

    def __post_init__(self) -> None:
        check_methods(self.method, METHODS)
        if not (1 <= self.octaves <= 6 and 1 <= self.directions <= 16 and 32 <= self.side <= 512):
            raise UsageError(
                "texture takes 1 to 6 octaves, 1 to 16 directions, and a side of 32 to 512."
            )
        check_comparison(self.weight, self.p)
        histograms = self._methods.issubset(PATTERNS)
        distances.check(
            self.distance, distances.FOR_HISTOGRAMS if histograms else distances.FOR_VECTORS
        )

    @property
    def recipe(self) -> str:
        methods = "+".join(sorted(self._methods))
        directions = f"x{self.directions}" if self._methods.intersection(SPECTRA) else ""
        return f"{self.name}/1/{methods}/{self.octaves}{directions}/{self.side}"

    @property
    def resolution(self) -> Resolution:
        return Resolution(long=self.side)

    def extract(self, pictures: Sequence[Picture], threads: int = 0) -> list[Array]:
        parts = (self._parts(self._grey(picture)) for picture in pictures)
        return [np.concatenate(list(part), axis=None, dtype=self.layout.dtype) for part in parts]

    def metric(self, rows: Floats) -> Metric:
        if self.standardise and self.distance in distances.FOR_VECTORS:
            return Rooted(Scan(roots(rows), self.distance, standardise=True, p=self.p))
        return Scan(rows, self.distance, p=self.p)

    def _grey(self, picture: Picture) -> Floats:
        from lookalike.descriptors.views import resized

        scale = self.resolution.scale(picture.image.size)
        return resized(np.asarray(picture.image.convert("L")), scale).astype(np.float32)

    def _parts(self, grey: Floats) -> Iterator[Floats]:
        from lookalike.descriptors import texture
        from lookalike.descriptors import texture_patterns as patterns

        counts = functools.cache(lambda: patterns.pattern_counts(grey, self.octaves))
        bank = 2 * self.octaves, self.directions
        methods: dict[str, Callable[[], Floats]] = {
            "lbp": lambda: patterns.uniform_histograms(counts()),
            "clbp": lambda: patterns.completed_histogram(counts()),
            "oriented": lambda: patterns.oriented_histogram(counts()),
            "gabor": lambda: texture.gabor_energies(grey, *bank, texture.CIRCULAR),
            "elliptic": lambda: texture.gabor_energies(grey, *bank, texture.ELLIPTIC),
            "fourier": lambda: texture.fourier_energies(grey, *bank),
            "cooccurrence": lambda: texture.cooccurrence_statistics(grey, self.octaves),
        }
        return (methods[name]() for name in sorted(self._methods))

    @property
    def _methods(self) -> set[str]:
        return set(self.method.split("+"))


@dataclass(frozen=True)
class Rooted:
    """A scan of square roots."""

    scan: Scan

    def distances(self, value: Floats) -> Floats:
        return self.scan.distances(roots(value))

    def among(self, rows: Ids) -> Floats:
        return self.scan.among(rows)
