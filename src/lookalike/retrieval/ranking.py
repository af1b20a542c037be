"""Scoring every item for a query. By example, the same object comes first, then its kind."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lookalike.errors import UsageError
from lookalike.features.base import Feature, MetricFeature, TextFeature, VectorFeature
from lookalike.features.keypoints import Keypoints
from lookalike.features.motion import Motion
from lookalike.indexes.layout import Array, Floats, Ids
from lookalike.indexes.vectors import Vectors, unit_rows
from lookalike.retrieval import signals
from lookalike.retrieval.examples import Example
from lookalike.retrieval.hits import GOOD, confidence
from lookalike.retrieval.likeness import Likeness
from lookalike.retrieval.query import Query
from lookalike.retrieval.scores import Ranking, all_of, in_order, summed
from lookalike.retrieval.sources import Sources

if TYPE_CHECKING:
    from lookalike.retrieval.sightings import Sightings

SAME_OBJECT = 0.9  # where a library has keypoints, only verified matches score above this
MOTION_WEIGHT = 0.1
MOST_EXAMPLES = 3  # to verify; with more, the user is describing a kind of thing
HINTS = 8  # of the embedding's best, which are verified whatever their visual words say


def rank(
    sources: Sources, features: Sequence[Feature], query: Query, allowed: Ids | None, limit: int
) -> Ranking:
    """Features add up within a part of the query, and a hit must suit all the parts."""
    parts = []
    if query.text:
        parts.append(_by_text(sources, features, query))
    if query.like:
        parts.append(_by_example(sources, features, query, allowed, limit))
    if query.sketch:
        parts.append(signals.by_sketch(sources, features, query.sketch))
    if query.color is not None:
        parts.append(signals.by_palette(sources, features, query.color))
    return all_of(parts).only(allowed)


def _by_text(sources: Sources, features: Sequence[Feature], query: Query) -> Ranking:
    feature = next((f for f in features if isinstance(f, TextFeature)), None)
    if not feature:
        if query.features:
            raise UsageError("Searching by text needs the semantic feature.")
        raise sources.lacking("semantic")
    recipe = sources.recipe(feature)
    vectors = sources.index(feature, [recipe], Vectors)
    odds = np.empty(0, np.float32)
    if len(vectors.items):
        odds = feature.text_odds(vectors, query.text or "")
        odds -= _likeness(sources, feature, query).avoidance() if query.unlike else 0
    scores = _chance(odds)
    return Ranking(vectors.items, scores, {"text": scores}, [recipe])


def _by_example(
    sources: Sources, features: Sequence[Feature], query: Query, allowed: Ids | None, limit: int
) -> Ranking:
    vectors = sorted(
        (f for f in features if isinstance(f, VectorFeature)),
        key=lambda f: not isinstance(f, TextFeature),
    )
    points = next((f for f in features if type(f) is Keypoints), None)
    motion = next((f for f in features if isinstance(f, Motion)), None)
    # Beside an embedding, the engineered descriptors count only when they are asked for.
    measured = [
        f for f in features if isinstance(f, MetricFeature) and (query.features or not vectors)
    ]
    rankings = []
    if vectors:
        rankings.append(_by_vector(sources, vectors, points, motion, query, allowed, limit))
    elif points:
        rankings.append(_by_points(sources, points, query, allowed, limit))
    elif motion and (query.features or not measured):
        rankings.append(_by_motion(sources, motion, query.like[0]))
    weights = [1.0] * len(rankings)
    if measured:
        rankings.append(signals.by_example(sources, measured, query))
        weights.append(sum(feature.weight for feature in measured))
    if not rankings:
        raise UsageError(f"{features[0].name} can't search by example. semantic and others can.")
    ranking = summed(rankings, weights)
    if not measured and all(example.is_blank(sources.db) for example in query.like):
        # To a model, all blanks look alike.
        itself = np.isin(ranking.items, [item for e in query.like for item in e.items(sources.db)])
        ranking.scores = np.where(itself, 1, ranking.scores * 0.99 * GOOD).astype(np.float32)
    return ranking


def _by_vector(
    sources: Sources,
    features: Sequence[VectorFeature],
    points: Keypoints | None,
    motion: Motion | None,
    query: Query,
    allowed: Ids | None,
    limit: int,
) -> Ranking:
    """The first embedding says how many hits are good, and all the rest help to order them."""
    feature, *others = features
    recipes = [sources.recipe(each) for each in features]
    items = sources.index(feature, recipes[:1], Vectors).items
    if not len(items):
        return Ranking(items, np.empty(0, np.float32), recipes=recipes)
    likeness, sightings = _likeness(sources, feature, query), None
    avoidance = likeness.avoidance()
    parts = {feature.name: _chance(feature.example_odds(likeness.cosines) - avoidance)}
    strengths, support = np.zeros((2, len(items)), np.float32)
    for other, recipe in zip(others, recipes[1:], strict=True):
        theirs, cosines = sources.index(other, [recipe], Vectors).items, likeness.cosines.copy()
        _, rows, own = np.intersect1d(items, theirs, return_indices=True)
        if len(rows):
            cosines[rows] = _likeness(sources, other, query).cosines[own]
        parts[other.name] = _chance(other.example_odds(cosines))
        support += (cosines - likeness.cosines) / len(features)
    if points:
        passes = np.full(len(items), True) if allowed is None else np.isin(items, allowed)
        hints = items[passes][np.argsort(-likeness.cosines[passes], kind="stable")[:HINTS]]
        sightings = _sight(sources, points, query.like[:MOST_EXAMPLES], allowed, limit, hints)
        strengths, support = sightings.strengths(items), support + sightings.support(items)
        parts[points.name] = confidence(strengths)
        recipes.append(sightings.recipe)
    if motion and (moves := _motion(sources, motion, query.like[0], items)) is not None:
        parts[motion.name], support = moves, support + MOTION_WEIGHT * (moves - GOOD)
    verified = (strengths >= 1) & (avoidance == 0)
    merit = likeness.refined(verified, support)
    chances = in_order(parts[feature.name], feature.example_odds(merit) - avoidance)
    scores = _verified_first(chances, verified, merit) if points else chances
    return Ranking(items, scores, parts, recipes, [sightings.outlined] if sightings else [])


def _likeness(sources: Sources, feature: VectorFeature, query: Query) -> Likeness:
    recipe = sources.recipe(feature)
    like, unlike = (
        [_mean(example.values(sources.db, feature, recipe)) for example in examples]
        for examples in (query.like, query.unlike)
    )
    return Likeness(feature.space(sources.index(feature, [recipe], Vectors)), like, unlike)


def _by_points(
    sources: Sources, feature: Keypoints, query: Query, allowed: Ids | None, limit: int
) -> Ranking:
    if query.unlike:
        raise UsageError("Examples to avoid need a feature other than keypoints.")
    sightings = _sight(sources, feature, query.like, allowed, limit, np.empty(0, np.int64))
    items, votes = sightings.votes()
    strengths = sightings.strengths(items)
    scores = np.where(strengths >= 1, confidence(strengths), 0.99 * GOOD * votes)
    return Ranking(items, scores, {feature.name: scores}, [sightings.recipe], [sightings.outlined])


def _by_motion(sources: Sources, feature: Motion, example: Example) -> Ranking:
    recipe = sources.recipe(feature)
    items = sources.index(feature, [recipe], Vectors).items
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


def _verified_first(chances: Floats, verified: NDArray[np.bool_], merit: Floats) -> Floats:
    kind = np.minimum(chances, GOOD + (chances - GOOD) * (SAME_OBJECT - GOOD) / (1 - GOOD))
    same = SAME_OBJECT + (1 - SAME_OBJECT) * np.tanh(np.maximum(merit, 0))
    return np.where(verified, same, kind).astype(np.float32)


def _chance(odds: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -odds)), np.float32)
