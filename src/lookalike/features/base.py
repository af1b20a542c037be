"""What every feature provides."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import ClassVar, Protocol, runtime_checkable

from lookalike.indexes.layout import Array, Floats, Layout
from lookalike.indexes.vectors import Vectors
from lookalike.media.picture import Picture, Resolution


class Feature(Protocol):
    """A frozen dataclass of settings, which travels to the workers with each job."""

    name: ClassVar[str]

    def prepare(self, notify: Callable[[str], None] | None) -> None:
        """Do any slow first-time work now, where the user can be told of it."""

    @property
    def recipe(self) -> str:
        """All that decides the values. Values of different recipes are never compared."""

    @property
    def resolution(self) -> Resolution: ...

    @property
    def layout(self) -> Layout: ...

    def extract(self, pictures: Sequence[Picture], threads: int = 0) -> list[Array]:
        """One flat array of `layout.dtype` for each picture. No threads means all cores."""


@runtime_checkable
class VectorFeature(Feature, Protocol):
    """A feature with one vector for each item, which can score them all."""

    def score(
        self, vectors: Vectors, text: str | None, like: Sequence[Array], unlike: Sequence[Array]
    ) -> Floats:
        """From 0 to 1 for each of `vectors.items`. Good matches reach 0.5."""
