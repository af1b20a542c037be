"""Scoring by embeddings, keypoints and motion. The same object comes first, then its kind."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Array, Floats, Ids
from lookalike.errors import UsageError
from lookalike.features.base import VectorFeature
from lookalike.features.imported import Imported
from lookalike.features.keypoints import Keypoints
from lookalike.features.motion import Motion
from lookalike.indexes.vectors import unit_rows
from lookalike.search.examples import Example
from lookalike.search.hits import GOOD, confidence
from lookalike.search.query import Query
from lookalike.search.rankings import Ranking, chance, in_order
from lookalike.search.scorers.rocchio import Likeness
from lookalike.search.searcher import Searcher

if TYPE_CHECKING:
    from lookalike.search.scorers.keypoints import Sightings

SAME_OBJECT = 0.9  # where a library has keypoints, only verified matches score above this
MOTION_WEIGHT = 0.1
MOST_EXAMPLES = 3  # to verify; with more, the user is describing a kind of thing
HINTS = 8  # of the embedding's best, which are verified whatever their visual words say


def by_vector(
    searcher: Searcher,
    features: Sequence[VectorFeature],
    points: Keypoints | None,
    motion: Motion | None,
    query: Query,
    allowed: Ids | None,
    limit: int,
) -> Ranking:
    """The first embedding says how many hits are good, and all the rest help to order them."""
    feature, *others = features
    recipes = [searcher.recipe(each) for each in features]
    items = searcher.vectors(feature).items
    if not len(items):
        return Ranking(items, np.empty(0, np.float32), recipes=recipes)
    alike, sightings = likeness(searcher, feature, query), None
    if points:
        passes = np.full(len(items), True) if allowed is None else np.isin(items, allowed)
        hints = items[passes][np.argsort(-alike.cosines[passes], kind="stable")[:HINTS]]
        sightings = _sight(searcher, points, query.like[:MOST_EXAMPLES], allowed, limit, hints)
        if searcher.shortlist:  # a small object is nothing like its scene, to an embedding
            searcher = searcher.including(sightings.checked)
            items, alike = searcher.vectors(feature).items, likeness(searcher, feature, query)
    avoidance = alike.avoidance()
    parts = {feature.name: chance(feature.example_odds(alike.cosines) - avoidance)}
    strengths, support = np.zeros((2, len(items)), np.float32)
    for other in others:
        theirs, cosines = searcher.vectors(other).items, alike.cosines.copy()
        _, rows, own = np.intersect1d(items, theirs, return_indices=True)
        if len(rows):
            cosines[rows] = likeness(searcher, other, query).cosines[own]
        parts[other.name] = chance(other.example_odds(cosines))
        support += (
            (cosines - alike.cosines) * query.weight(other) / sum(map(query.weight, features))
        )
    if points and sightings:
        strengths = sightings.strengths(items)
        support += query.weight(points) * sightings.support(items)
        parts[points.name] = confidence(strengths)
        recipes.append(sightings.recipe)
    if motion and (moves := _motion(searcher, motion, query.like[0], items)) is not None:
        parts[motion.name] = moves
        support += query.weight(motion) * MOTION_WEIGHT * (moves - GOOD)
    verified = (strengths >= 1) & (avoidance == 0)
    as_given = isinstance(feature, Imported)  # the refinement is tuned to our own embeddings
    merit = alike.cosines + support if as_given else alike.refined(verified, support)
    chances = in_order(parts[feature.name], feature.example_odds(merit) - avoidance)
    scores = _verified_first(chances, verified, merit) if points else chances
    return Ranking(items, scores, parts, recipes, [sightings.outlined] if sightings else [])


def likeness(searcher: Searcher, feature: VectorFeature, query: Query) -> Likeness:
    recipe = searcher.recipe(feature)
    like, unlike = (
        [_mean(example.values(searcher.db, feature, recipe)) for example in examples]
        for examples in (query.like, query.unlike)
    )
    space = feature.space(searcher.vectors(feature))
    return Likeness(space, like, unlike, [example.weight for example in query.like])


def probes(searcher: Searcher, feature: VectorFeature, query: Query) -> list[Floats]:
    """Vectors with which the items most like the examples have the greatest products."""
    recipe = searcher.recipe(feature)
    each = [_mean(example.values(searcher.db, feature, recipe)) for example in query.like]
    directions = feature.space(searcher.vectors(feature)).directions(each)
    return [_mean(list(directions)), *each[:MOST_EXAMPLES]]


def by_points(
    searcher: Searcher, feature: Keypoints, query: Query, allowed: Ids | None, limit: int
) -> Ranking:
    if query.unlike:
        raise UsageError("Examples to avoid need a feature other than keypoints.")
    sightings = _sight(searcher, feature, query.like, allowed, limit, np.empty(0, np.int64))
    items, votes = sightings.votes()
    strengths = sightings.strengths(items)
    scores = np.where(strengths >= 1, confidence(strengths), 0.99 * GOOD * votes)
    return Ranking(items, scores, {feature.name: scores}, [sightings.recipe], [sightings.outlined])


def by_motion(searcher: Searcher, feature: Motion, example: Example) -> Ranking:
    recipe = searcher.recipe(feature)
    items = searcher.vectors(feature).items
    if (scores := _motion(searcher, feature, example, items)) is None:
        raise UsageError("Searching by motion needs a video as the example.")
    return Ranking(items, scores, {feature.name: scores}, [recipe])


def _motion(searcher: Searcher, feature: Motion, example: Example, items: Ids) -> Floats | None:
    """How like a clip each item moves; None for a still example. Stills come midway."""
    if example.kind(searcher.db) != "video":
        return None
    recipe = searcher.recipe(feature)
    vectors = searcher.vectors(feature)
    scores = np.full(len(items), GOOD, np.float32)
    _, ours, rows = np.intersect1d(items, vectors.items, return_indices=True)
    if len(rows):
        wanted = np.median(np.array(example.values(searcher.db, feature, recipe), "f4"), axis=0)
        scores[ours] = feature.likeness(vectors.take(rows), wanted)
    return scores


def _mean(vectors: Sequence[Array]) -> Floats:
    mean: Floats = unit_rows(np.array(vectors, np.float32).mean(axis=0, keepdims=True))[0]
    return mean


def _sight(
    searcher: Searcher,
    feature: Keypoints,
    examples: Sequence[Example],
    allowed: Ids | None,
    limit: int,
    hints: Ids,
) -> Sightings:
    from lookalike.search.scorers.keypoints import Sightings  # loads OpenCV and Numba

    return Sightings(searcher, feature, examples, allowed, limit, hints)


def _verified_first(chances: Floats, verified: NDArray[np.bool_], merit: Floats) -> Floats:
    kind = np.minimum(chances, GOOD + (chances - GOOD) * (SAME_OBJECT - GOOD) / (1 - GOOD))
    same = SAME_OBJECT + (1 - SAME_OBJECT) * np.tanh(np.maximum(merit, 0))
    return np.where(verified, same, kind).astype(np.float32)
