"""Scoring items by examples: which features have a say, and how their scores are fused."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lookalike.arrays import Ids
from lookalike.errors import UsageError
from lookalike.features.base import Feature, MetricFeature, TextFeature, VectorFeature
from lookalike.features.keypoints import Keypoints
from lookalike.features.motion import Motion
from lookalike.features.poses import Poses
from lookalike.search import feedback
from lookalike.search.examples import Example
from lookalike.search.fusion import fuse
from lookalike.search.hits import GOOD
from lookalike.search.query import Query
from lookalike.search.rankings import Ranking
from lookalike.search.scorers import descriptor, embedding, scene
from lookalike.search.scorers import poses as stretches
from lookalike.search.searcher import Searcher
from lookalike.store import videos


def by_example(
    searcher: Searcher, features: Sequence[Feature], query: Query, allowed: Ids | None, limit: int
) -> Ranking:
    """The features all suit the examples' kinds."""
    unwanted = items_of(searcher, query.unlike)
    if poses := next((f for f in features if isinstance(f, Poses)), None):
        return stretches.by_example(searcher, poses, query, allowed, unwanted, limit)
    vectors = sorted(
        (f for f in features if isinstance(f, VectorFeature)),
        key=lambda f: not isinstance(f, TextFeature),
    )
    points = next((f for f in features if type(f) is Keypoints), None)
    motion = next((f for f in features if isinstance(f, Motion)), None)
    measured = [f for f in features if isinstance(f, MetricFeature)]
    rankings, weights = list[Ranking](), list[float]()
    if query.fusion == "early" and (vectors or measured):
        columns = [descriptor.jointly(searcher, [*vectors, *measured], query)]
    else:
        agreed = feedback.agreements(searcher, [*vectors[:1], *measured], query)
        if vectors:
            # Beside an embedding, a picture's descriptor counts only if the user or marks ask.
            bar = agreed.get(vectors[0].name, 0) + feedback.LEAD
            measured = [
                f
                for f in measured
                if query.names(f) or agreed.get(f.name, 0) > bar or "image" not in f.kinds
            ]
            rankings = [
                embedding.by_vector(searcher, vectors, points, motion, query, allowed, limit)
            ]
            weights = [feedback.reweighted(vectors[0], query, agreed)]
        elif points:
            rankings = [embedding.by_points(searcher, points, query, allowed, limit)]
            weights = [query.weight(points)]
        elif motion and (query.names(motion) or not measured):
            rankings, weights = (
                [embedding.by_motion(searcher, motion, query.like[0])],
                [query.weight(motion)],
            )
        columns = [
            descriptor.by_example(searcher, f, query, feedback.reweighted(f, query, agreed))
            for f in measured
        ]
    for feature in features:
        if isinstance(feature, scene.SceneFeature) and (
            query.names(feature) or not (vectors or points or measured)
        ):
            rankings += [scene.by_example(searcher, feature, example) for example in query.like]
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
        ranking = descriptor.diffused(ranking, columns, len(query.like), unwanted)
    if (
        (vectors or points)
        and not columns
        and all(example.is_blank(searcher.db) for example in query.like)
    ):
        # To a model, all blanks look alike.
        itself = np.isin(ranking.items, items_of(searcher, query.like))
        ranking.scores = np.where(itself, 1, ranking.scores * 0.99 * GOOD).astype(np.float32)
    return ranking


def items_of(searcher: Searcher, examples: Sequence[Example]) -> Ids:
    """A hit on a key frame stands for all of its shot."""
    db, items = searcher.db, list[int]()
    for example in examples:
        own = example.items(db)
        items += videos.items_in_shot(db, own[0]) if len(own) == 1 else own
    return np.array(items, np.int64)
