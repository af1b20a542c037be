"""What a search asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real

from lookalike import palette
from lookalike.errors import UsageError
from lookalike.features import REGISTRY
from lookalike.features.base import Feature
from lookalike.search.examples import Example
from lookalike.search.fusion import RULES
from lookalike.search.searcher import Searcher

PARTS = ("text", "like", "sketch", "palette")
MOST_EXAMPLES = 1000
LONGEST_TEXT = 10_000  # characters; the model reads the first 64 tokens
LIGHTEST, HEAVIEST = 1e-6, 1000


@dataclass(frozen=True)
class Query:
    phrases: Mapping[str, float] = field(default_factory=dict)  # with their weights
    like: Sequence[Example] = ()
    unlike: Sequence[Example] = ()
    words: str | None = None
    features: Sequence[str] | None = None
    sketch: Example | None = None
    color: str | None = None
    fusion: str | None = None
    weights: Mapping[str, float] = field(default_factory=dict)  # of parts and features
    within: float | None = None
    index: str | None = None  # the structure that finds the shortlist
    description_only: bool = False
    literal: Sequence[str] = ()  # words of the phrases that are no date, place or person

    def __post_init__(self) -> None:
        if not all(phrase.strip() for phrase in self.phrases):
            raise UsageError("The text to search for is empty.")
        if sum(map(len, (*self.phrases, *self.literal, self.words or ""))) > LONGEST_TEXT:
            raise UsageError(f"A query may have up to {LONGEST_TEXT:,} characters.")
        if len(self.like) + len(self.unlike) > MOST_EXAMPLES:
            raise UsageError(f"A query may have up to {MOST_EXAMPLES:,} examples.")
        if self.color is not None:
            palette.parse(self.color)
        if self.unlike and not self.by_content:
            raise UsageError("Examples to avoid need something to look for beside them.")
        if self.fusion not in (None, *RULES):
            raise UsageError(f"There is no fusion {self.fusion!r}. There are {', '.join(RULES)}.")
        for weight in (*self.weights.values(), *self.phrases.values()):
            check_weight(weight)
        for name, weight in self.weights.items():
            if weight < 0 and name not in PARTS:
                raise UsageError(f"The weight of the feature {name} can't be below 0.")
        if self.within is not None:
            self._check_within(self.within)

    def _check_within(self, radius: float) -> None:
        if not (isinstance(radius, Real) and float(radius) >= 0):
            raise UsageError(f"The distance to search within must be 0 or more, not {radius!r}.")
        parts = (self.weights.get(part, 1) for part in PARTS)
        avoids = self.unlike or min(*parts, *self.phrases.values()) < 0
        if len(self.phrases) + len(self.like) != 1 or avoids or self.sketch or self.color:
            raise UsageError(
                "A distance is measured from one example, or one text, and nothing else."
            )

    @property
    def by_content(self) -> bool:
        return bool(self.phrases or self.like or self.sketch or self.color)

    def choose(self, searcher: Searcher) -> list[Feature]:
        """The features to rank by."""
        known = dict.fromkeys((*PARTS, *REGISTRY, *searcher.names))
        if unknown := self.weights.keys() - known:
            raise UsageError(
                f"There is no {min(unknown)!r} to weigh. There are {', '.join(known)}."
            )
        if self.features:
            return searcher.choose(self.features)
        weighed = [name for name, weight in self.weights.items() if weight]
        return searcher.usual(weighed) if self.by_content else []

    def weight(self, feature: Feature) -> float:
        return self.weights.get(feature.name, getattr(feature, "weight", 1))

    def names(self, feature: Feature) -> bool:
        """Whether the user asked for a feature, rather than left the choice to us."""
        return bool(self.features) or feature.name in self.weights


def check_weight(weight: float) -> float:
    if not (isinstance(weight, Real) and abs(weight) <= HEAVIEST):
        raise UsageError(f"A weight is a number from -{HEAVIEST} to {HEAVIEST}, not {weight!r}.")
    if 0 < abs(weight) < LIGHTEST:
        raise UsageError(f"The weight {weight!r} is too small to count. Write 0 to leave it out.")
    return weight
