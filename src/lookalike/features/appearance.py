"""How a picture looks, down to which building it shows: a DINOv2 embedding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.features.base import VectorFeature
from lookalike.indexes.vectors import Centred, Vectors
from lookalike.media.picture import Picture, Resolution
from lookalike.models.dino import DEFAULT_MODEL, Dino

# Calibration: docs/models.md says how these were chosen.
EXAMPLE_GOOD = 0.35  # centred cosine
EXAMPLE_SLOPE = 8.0

PRIOR_PICTURES = 50  # so that a library of three photos works
PRIOR_SHARE = 0.25  # so that in a library of nothing but dogs, dogs are still alike


@dataclass(frozen=True)
class Appearance(VectorFeature):
    model: str = ""  # a hub name or a folder; else the default

    name: ClassVar[str] = "appearance"
    sketch_weight: ClassVar[float] = 0.5  # it knows what is drawn, but not the lines

    def prepare(self, notify: Callable[[str], None] | None) -> None:
        Dino.open(self.model or DEFAULT_MODEL, notify)

    @property
    def recipe(self) -> str:
        return f"appearance/{self._dino.identity}/{self._dino.side}"

    @property
    def resolution(self) -> Resolution:
        return Resolution(short=self._dino.side)

    def extract(self, pictures: Sequence[Picture], threads: int = 0) -> list[Array]:
        vectors = self._dino.embed_images([picture.image for picture in pictures], threads)
        return list(vectors.astype(self.layout.dtype))

    def space(self, vectors: Vectors) -> Centred:
        """From the library's mean, drawn towards 0, near which the mean of assorted photos lies."""
        count = len(vectors.whole)
        return Centred(
            vectors, vectors.whole.sum() / (count + PRIOR_PICTURES + PRIOR_SHARE * count)
        )

    def example_odds(self, cosines: Floats) -> Floats:
        return np.asarray(EXAMPLE_SLOPE * (cosines - EXAMPLE_GOOD))

    @cached_property
    def _dino(self) -> Dino:
        return Dino.open(self.model or DEFAULT_MODEL)
