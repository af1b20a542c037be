"""Everything inside a distance from one example or text, by an exact scan."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real

import numpy as np

from lookalike.errors import UsageError
from lookalike.features.base import Feature, MetricFeature, TextFeature, VectorFeature
from lookalike.indexes.layout import Floats, Ids
from lookalike.retrieval import resemblance, signals
from lookalike.retrieval.hits import Hit
from lookalike.retrieval.query import Query
from lookalike.retrieval.scores import Ranking, calibrated, chance
from lookalike.retrieval.sources import Sources

ROUNDING = 1e-6


def ranked(sources: Sources, features: Sequence[Feature], query: Query, radius: float) -> Ranking:
    """The distance is a descriptor's own, and for an embedding 1 less the cosine."""
    if not isinstance(radius, Real) or math.isnan(radius) or radius < 0:
        raise UsageError(f"The distance to search within must be 0 or more, not {radius!r}.")
    if len(query.phrases) + len(query.like) != 1 or query.unlike or query.sketch or query.color:
        raise UsageError("A distance is measured from one example, or one text, and nothing else.")
    usable = sorted(
        (f for f in features if isinstance(f, TextFeature if query.phrases else signals.Plain)),
        key=lambda f: not isinstance(f, TextFeature),
    )
    if not usable or (
        len(features) > 1 and (query.features or not isinstance(usable[0], TextFeature))
    ):
        raise UsageError("A distance belongs to one feature. Name it, such as semantic or color.")
    feature = usable[0]
    items = sources.vectors(feature).items
    distances, scores = _measured(sources, feature, query) if len(items) else np.empty((2, 0), "f4")
    inside = np.flatnonzero(distances <= radius + ROUNDING)
    inside = inside[np.argsort(distances[inside], kind="stable")]
    return _ranking(
        feature.name, sources.recipe(feature), items[inside], distances[inside], scores[inside]
    )


def _measured(sources: Sources, feature: Feature, query: Query) -> tuple[Floats, Floats]:
    if isinstance(feature, MetricFeature):
        distances = signals.by_example(sources, feature, query, 1).distances
        return distances, calibrated(distances)
    if isinstance(feature, TextFeature) and query.phrases:
        [text], vectors = query.phrases, sources.vectors(feature)
        cosines = vectors.dot(feature.text_vector(text)[None])[0]
        return 1 - cosines, chance(feature.text_odds(vectors, text))
    assert isinstance(feature, VectorFeature)
    cosines = resemblance.likeness(sources, feature, query).cosines
    return np.maximum(1 - cosines, 0), chance(feature.example_odds(cosines))


def _ranking(name: str, recipe: int, items: Ids, distances: Floats, scores: Floats) -> Ranking:
    known = dict(zip(items.tolist(), distances.tolist(), strict=True))

    def mark(hit: Hit) -> Hit:
        return replace(hit, distance=known[hit.item])

    return Ranking(items, scores, {name: scores}, [recipe], [mark])
