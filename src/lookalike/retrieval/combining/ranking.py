"""Scoring every item for a query: features are fused within each part, and then the parts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from lookalike.arrays import Ids
from lookalike.errors import UsageError
from lookalike.features.base import Feature, TextFeature, VectorFeature
from lookalike.features.objects import Objects
from lookalike.retrieval.asking.query import PARTS, Query
from lookalike.retrieval.combining import resemblance
from lookalike.retrieval.combining.fusion import fuse, without
from lookalike.retrieval.scores import Ranking, chance
from lookalike.retrieval.scoring import looks, scenes, signals
from lookalike.retrieval.sources import Sources


def rank(
    sources: Sources, features: Sequence[Feature], query: Query, allowed: Ids | None, limit: int
) -> Ranking:
    _check_weighed(sources, query)
    features = [feature for feature in features if query.weight(feature)]
    parts = list(_parts(sources, features, query, allowed, limit)) if features else []
    if not parts:
        raise UsageError("Every weight is 0, so there is nothing to search for.")
    unwanted = resemblance.items_of(sources, query.unlike)
    if wanted := [(part, weight) for part, weight in parts if weight > 0]:
        rule = "product" if query.fusion in (None, "early") else query.fusion
        ranking = fuse([part for part, _ in wanted], [w for _, w in wanted], rule, unwanted)
    else:
        ranking = Ranking(parts[0][0].items, np.ones_like(parts[0][0].scores))
    for part, weight in parts:
        ranking = without(ranking, part, -weight) if weight < 0 else ranking
    if query.unlike and not (query.like and query.weights.get("like", 1) > 0):
        ranking = _avoiding(sources, features, replace(query, like=()), ranking)
    scores = np.where(np.isin(ranking.items, unwanted), np.float32(0), ranking.scores)
    return replace(ranking, scores=scores).only(allowed)


def _check_weighed(sources: Sources, query: Query) -> None:
    """A weight on a feature that the library lacks would do nothing, unnoticed."""
    held = {*PARTS, *sources.names}
    for name, weight in query.weights.items():
        if weight and name not in held:
            raise sources.lacking(name)


def _parts(
    sources: Sources, features: Sequence[Feature], query: Query, allowed: Ids | None, limit: int
) -> Iterator[tuple[Ranking, float]]:
    """Those that have a weight, and that weight."""
    weights = {part: query.weights.get(part, 1) for part in PARTS}
    for phrase, weight in query.phrases.items():
        if not weight * weights["text"]:
            continue
        ranking = _by_text(sources, features, query, phrase)
        if len(query.phrases) > 1:
            parts = {f"{name} “{phrase}”": part for name, part in ranking.parts.items()}
            ranking = replace(ranking, parts=parts, weights={})
        yield ranking, weight * weights["text"]
    if query.like and weights["like"]:
        weight = fmean(example.weight for example in query.like) * weights["like"]
        yield resemblance.by_example(sources, features, query, allowed, limit), weight
    if query.sketch and weights["sketch"]:
        rule = "sum" if query.fusion in (None, "early") else query.fusion
        yield signals.by_sketch(sources, features, query, rule), weights["sketch"]
    if query.color is not None and weights["palette"]:
        yield signals.by_palette(sources, features, query.color), weights["palette"]


def _by_text(sources: Sources, features: Sequence[Feature], query: Query, text: str) -> Ranking:
    """Objects and regions answer for relations, and have half the say on a class of object."""
    feature = next((f for f in features if isinstance(f, TextFeature)), None)
    scenic = [f for f in features if isinstance(f, scenes.SceneFeature)]
    related = scenes.has_relation(text)
    if feature and not related:  # "blue" alone is better known to the embedding
        scenic = [f for f in scenic if isinstance(f, Objects) or query.names(f)]
    scene = scenes.by_scene(sources, scenic, text, strict=not feature) if scenic else None
    if scene and (related or not feature):
        return scene
    if not feature:
        if query.features or query.weights.get("semantic") == 0:
            raise UsageError("Searching by text needs the semantic feature.")
        raise sources.lacking("semantic")
    recipe = sources.recipe(feature)
    vectors = sources.vectors(feature)
    odds = feature.text_odds(vectors, text) if len(vectors.items) else np.empty(0, np.float32)
    scores = chance(odds)
    meant = Ranking(vectors.items, scores, {"text": scores}, [recipe])
    if not scene:
        return meant
    return fuse([meant, scene], [query.weight(feature), query.weight(scenic[0])], "sum")


def _avoiding(
    sources: Sources, features: Sequence[Feature], query: Query, ranking: Ranking
) -> Ranking:
    """With no liked example to weigh them against, unliked ones lower all that is like them."""
    feature = next((f for f in features if isinstance(f, VectorFeature)), None)
    if not feature or not len(ranking.items):
        mirrored = replace(query, like=query.unlike, unlike=())
        return without(ranking, resemblance.by_example(sources, features, mirrored, None, 1), 1)
    items = sources.vectors(feature).items
    _, ours, theirs = np.intersect1d(ranking.items, items, return_indices=True)
    scores = ranking.scores.copy()
    if len(ours):
        kept = scores[ours] * np.exp(-looks.likeness(sources, feature, query).avoidance())[theirs]
        scores[ours] = kept / np.maximum(kept + 1 - scores[ours], 1e-30)
    return replace(ranking, scores=scores)
