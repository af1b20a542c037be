"""The protocol by which a feature answers the parts of a query."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from importlib import import_module
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, Ids
from lookalike.features.base import Feature, Vectorial
from lookalike.indexes.vectors import Vectors
from lookalike.search.examples import Example
from lookalike.search.fusion import NONE
from lookalike.search.hits import Hit
from lookalike.search.query import Query
from lookalike.search.rankings import Distances, Ranking
from lookalike.search.searcher import Searcher

UNLIKE_PULL = 0.5

F = TypeVar("F", bound=Feature)
V = TypeVar("V", bound=Vectorial)

# Finds the best items. Its arguments are how many, how many of those must be right, and which
# items are allowed, or None for all.
Candidates = Callable[[int, int, Ids | None], Ids]


class Part(NamedTuple):
    """One part of a query. Each phrase is a part of its own."""

    name: str  # one of PARTS
    text: str = ""


@dataclass(frozen=True)
class Request:
    """A query, with the features to rank by and the items that may be hits (None for all)."""

    searcher: Searcher
    query: Query
    features: Sequence[Feature]
    allowed: Ids | None = None
    limit: int = 1

    def scorers(self, part: str) -> list[Scorer[Any]]:
        """New scorers for the features that answer a part, in order of priority."""
        scorers = [scorer_of(feature) for feature in self.features if part in feature.answers]
        return sorted(scorers, key=lambda scorer: scorer.priority)


class Role(Enum):
    """How a scorer's scores count in a part of a query."""

    SOLE = auto()  # they alone count, if there are any
    LEAD = auto()  # the first such scorer scores, and may take evidence from all the others
    JOIN = auto()  # they are fused with the others'
    FALLBACK = auto()  # they join if the user named the feature, or nothing leads or joins
    FIRST = auto()  # its few hits are exact answers, and go before all that the others rank
    RERANK = auto()  # it has none, and only gives evidence by which the leader re-ranks


class Scored(NamedTuple):
    """A ranking to fuse. `share` multiplies its feature's weight."""

    ranking: Ranking
    share: float = 1
    distances: Distances | None = None  # that the scores were made from
    factors: Floats | None = None  # from 0 to 1, for its items' scores after a sketch's fusion
    covered: Ids = NONE  # items that its hits stand for, and that need none of their own


class Opinion(NamedTuple):
    """One embedding's own order for the items of the leading scorer."""

    feature: Feature
    cosines: Floats  # NaN for an item that it lacks
    around: Callable[[Ids], Floats]  # the same, (k, n), from k rows that it has
    # Its merits, given which items are verified and the support of the other features.
    merits: Callable[[NDArray[np.bool_], Floats], Floats]


class Evidence(NamedTuple):
    """What one feature says of each item of the leading scorer."""

    scores: Floats  # from 0 to 1, to explain a hit by
    support: Floats  # to add to the leader's cosines
    verified: NDArray[np.bool_] | None = None  # proven matches, which come first
    recipes: Sequence[int] = ()
    annotators: Sequence[Callable[[Hit], Hit]] = ()
    opinion: Opinion | None = None  # to be weighed against the leader's
    links: Callable[[Ids], Floats] | None = None  # how far some items should share their merit


class Scorer(Generic[F]):
    """Answers the parts of a query in its feature's `answers`. Each method is optional.

    One is made for each part, so it may keep what it finds from one call to the next.
    """

    role: ClassVar[Role] = Role.JOIN
    priority: ClassVar[int] = 50  # the lowest comes first
    has_own_index: ClassVar[bool] = False  # so it scores items beyond a shortlist too

    def __init__(self, feature: F) -> None:
        self.feature = feature

    def role_in(self, request: Request, part: Part) -> Role:
        return self.role

    def score(self, request: Request, part: Part) -> list[Scored]:
        """Its rankings for a part: usually one, and none if it has nothing to say."""
        return []

    def examine(self, request: Request, items: Ids, cosines: Floats) -> Ids:
        """Look for evidence, given the leader's cosines, and return the items that were seen."""
        return NONE

    def evidence(self, request: Request, items: Ids, cosines: Floats) -> Evidence | None:
        """What it adds to the leader's cosines, after `examine`."""
        return None

    def candidates(self, request: Request) -> list[Candidates]:
        """Its ways to find a shortlist in a large library."""
        return []

    def first_pass(self, request: Request, part: Part) -> Ranking | None:
        """Cheap estimates of all items' scores for a sketch or a palette, in a large library."""
        return None

    def notice(self, request: Request) -> str | None:
        """A sentence for the user about files that it could not compare."""
        return None


class Placing(NamedTuple):
    """A map from a feature's values to Euclidean points."""

    place: Callable[[Floats], Floats]
    dimensions: int
    faithful: bool  # the metric's own, rather than a stand-in


class VectorScorer(Scorer[V], ABC):
    """The scorer of a feature with one vector for each item, and the geometry of those vectors."""

    @property
    def diffusion(self) -> bool:
        """Whether to re-rank over the graph of neighbours."""
        return False

    @abstractmethod
    def measure(self, request: Request) -> tuple[Floats, Floats]:
        """Each item's distance from the query's one example or text, and its score."""

    @abstractmethod
    def between(self, vectors: Vectors, rows: Floats, count: int) -> Floats:
        """(count, n) distances from the first `count` of n values to all of them."""

    @abstractmethod
    def directions(self, vectors: Vectors, sample_size: int) -> Callable[[Floats], Floats]:
        """A map from values to unit vectors about the library's centre."""

    @abstractmethod
    def placing(self, vectors: Vectors, sample: Floats) -> Placing:
        """A map to points that a spatial index can hold."""

    def avoidance(self, request: Request, scores: Floats) -> Floats:
        """What unliked examples take from the logarithm of each item's score. For embeddings."""
        raise NotImplementedError


def scorer_of(feature: Feature) -> Scorer[Any]:
    """A new scorer of the class that a feature names, whose module is imported only now."""
    module, _, name = feature.scorer.rpartition(".")
    scorer: Scorer[Any] = getattr(import_module(f"{__package__}.{module}"), name)(feature)
    return scorer


def vector_scorer_of(feature: Vectorial) -> VectorScorer[Any]:
    return cast(VectorScorer[Any], scorer_of(feature))


def pooled(query: Query, distances_from: Callable[[Example], Floats]) -> Floats:
    """One distance for each item: to the liked examples, raised where an unliked one is nearer."""
    like = [distances_from(example) for example in query.like]
    whole = np.average(like, axis=0, weights=[example.weight for example in query.like])
    distances = (whole + np.min(like, axis=0)) / 2
    if query.unlike:
        unlike = np.min([distances_from(example) for example in query.unlike], axis=0)
        distances += UNLIKE_PULL * np.maximum(distances - unlike, 0)
    return np.asarray(distances, np.float32)
