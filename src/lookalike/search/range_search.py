"""Everything inside a distance from one example or text, by an exact scan."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lookalike.arrays import Floats, Ids
from lookalike.errors import UsageError
from lookalike.features.base import Feature, MetricFeature, TextFeature, VectorFeature
from lookalike.search import shortlist
from lookalike.search.early_fusion import Plain
from lookalike.search.hits import Hit
from lookalike.search.query import Query
from lookalike.search.rankings import Ranking, calibrated, chance
from lookalike.search.scorers import descriptor, embedding
from lookalike.search.searcher import Searcher

ROUNDING = 1e-6


def ranked(searcher: Searcher, features: Sequence[Feature], query: Query, radius: float) -> Ranking:
    """The distance is a descriptor's own, and for an embedding 1 less the cosine."""
    usable = sorted(
        (f for f in features if isinstance(f, TextFeature if query.phrases else Plain)),
        key=lambda f: not isinstance(f, TextFeature),
    )
    if not usable or (
        len(features) > 1 and (query.features or not isinstance(usable[0], TextFeature))
    ):
        raise UsageError("A distance belongs to one feature. Name it, such as semantic or color.")
    feature = usable[0]
    items = searcher.vectors(feature).items
    distances, scores = (
        _measured(searcher, feature, query) if len(items) else np.empty((2, 0), "f4")
    )
    inside = np.flatnonzero(distances <= radius + ROUNDING)
    inside = inside[np.argsort(distances[inside], kind="stable")]
    return _ranking(
        feature.name, searcher.recipe(feature), items[inside], distances[inside], scores[inside]
    )


def _measured(searcher: Searcher, feature: Feature, query: Query) -> tuple[Floats, Floats]:
    if isinstance(feature, MetricFeature):
        distances = _by_descriptor(searcher, feature, query)
        return distances, calibrated(distances)
    if isinstance(feature, TextFeature) and query.phrases:
        [text], vectors = query.phrases, searcher.vectors(feature)
        cosines = vectors.dot(feature.text_vector(text)[None])[0]
        return 1 - cosines, chance(feature.text_odds(vectors, text))
    assert isinstance(feature, VectorFeature)
    cosines = embedding.likeness(searcher, feature, query).cosines
    return np.maximum(1 - cosines, 0), chance(feature.example_odds(cosines))


def _by_descriptor(searcher: Searcher, feature: MetricFeature, query: Query) -> Floats:
    """A metric copies its rows, so a large library's are measured a block at a time."""
    items = searcher.vectors(feature).items
    if len(items) < shortlist.LARGE:
        return descriptor.by_example(searcher, feature, query, 1).distances
    distances, order = np.empty(len(items), np.float32), np.argsort(items)
    blocks = -(-len(items) // shortlist.BLOCK)
    for start in range(blocks):
        rows = order[start::blocks]  # from all over, as some metrics are fitted to their rows
        block = searcher.narrowed(items[rows], items[:0])
        distances[rows] = descriptor.by_example(block, feature, query, 1).distances
    return distances


def _ranking(name: str, recipe: int, items: Ids, distances: Floats, scores: Floats) -> Ranking:
    known = dict(zip(items.tolist(), distances.tolist(), strict=True))

    def measured(hit: Hit) -> Hit:
        return replace(hit, distance=known[hit.item])

    return Ranking(items, scores, {name: scores}, [recipe], [measured])
