"""In a large library, the few items that are worth ranking. Ranking itself is always exact."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lookalike.errors import UsageError
from lookalike.features.base import Feature, MetricFeature, TextFeature, VectorFeature
from lookalike.indexes.layout import Floats, Ids
from lookalike.indexes.vectors import Vectors
from lookalike.retrieval import resemblance, structures
from lookalike.retrieval.early import Plain
from lookalike.retrieval.filters import Condition
from lookalike.retrieval.fusion import NONE
from lookalike.retrieval.query import Query
from lookalike.retrieval.ranking import rank
from lookalike.retrieval.scores import Ranking
from lookalike.retrieval.sources import Sources
from lookalike.store.catalogue import scalar

LARGE = 60_000  # items
PER_HIT, LEAST = 10, 200  # a video has several frames to a shot, and several shots to a hit
SHARED = 3000  # where other parts or features will reorder what the embedding found
TYPICAL = 500  # items that show what usual distances are
NEIGHBOURS = 30  # the nearest help to order the rest, even if they fail the filters
BLOCK = 20_000
BROAD = 0.25  # a filter that keeps this share is tested on the best, rather than on all items


def ranked(
    sources: Sources, features: Sequence[Feature], query: Query, condition: Condition, limit: int
) -> Ranking:
    plain = [
        f for f in features if isinstance(f, VectorFeature | MetricFeature) and query.weight(f)
    ]
    if query.index is not None:
        return _by_structure(sources, plain, query, condition.items(sources.db), limit)
    may_be_large = (scalar(sources.db, "SELECT max(id) FROM item") or 0) >= LARGE
    held = next((v for v in map(sources.vectors, plain * may_be_large) if len(v) >= LARGE), None)
    if held is None:
        return rank(sources, features, query, condition.items(sources.db), limit)

    alone = len(query.phrases) == 1 and not (
        query.like or query.unlike or query.color or query.sketch
    )
    count = max(PER_HIT * limit, LEAST if alone else SHARED)
    typical = NONE if alone else held.items[held.spaced(TYPICAL)]
    probes = _probes(sources, plain, query)
    found = [_passing(sources, *probe, condition, count, limit) for probe in probes]
    # Keypoints have an index of their own, which needs to know all that passes.
    allowed = condition.items(sources.db) if query.like or not found else None
    if not found and len(plain) == len(query.like) == 1:
        near = structures.nearest(
            sources, plain[0], query.like[0], max(PER_HIT * limit, LEAST), allowed
        )
        found = [] if near is None else [near]
    if not found:
        items = held.items if allowed is None else allowed
        found = [_by_blocks(sources, plain, query, items, typical, count)]
    best = np.unique(np.concatenate(found))
    return rank(sources.narrowed(best, typical), features, query, allowed, limit)


def _by_structure(
    sources: Sources, features: Sequence[Plain], query: Query, allowed: Ids | None, limit: int
) -> Ranking:
    """Only what a named structure finds, so that `evaluate` shows what it misses."""
    if len(features) != 1 or len(query.like) != 1 or query.phrases or query.sketch or query.color:
        raise UsageError("An index serves one example and one feature, such as semantic or color.")
    [feature], held = features, sources.vectors(features[0])
    best = structures.nearest(sources, feature, query.like[0], 3 * limit, allowed, query.index)
    narrowed = sources.narrowed(
        np.unique(NONE if best is None else best), held.items[held.spaced(TYPICAL)]
    )
    return rank(narrowed, features, query, None, limit).only(best)


def _probes(
    sources: Sources, features: Sequence[Feature], query: Query
) -> Iterator[tuple[Vectors, Floats]]:
    """Directions in an embedding, along which the wanted parts of the query lie."""
    embeddings = [f for f in features if isinstance(f, VectorFeature) and len(sources.vectors(f))]
    for feature in sorted(embeddings, key=lambda f: not isinstance(f, TextFeature))[:1]:
        vectors, probes = sources.vectors(feature), []
        if isinstance(feature, TextFeature):
            sign = query.weights.get("text", 1)
            probes += [feature.text_vector(p) for p, w in query.phrases.items() if w * sign > 0]
        if query.like and query.weights.get("like", 1) > 0:
            probes += resemblance.probes(sources, feature, query)
        if len(probes) > 1:  # what suits all may not be the best for any
            probes.append(np.sum(probes, axis=0))
        yield from ((vectors, probe) for probe in probes)


def _passing(
    sources: Sources, vectors: Vectors, probe: Floats, condition: Condition, count: int, limit: int
) -> Ids:
    if not condition.clauses:
        return vectors.best(probe, count, limit)
    best = vectors.best(probe, 2 * count, 2 * limit)
    passing = condition.passing(sources.db, best)
    # The best of all are found most surely, so enough of the very best must pass too.
    if len(passing) < BROAD * len(best) or np.isin(best[: 4 * limit], passing).sum() < limit:
        passing = vectors.best(probe, count, limit, condition.items(sources.db))
    return np.append(passing, best[:NEIGHBOURS])


def _by_blocks(
    sources: Sources,
    features: Sequence[Feature],
    query: Query,
    items: Ids,
    typical: Ids,
    count: int,
) -> Ids:
    """With no embedding to go by, everything is ranked, a block at a time to bound the memory."""
    query = replace(query, fusion="sum" if query.fusion == "learned" else query.fusion)
    best, scores = items[:0], np.empty(0, np.float32)
    for block in np.array_split(np.sort(items), len(items) // BLOCK + 1):
        ranking = rank(sources.narrowed(block, typical), features, query, block, count)
        best, scores = np.append(best, ranking.items), np.append(scores, ranking.scores)
        kept = np.argsort(-scores, kind="stable")[:count]
        best, scores = best[kept], scores[kept]
    return best
