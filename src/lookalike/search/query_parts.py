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
from lookalike.search import by_example
from lookalike.search.fusion import fuse, without
from lookalike.search.query import PARTS, Query
from lookalike.search.rankings import Ranking, chance
from lookalike.search.scorers import descriptor, embedding
from lookalike.search.scorers import scene as scenes
from lookalike.search.searcher import Searcher


def rank(
    searcher: Searcher, features: Sequence[Feature], query: Query, allowed: Ids | None, limit: int
) -> Ranking:
    _check_weighed(searcher, query)
    features = [feature for feature in features if query.weight(feature)]
    parts = list(_parts(searcher, features, query, allowed, limit)) if features else []
    if not parts:
        raise UsageError("Every weight is 0, so there is nothing to search for.")
    unwanted = by_example.items_of(searcher, query.unlike)
    if wanted := [(part, weight) for part, weight in parts if weight > 0]:
        rule = "product" if query.fusion in (None, "early") else query.fusion
        ranking = fuse([part for part, _ in wanted], [w for _, w in wanted], rule, unwanted)
    else:
        ranking = Ranking(parts[0][0].items, np.ones_like(parts[0][0].scores))
    for part, weight in parts:
        ranking = without(ranking, part, -weight) if weight < 0 else ranking
    if query.unlike and not (query.like and query.weights.get("like", 1) > 0):
        ranking = _avoiding(searcher, features, replace(query, like=()), ranking)
    scores = np.where(np.isin(ranking.items, unwanted), np.float32(0), ranking.scores)
    return replace(ranking, scores=scores).only(allowed)


def _check_weighed(searcher: Searcher, query: Query) -> None:
    """A weight on a feature that the library lacks would do nothing, unnoticed."""
    held = {*PARTS, *searcher.names}
    for name, weight in query.weights.items():
        if weight and name not in held:
            raise searcher.lacking(name)


def _parts(
    searcher: Searcher, features: Sequence[Feature], query: Query, allowed: Ids | None, limit: int
) -> Iterator[tuple[Ranking, float]]:
    """Those that have a weight, and that weight."""
    weights = {part: query.weights.get(part, 1) for part in PARTS}
    for phrase, weight in query.phrases.items():
        if not weight * weights["text"]:
            continue
        ranking = _by_text(searcher, features, query, phrase)
        if len(query.phrases) > 1:
            parts = {f"{name} “{phrase}”": part for name, part in ranking.parts.items()}
            ranking = replace(ranking, parts=parts, weights={})
        yield ranking, weight * weights["text"]
    if query.like and weights["like"]:
        weight = fmean(example.weight for example in query.like) * weights["like"]
        yield by_example.by_example(searcher, features, query, allowed, limit), weight
    if query.sketch and weights["sketch"]:
        rule = "sum" if query.fusion in (None, "early") else query.fusion
        yield descriptor.by_sketch(searcher, features, query, rule), weights["sketch"]
    if query.color is not None and weights["palette"]:
        yield descriptor.by_palette(searcher, features, query.color), weights["palette"]


def _by_text(searcher: Searcher, features: Sequence[Feature], query: Query, text: str) -> Ranking:
    """Objects and regions answer for relations, and have half the say on a class of object."""
    feature = next((f for f in features if isinstance(f, TextFeature)), None)
    scenic = [f for f in features if isinstance(f, scenes.SceneFeature)]
    related = scenes.has_relation(text)
    if feature and not related:  # "blue" alone is better known to the embedding
        scenic = [f for f in scenic if isinstance(f, Objects) or query.names(f)]
    scene = scenes.by_scene(searcher, scenic, text, strict=not feature) if scenic else None
    if scene and (related or not feature):
        return scene
    if not feature:
        if query.features or query.weights.get("semantic") == 0:
            raise UsageError("Searching by text needs the semantic feature.")
        raise searcher.lacking("semantic")
    recipe = searcher.recipe(feature)
    vectors = searcher.vectors(feature)
    odds = feature.text_odds(vectors, text) if len(vectors.items) else np.empty(0, np.float32)
    scores = chance(odds)
    meant = Ranking(vectors.items, scores, {"text": scores}, [recipe])
    if not scene:
        return meant
    return fuse([meant, scene], [query.weight(feature), query.weight(scenic[0])], "sum")


def _avoiding(
    searcher: Searcher, features: Sequence[Feature], query: Query, ranking: Ranking
) -> Ranking:
    """With no liked example to weigh them against, unliked ones lower all that is like them."""
    feature = next((f for f in features if isinstance(f, VectorFeature)), None)
    if not feature or not len(ranking.items):
        mirrored = replace(query, like=query.unlike, unlike=())
        return without(ranking, by_example.by_example(searcher, features, mirrored, None, 1), 1)
    items = searcher.vectors(feature).items
    _, ours, theirs = np.intersect1d(ranking.items, items, return_indices=True)
    scores = ranking.scores.copy()
    if len(ours):
        kept = (
            scores[ours] * np.exp(-embedding.likeness(searcher, feature, query).avoidance())[theirs]
        )
        scores[ours] = kept / np.maximum(kept + 1 - scores[ours], 1e-30)
    return replace(ranking, scores=scores)
