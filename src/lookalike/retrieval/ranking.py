"""Scoring every item by text and examples: the same object first, then its kind."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lookalike.errors import UsageError
from lookalike.features.base import Feature, TextFeature, VectorFeature
from lookalike.features.keypoints import Keypoints
from lookalike.features.motion import Motion
from lookalike.indexes.layout import Array, Floats, Ids
from lookalike.indexes.vectors import Vectors, unit_rows
from lookalike.retrieval.examples import Example
from lookalike.retrieval.hits import GOOD, Hit, confidence
from lookalike.retrieval.likeness import Likeness
from lookalike.retrieval.query import Query
from lookalike.retrieval.sources import Sources

if TYPE_CHECKING:
    from lookalike.retrieval.sightings import Sightings

SAME_OBJECT = 0.9  # where a library has keypoints, only verified matches score above this
MOTION_WEIGHT = 0.1
MOST_EXAMPLES = 3  # to verify; with more, the user is describing a kind of thing
HINTS = 8  # of the embedding's best, which are verified whatever their visual words say


@dataclass
class Ranking:
    items: Ids
    scores: Floats
    parts: dict[str, Floats] = field(default_factory=dict)  # what each feature gave
    recipes: list[int] = field(default_factory=list)
    sightings: Sightings | None = None

    def explained(self, hits: Iterable[Hit]) -> Iterator[Hit]:
        order = np.argsort(self.items, kind="stable")
        for hit in hits:
            row = order[np.searchsorted(self.items, hit.item, sorter=order)]
            hit = replace(
                hit, explain={name: float(part[row]) for name, part in self.parts.items()}
            )
            yield self.sightings.outlined(hit) if self.sightings else hit


def rank(
    sources: Sources, features: Sequence[Feature], query: Query, allowed: Ids | None, limit: int
) -> Ranking:
    vector = next((f for f in features if isinstance(f, VectorFeature)), None)
    points = next((f for f in features if type(f) is Keypoints and query.like), None)
    motion = next((f for f in features if isinstance(f, Motion) and query.like), None)
    if query.text and not isinstance(vector, TextFeature):
        if query.features:
            raise UsageError("Searching by text needs the semantic feature.")
        raise sources.lacking("semantic")
    if vector:
        ranking = _by_vector(sources, vector, points, motion, query, allowed, limit)
    elif points:
        ranking = _by_points(sources, points, query, allowed, limit)
    elif motion:
        ranking = _by_motion(sources, motion, query.like[0], allowed)
    else:
        raise UsageError("Searching by example needs the semantic or the keypoints feature.")
    if query.like and all(example.is_blank(sources.db) for example in query.like):
        # To a model, all blanks look alike.
        itself = np.isin(ranking.items, [item for e in query.like for item in e.items(sources.db)])
        ranking.scores = np.where(itself, 1, ranking.scores * 0.99 * GOOD).astype(np.float32)
    return ranking


def _by_vector(
    sources: Sources,
    feature: VectorFeature,
    points: Keypoints | None,
    motion: Motion | None,
    query: Query,
    allowed: Ids | None,
    limit: int,
) -> Ranking:
    recipe = sources.recipe(feature)
    vectors = sources.index(feature, [recipe], Vectors)
    items = vectors.items
    if not len(items):
        return Ranking(items, np.empty(0, np.float32), recipes=[recipe])
    passes = np.full(len(items), True) if allowed is None else np.isin(items, allowed)
    parts, chances, sightings = {}, [], None
    avoidance = strengths = support = np.zeros(len(items), np.float32)
    if query.like or query.unlike:
        like, unlike = (
            [_mean(example.values(sources.db, feature, recipe)) for example in examples]
            for examples in (query.like, query.unlike)
        )
        likeness = Likeness(feature.space(vectors), like, unlike)
        avoidance = likeness.avoidance()
    if query.like:
        parts[feature.name] = _chance(feature.example_odds(likeness.cosines) - avoidance)
        if points:
            hints = items[passes][np.argsort(-likeness.cosines[passes], kind="stable")[:HINTS]]
            sightings = _sight(sources, points, query.like[:MOST_EXAMPLES], allowed, limit, hints)
            strengths, support = sightings.strengths(items), sightings.support(items)
            parts[points.name] = confidence(strengths)
        if motion and (moves := _motion(sources, motion, query.like[0], items)) is not None:
            parts[motion.name], support = moves, support + MOTION_WEIGHT * (moves - GOOD)
        verified = (strengths >= 1) & (avoidance == 0)
        merit = likeness.refined(verified, support)
        chance = _in_order(parts[feature.name], feature.example_odds(merit) - avoidance)
        chances.append(_verified_first(chance, verified, merit) if points else chance)
    if query.text and isinstance(feature, TextFeature):
        parts["text"] = _chance(feature.text_odds(vectors, query.text) - avoidance)
        chances.append(parts["text"])
    # The geometric mean, so that a hit must suit both text and examples.
    scores = np.prod(chances, axis=0) ** (1 / len(chances))
    recipes = [recipe, sightings.recipe] if sightings else [recipe]
    parts = {name: part[passes] for name, part in parts.items()}
    return Ranking(items[passes], scores[passes], parts, recipes, sightings)


def _by_points(
    sources: Sources, feature: Keypoints, query: Query, allowed: Ids | None, limit: int
) -> Ranking:
    if query.unlike:
        raise UsageError("Examples to avoid need the semantic feature.")
    sightings = _sight(sources, feature, query.like, allowed, limit, np.empty(0, np.int64))
    items, votes = sightings.votes()
    strengths = sightings.strengths(items)
    scores = np.where(strengths >= 1, confidence(strengths), 0.99 * GOOD * votes)
    return Ranking(items, scores, {feature.name: scores}, [sightings.recipe], sightings)


def _by_motion(sources: Sources, feature: Motion, example: Example, allowed: Ids | None) -> Ranking:
    recipe = sources.recipe(feature)
    items = sources.index(feature, [recipe], Vectors).items
    items = items if allowed is None else np.intersect1d(items, allowed)
    if (scores := _motion(sources, feature, example, items)) is None:
        raise UsageError("Searching by motion needs a video as the example.")
    return Ranking(items, scores, {feature.name: scores}, [recipe])


def _motion(sources: Sources, feature: Motion, example: Example, items: Ids) -> Floats | None:
    """How like a clip each item moves; None for a still example. Stills come midway."""
    if example.kind(sources.db) != "video":
        return None
    recipe = sources.recipe(feature)
    vectors = sources.index(feature, [recipe], Vectors)
    scores = np.full(len(items), GOOD, np.float32)
    _, ours, rows = np.intersect1d(items, vectors.items, return_indices=True)
    if len(rows):
        wanted = np.median(np.array(example.values(sources.db, feature, recipe), "f4"), axis=0)
        scores[ours] = feature.likeness(vectors.take(rows), wanted)
    return scores


def _mean(vectors: Sequence[Array]) -> Floats:
    mean: Floats = unit_rows(np.array(vectors, np.float32).mean(axis=0, keepdims=True))[0]
    return mean


def _sight(
    sources: Sources,
    feature: Keypoints,
    examples: Sequence[Example],
    allowed: Ids | None,
    limit: int,
    hints: Ids,
) -> Sightings:
    from lookalike.retrieval.sightings import Sightings  # loads OpenCV and Numba

    return Sightings(sources, feature, examples, allowed, limit, hints)


def _in_order(chances: Floats, merit: Floats) -> Floats:
    """The same chances, dealt out again by merit: a better order makes no more hits good."""
    dealt = np.empty_like(chances)
    dealt[np.argsort(merit, kind="stable")] = np.sort(chances)
    return dealt


def _verified_first(chances: Floats, verified: NDArray[np.bool_], merit: Floats) -> Floats:
    kind = np.minimum(chances, GOOD + (chances - GOOD) * (SAME_OBJECT - GOOD) / (1 - GOOD))
    same = SAME_OBJECT + (1 - SAME_OBJECT) * np.tanh(np.maximum(merit, 0))
    return np.where(verified, same, kind).astype(np.float32)


def _chance(odds: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -odds)), np.float32)
