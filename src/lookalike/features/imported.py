"""Your own embeddings, compared by their plain cosine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.errors import UsageError
from lookalike.features.base import VectorFeature
from lookalike.indexes.vectors import Centred, Vectors
from lookalike.media.kinds import KINDS
from lookalike.media.picture import Picture

EXAMPLE_SLOPE = 8.0


@dataclass(frozen=True)
class Imported(VectorFeature):
    """Its values are put in the library from outside, and never extracted."""

    name: str = ""
    imported: int = 0  # numbers in a vector
    good: float = 0.5  # the cosine from which a hit is good

    kinds: ClassVar[tuple[str, ...]] = KINDS
    is_imported: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if not -1 <= self.good <= 1:
            raise UsageError(f"{self.name}(good=...) is a cosine, from -1 to 1.")

    @property
    def recipe(self) -> str:
        return f"imported/{self.name}/{self.imported}"

    def extract(self, pictures: Sequence[Picture], threads: int = 0) -> list[Array]:
        raise UsageError(f"The vectors of {self.name} are imported, and can't be extracted.")

    def space(self, vectors: Vectors) -> Centred:
        return Centred(vectors, np.zeros(self.imported, np.float32))

    def example_odds(self, cosines: Floats) -> Floats:
        return np.asarray(EXAMPLE_SLOPE * (cosines - self.good))


def to_unit(vector: Array) -> Array:
    """The vector at unit length, even if its squares would overflow. Zeros stay zeros."""
    if not vector.any():
        return vector
    scaled = vector / np.abs(vector).max()
    return np.asarray(scaled / np.sqrt(scaled @ scaled))
