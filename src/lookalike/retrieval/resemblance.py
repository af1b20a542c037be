"""Scoring items by examples. The same object comes first, then its kind."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lookalike.errors import UsageError
from lookalike.features.base import Feature, MetricFeature, TextFeature, VectorFeature
from lookalike.features.imported import Imported
from lookalike.features.keypoints import Keypoints
from lookalike.features.motion import Motion
from lookalike.features.poses import Poses
from lookalike.indexes.layout import Array, Floats, Ids
from lookalike.indexes.vectors import unit_rows
from lookalike.retrieval import feedback, kinds, scenes, signals, stretches
from lookalike.retrieval.examples import Example
from lookalike.retrieval.fusion import fuse
from lookalike.retrieval.hits import GOOD, confidence
from lookalike.retrieval.likeness import Likeness
from lookalike.retrieval.query import Query
from lookalike.retrieval.scores import Ranking, chance, in_order
from lookalike.retrieval.sources import Sources
from lookalike.store import videos

if TYPE_CHECKING:
    from lookalike.retrieval.sightings import Sightings

SAME_OBJECT = 0.9  # where a library has keypoints, only verified matches score above this
MOTION_WEIGHT = 0.1
MOST_EXAMPLES = 3  # to verify; with more, the user is describing a kind of thing
HINTS = 8  # of the embedding's best, which are verified whatever their visual words say


def by_example(
    sources: Sources, features: Sequence[Feature], query: Query, allowed: Ids | None, limit: int
) -> Ranking:
    features = kinds.for_examples(sources, features, query)
    vectors = sorted(
        (f for f in features if isinstance(f, VectorFeature)),
        key=lambda f: not isinstance(f, TextFeature),
    )
    points = next((f for f in features if type(f) is Keypoints), None)
    motion = next((f for f in features if isinstance(f, Motion)), None)
    measured = [f for f in features if isinstance(f, MetricFeature)]
    unwanted, rankings, weights = items_of(sources, query.unlike), [], []
    if poses := next((f for f in features if isinstance(f, Poses)), None):
        rankings = [stretches.by_example(sources, poses, query, allowed, unwanted, limit)]
        weights, columns = [query.weight(poses)], []
    elif query.fusion == "early" and (vectors or measured):
        columns = [signals.jointly(sources, [*vectors, *measured], query)]
    else:
        agreed = feedback.agreements(sources, [*vectors[:1], *measured], query)
        if vectors:
            # Beside an embedding, a picture's descriptor counts only if the user or marks ask.
            bar = agreed.get(vectors[0].name, 0) + feedback.LEAD
            measured = [
                f
                for f in measured
                if query.names(f) or agreed.get(f.name, 0) > bar or "image" not in f.kinds
            ]
            rankings = [_by_vector(sources, vectors, points, motion, query, allowed, limit)]
            weights = [feedback.reweighted(vectors[0], query, agreed)]
        elif points:
            rankings = [_by_points(sources, points, query, allowed, limit)]
            weights = [query.weight(points)]
        elif motion and (query.names(motion) or not measured):
            rankings, weights = [_by_motion(sources, motion, query.like[0])], [query.weight(motion)]
        columns = [
            signals.by_example(sources, f, query, feedback.reweighted(f, query, agreed))
            for f in measured
        ]
    for feature in features:
        if isinstance(feature, scenes.SceneFeature) and (
            query.names(feature) or not (vectors or points or measured)
        ):
            rankings += [scenes.by_example(sources, feature, example) for example in query.like]
            weights += [query.weight(feature) / len(query.like)] * len(query.like)
    if not (rankings or columns):
        raise UsageError(f"{features[0].name} can't search by example. semantic and others can.")

    # Weights that the user gave, or that marks have taught, are not for a classifier to change.
    settled = rankings or len(query.like) > 1 or any(f.name in query.weights for f in features)
    ranking = fuse(
        rankings + [column.ranking for column in columns],
        weights + [column.weight for column in columns],
        query.fusion or ("sum" if settled else "learned"),
        unwanted,
    )
    if not rankings and any(feature.diffusion for feature in measured):
        ranking = signals.diffused(ranking, columns, len(query.like), unwanted)
    if (
        (vectors or points)
        and not columns
        and all(example.is_blank(sources.db) for example in query.like)
    ):
        # To a model, all blanks look alike.
        itself = np.isin(ranking.items, items_of(sources, query.like))
        ranking.scores = np.where(itself, 1, ranking.scores * 0.99 * GOOD).astype(np.float32)
    return ranking


def items_of(sources: Sources, examples: Sequence[Example]) -> Ids:
    """A hit on a key frame stands for all of its shot."""
    db, items = sources.db, list[int]()
    for example in examples:
        own = example.items(db)
        items += videos.items_in_shot(db, own[0]) if len(own) == 1 else own
    return np.array(items, np.int64)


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
    items = sources.vectors(feature).items
    if not len(items):
        return Ranking(items, np.empty(0, np.float32), recipes=recipes)
    alike, sightings = likeness(sources, feature, query), None
    if points:
        passes = np.full(len(items), True) if allowed is None else np.isin(items, allowed)
        hints = items[passes][np.argsort(-alike.cosines[passes], kind="stable")[:HINTS]]
        sightings = _sight(sources, points, query.like[:MOST_EXAMPLES], allowed, limit, hints)
        if sources.shortlist:  # a small object is nothing like its scene, to an embedding
            sources = sources.including(sightings.checked)
            items, alike = sources.vectors(feature).items, likeness(sources, feature, query)
    avoidance = alike.avoidance()
    parts = {feature.name: chance(feature.example_odds(alike.cosines) - avoidance)}
    strengths, support = np.zeros((2, len(items)), np.float32)
    for other in others:
        theirs, cosines = sources.vectors(other).items, alike.cosines.copy()
        _, rows, own = np.intersect1d(items, theirs, return_indices=True)
        if len(rows):
            cosines[rows] = likeness(sources, other, query).cosines[own]
        parts[other.name] = chance(other.example_odds(cosines))
        support += (
            (cosines - alike.cosines) * query.weight(other) / sum(map(query.weight, features))
        )
    if points and sightings:
        strengths = sightings.strengths(items)
        support += query.weight(points) * sightings.support(items)
        parts[points.name] = confidence(strengths)
        recipes.append(sightings.recipe)
    if motion and (moves := _motion(sources, motion, query.like[0], items)) is not None:
        parts[motion.name] = moves
        support += query.weight(motion) * MOTION_WEIGHT * (moves - GOOD)
    verified = (strengths >= 1) & (avoidance == 0)
    as_given = isinstance(feature, Imported)  # the refinement is tuned to our own embeddings
    merit = alike.cosines + support if as_given else alike.refined(verified, support)
    chances = in_order(parts[feature.name], feature.example_odds(merit) - avoidance)
    scores = _verified_first(chances, verified, merit) if points else chances
    return Ranking(items, scores, parts, recipes, [sightings.outlined] if sightings else [])


def likeness(sources: Sources, feature: VectorFeature, query: Query) -> Likeness:
    recipe = sources.recipe(feature)
    like, unlike = (
        [_mean(example.values(sources.db, feature, recipe)) for example in examples]
        for examples in (query.like, query.unlike)
    )
    space = feature.space(sources.vectors(feature))
    return Likeness(space, like, unlike, [example.weight for example in query.like])


def probes(sources: Sources, feature: VectorFeature, query: Query) -> list[Floats]:
    """Vectors with which the items most like the examples have the greatest products."""
    recipe = sources.recipe(feature)
    each = [_mean(example.values(sources.db, feature, recipe)) for example in query.like]
    directions = feature.space(sources.vectors(feature)).directions(each)
    return [_mean(list(directions)), *each[:MOST_EXAMPLES]]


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
    items = sources.vectors(feature).items
    if (scores := _motion(sources, feature, example, items)) is None:
        raise UsageError("Searching by motion needs a video as the example.")
    return Ranking(items, scores, {feature.name: scores}, [recipe])


def _motion(sources: Sources, feature: Motion, example: Example, items: Ids) -> Floats | None:
    """How like a clip each item moves; None for a still example. Stills come midway."""
    if example.kind(sources.db) != "video":
        return None
    recipe = sources.recipe(feature)
    vectors = sources.vectors(feature)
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
