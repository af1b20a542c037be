"""What every feature provides."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, ClassVar, Protocol, cast, runtime_checkable

import numpy as np

from lookalike.arrays import Array, Floats, Ids
from lookalike.errors import UsageError
from lookalike.indexes.layout import Layout
from lookalike.indexes.vectors import Centred, VectorLayout, Vectors, unit_rows
from lookalike.media.kinds import PICTURES, Kind, Piece, Solid
from lookalike.media.picture import Picture, Resolution


class Feature(Protocol):
    """A frozen dataclass of settings, which travels to the workers with each job."""

    kinds: ClassVar[tuple[str, ...]] = PICTURES  # of media that it describes
    scorer: ClassVar[str] = ""  # `module.Class` in `search.scorers`, imported when first needed
    answers: ClassVar[tuple[str, ...]] = ()  # the parts of a query that its scorer is asked about
    has_vector: ClassVar[bool] = False  # one for each item, so it can be mapped and learned from
    is_embedding: ClassVar[bool] = False  # its vectors are compared by their cosine
    is_imported: ClassVar[bool] = False  # its values come from outside, and are never extracted
    is_absent: ClassVar[bool] = False  # it stands for a plug-in that can't be loaded
    has_identity: ClassVar[bool] = False  # its `identity` method is equal for copies
    only_verifies: ClassVar[bool] = False  # it finds exact answers, and needs another to rank by
    sketch_weight: ClassVar[float] = 1  # its share in a search by sketch

    @property
    def name(self) -> str: ...

    @property
    def byproducts(self) -> Sequence["Feature"]:
        """Features that are extracted whenever this one is, from the same work."""
        return ()

    def prepare(self, notify: Callable[[str], None] | None) -> None:
        """Do any slow first-time work now, where the user can be told of it. Most have none."""
        return

    @property
    def recipe(self) -> str:
        """All that decides the values. Values of different recipes are never compared."""

    @property
    def resolution(self) -> Resolution:
        """The least size of the pictures that it needs. Other kinds of media need none."""
        return Resolution()

    @property
    def layout(self) -> Layout: ...

    def extract(self, inputs: Sequence[Any], /, threads: int = 0) -> list[Array]:
        """A flat array of `layout.dtype` for each picture or piece. No threads means all cores."""


@runtime_checkable
class VectorFeature(Feature, Protocol):
    """An embedding: one vector for each item, compared by the cosine."""

    scorer: ClassVar[str] = "embedding.EmbeddingScorer"
    answers: ClassVar[tuple[str, ...]] = ("like", "sketch")
    has_vector: ClassVar[bool] = True
    is_embedding: ClassVar[bool] = True
    layout: ClassVar[VectorLayout] = VectorLayout()

    def space(self, vectors: Vectors) -> Centred:
        """The library's vectors as they are compared with examples."""

    def example_odds(self, cosines: Floats) -> Floats:
        """Log-odds of a good match, from cosines in that space."""


@runtime_checkable
class TextFeature(VectorFeature, Protocol):
    """An embedding that shares its space with text."""

    scorer: ClassVar[str] = "embedding.TextEmbeddingScorer"
    answers: ClassVar[tuple[str, ...]] = ("text", "like", "sketch")

    def text_vector(self, text: str) -> Floats: ...

    def text_odds(self, vectors: Vectors, text: str) -> Floats:
        """Log-odds that each of `vectors.items` is a good match."""


class Metric(Protocol):
    """A feature's way of comparing, fitted to the (n, d) values of one library, with n >= 1."""

    def distances(self, value: Floats) -> Floats:
        """(n,), from one value to each row. A costly distance re-ranks a cheap one's shortlist."""

    def among(self, rows: Ids) -> Floats:
        """(k, k), between some rows, cheaply."""


@runtime_checkable
class SketchMetric(Protocol):
    def from_sketch(self, sketch: Picture) -> Floats | None:
        """(n,) distances, or None for a kind of sketch that this feature can't judge."""


@runtime_checkable
class PaletteMetric(Protocol):
    def from_palette(self, colors: Floats, shares: Floats) -> Floats:
        """(n,) scores from 0 to 1 for (k, 3) sRGB colours, 0 to 255, that cover these shares."""


@runtime_checkable
class SketchFirstPass(Protocol):
    def estimate_sketch(self, vectors: Vectors, sketch: Picture) -> Floats | None:
        """(n,) cheap estimates of the metric's `from_sketch`."""


@runtime_checkable
class PaletteFirstPass(Protocol):
    def estimate_palette(self, vectors: Vectors, colors: Floats, shares: Floats) -> Floats:
        """(n,) cheap estimates of the metric's `from_palette`."""


@runtime_checkable
class MetricFeature(Feature, Protocol):
    """A feature with one vector for each item, compared by a distance of its own."""

    scorer: ClassVar[str] = "descriptor.DescriptorScorer"
    answers: ClassVar[tuple[str, ...]] = ("like", "sketch")
    has_vector: ClassVar[bool] = True
    layout: ClassVar[VectorLayout] = VectorLayout(in_place=False)

    @property
    def weight(self) -> float:
        """Its part in a sum of several features' scores."""

    @property
    def diffusion(self) -> bool:
        """Whether to re-rank over the graph of neighbours."""

    def metric(self, rows: Floats) -> Metric: ...


Vectorial = MetricFeature | VectorFeature


def with_vectors(features: Iterable[Feature]) -> list[Vectorial]:
    """The features that have one vector for each item, in the same order."""
    return [cast(Vectorial, feature) for feature in features if feature.has_vector]


def check_choice(setting: str, value: str, known: Collection[str]) -> None:
    if value not in known:
        raise UsageError(f"{setting} can be {', '.join(known)}, but not {value!r}.")


def check_methods(method: str, known: Collection[str]) -> None:
    if not set(method.split("+")).issubset(known):
        names = ", ".join(known)
        raise UsageError(f"method can be {names}, or several with +, but not {method!r}.")


def check_comparison(weight: float, p: float = 2) -> None:
    """Refuse a weight or a Minkowski exponent with which distances would overflow."""
    if not (1e-3 <= weight <= 1e3 and p >= 0.2):
        raise UsageError("A weight is above 0, from 0.001 to 1000, and p is 0.2 or more.")


def values_of(feature: Feature, pieces: Sequence[Piece], threads: int = 0) -> list[Array]:
    """A value for each piece of a file. An empty one has nothing to describe, as in silence."""
    if Kind.IMAGE not in feature.kinds:
        return feature.extract(pieces, threads)
    means = []
    for piece in pieces:
        assert isinstance(piece, Solid)
        each = feature.extract(piece.views(max(feature.resolution.short, 1)), threads)
        means.append(np.mean(each, axis=0, dtype=np.float32))
    return list(unit_rows(np.array(means)).astype(feature.layout.dtype))
