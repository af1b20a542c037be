"""In a large library, the few items that are worth ranking. Ranking itself is always exact."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from lookalike.arrays import Floats, Ids
from lookalike.errors import UsageError
from lookalike.features.base import Feature, TextFeature, VectorFeature
from lookalike.features.keypoints import Keypoints
from lookalike.indexes.vectors import Vectors
from lookalike.search import structures
from lookalike.search.early_fusion import Plain
from lookalike.search.fusion import NONE
from lookalike.search.pages import share_of
from lookalike.search.query import Query
from lookalike.search.query_parts import rank
from lookalike.search.rankings import Ranking
from lookalike.search.scorers import embedding
from lookalike.search.scorers.scene import SceneFeature
from lookalike.search.searcher import Searcher
from lookalike.store import contents
from lookalike.store.catalogue import scalar
from lookalike.store.conditions import Condition
from lookalike.store.videos import SHOT_START

LARGE = 60_000  # items
PER_HIT, LEAST = 10, 200  # a video has several frames to a shot, and several shots to a hit
SHARED = 3000  # where other parts or features will reorder what the embedding found
MOST = 30_000  # a shortlist's vectors are copied, which a scan's are not
AWAY = 0.5  # how far what is to be avoided turns a probe
TYPICAL = 500  # items that show what usual distances are
NEIGHBOURS = 30  # the nearest help to order the rest, even if they fail the filters
BLOCK = 20_000
BROAD = 0.25  # a filter that keeps this share is tested on the best, rather than on all items


def ranked(
    searcher: Searcher, features: Sequence[Feature], query: Query, condition: Condition, limit: int
) -> Ranking:
    passing = cache(partial(condition.items, searcher.db))
    plain = [f for f in features if isinstance(f, Plain) and query.weight(f)]
    if query.index is not None:
        return _by_structure(searcher, plain, query, passing(), limit)
    may_be_large = (scalar(searcher.db, "SELECT max(id) FROM item") or 0) >= LARGE
    held = next((v for v in map(searcher.vectors, plain * may_be_large) if len(v) >= LARGE), None)
    scenic = any(isinstance(f, SceneFeature) for f in features)
    beyond_text = query.like or query.color or query.sketch
    if held is None or not (beyond_text or any(isinstance(f, TextFeature) for f in plain)):
        return rank(searcher, features, query, passing(), limit)

    alone = len(query.phrases) == 1 and not (beyond_text or query.unlike or scenic)
    typical = NONE if alone else held.items[held.spaced(TYPICAL)]
    finder = _Finder(searcher, plain, query, condition, limit, typical, passing)
    best = finder.best(alone)
    if best is None:
        return rank(searcher, features, query, passing(), limit)
    # Keypoints have an index of their own, which needs to know all that passes.
    allowed = passing() if query.like else None
    ranking = rank(searcher.narrowed(best, typical), features, query, allowed, limit)
    if not _has_guesses(ranking, features):
        return ranking
    best = np.union1d(best, finder.leaders(ranking.only(passing())))
    return rank(searcher.narrowed(best, typical), features, query, allowed, limit).only(best)


def _has_guesses(ranking: Ranking, features: Sequence[Feature]) -> bool:
    """Some features score items beyond the shortlist, for which fusion guesses the other scores."""
    embedded = any(isinstance(f, VectorFeature) for f in features)
    names = [
        f.name
        for f in features
        if isinstance(f, SceneFeature) or (isinstance(f, Keypoints) and not embedded)
    ]
    return len(ranking.parts) > 1 and any(name in part for name in names for part in ranking.parts)


@dataclass(frozen=True)
class _Finder:
    searcher: Searcher
    features: Sequence[Plain]
    query: Query
    condition: Condition
    limit: int
    typical: Ids
    passing: Callable[[], Ids | None]

    def best(self, alone: bool) -> Ids | None:
        """Ascending, or None if so many are wanted that a scan of the embedding is better."""
        searcher, query = self.searcher, self.query
        embeddings = sorted(
            (f for f in self.features if isinstance(f, VectorFeature) and len(searcher.vectors(f))),
            key=lambda f: not isinstance(f, TextFeature),
        )
        least = LEAST if alone else SHARED
        found = [
            self._enough(partial(self._along, searcher.vectors(feature), probe), least)
            for feature in embeddings
            for probe in _probes(searcher, feature, query)
        ]
        if not found:
            near = self._near()
            return np.unique(self._by_blocks(self._all()) if near is None else near)
        if max(map(len, found)) > MOST:
            return None
        if not alone and not contents.all_have(searcher.db, searcher.recipe(embeddings[0])):
            lacking = np.setdiff1d(self._all(), searcher.vectors(embeddings[0]).items)
            found.append(self._by_blocks(lacking))
        return np.unique(np.concatenate(found))

    def leaders(self, ranking: Ranking) -> Ids:
        """The best as a whole, and by each part."""
        columns = (ranking.scores, *ranking.parts.values())
        orders = (ranking.items[np.argsort(-column, kind="stable")] for column in columns)
        return np.concatenate([self._first(order) for order in orders])

    def _enough(self, find: Callable[[int], Ids], least: int) -> Ids:
        """Ever more, until they would fill the page or there are no more."""
        count = max(PER_HIT * self.limit, least)
        while count / 2 <= len(found := find(count)) <= MOST and not (
            self._fills(found[: 3 * self.limit]) or self._fills(found)
        ):
            count *= 4
        return found

    def _first(self, order: Ids) -> Ids:
        return self._enough(lambda count: order[:count], SHARED)

    def _fills(self, items: Ids) -> bool:
        """Twice over, though a shot is one hit, and a video has only its share of a page."""
        db = self.searcher.db
        if not self.condition.clauses and contents.kinds(db) == ["image"]:
            return len(items) >= 2 * self.limit
        sql = f"""SELECT total(min(shots, ?)) FROM (
                      SELECT count(DISTINCT coalesce({SHOT_START}, -item.id)) AS shots FROM item
                      WHERE id IN (SELECT value FROM json_each(?)) GROUP BY content)"""
        passing = json.dumps(self.condition.passing(db, items).tolist())
        return bool(scalar(db, sql, min(share_of(self.limit), MOST), passing) >= 2 * self.limit)

    def _along(self, vectors: Vectors, probe: Floats, count: int) -> Ids:
        limit = self.limit
        if not self.condition.clauses:
            return vectors.best(probe, count, limit)
        best = vectors.best(probe, 2 * count, 2 * limit)
        passing = self.condition.passing(self.searcher.db, best)
        # The best of all are found most surely, so enough of the very best must pass too.
        if len(passing) < BROAD * len(best) or np.isin(best[: 4 * limit], passing).sum() < limit:
            passing = vectors.best(probe, count, limit, self.passing())
        return np.append(passing, best[:NEIGHBOURS])

    def _near(self) -> Ids | None:
        """From a structure, if the query is just one example under one descriptor that has one."""
        query = self.query
        others = query.phrases or query.unlike or query.sketch or query.color
        if others or query.weights.get("like", 1) < 0:
            return None
        if not len(self.features) == len(query.like) == 1:
            return None

        def find(count: int) -> Ids:
            [feature], [example] = self.features, query.like
            near = structures.nearest(self.searcher, feature, example, count, self.passing())
            return NONE if near is None else near

        return found if len(found := self._enough(find, LEAST)) else None

    def _all(self) -> Ids:
        if (passing := self.passing()) is not None:
            return passing
        ids = scalar(self.searcher.db, "SELECT json_group_array(id) FROM item")
        return np.sort(np.array(json.loads(ids), np.int64))

    def _by_blocks(self, items: Ids) -> Ids:
        """With no embedding to go by, all are ranked, a block at a time to bound the memory."""
        query = self.query
        if not any(isinstance(f, TextFeature) for f in self.features):  # objects or regions answer
            query = replace(query, phrases={})
        query = replace(query, fusion="sum" if query.fusion == "learned" else query.fusion)
        scored = []
        for block in np.array_split(items, len(items) // BLOCK + 1):
            narrowed = self.searcher.narrowed(block, self.typical)
            ranking = rank(narrowed, self.features, query, block, self.limit)
            scored.append((ranking.items, ranking.scores))
        items, scores = map(np.concatenate, zip(*scored, strict=True))
        return self._first(items[np.argsort(-scores, kind="stable")])


def _by_structure(
    searcher: Searcher, features: Sequence[Plain], query: Query, allowed: Ids | None, limit: int
) -> Ranking:
    """Only what a named structure finds, so that `evaluate` shows what it misses."""
    if len(features) != 1 or len(query.like) != 1 or query.phrases or query.sketch or query.color:
        raise UsageError("An index serves one example and one feature, such as semantic or color.")
    [feature], held = features, searcher.vectors(features[0])
    best = structures.nearest(searcher, feature, query.like[0], 3 * limit, allowed, query.index)
    narrowed = searcher.narrowed(
        np.unique(NONE if best is None else best), held.items[held.spaced(TYPICAL)]
    )
    return rank(narrowed, features, query, None, limit).only(best)


def _probes(searcher: Searcher, feature: VectorFeature, query: Query) -> list[Floats]:
    """Directions in an embedding, along which the wanted parts of the query lie."""
    wanted: list[Floats] = []
    avoided: list[Floats] = []
    if isinstance(feature, TextFeature):
        for phrase, weight in query.phrases.items():
            if sign := weight * query.weights.get("text", 1):
                (wanted if sign > 0 else avoided).append(feature.text_vector(phrase))
    if query.like and (sign := query.weights.get("like", 1)):
        (wanted if sign > 0 else avoided).extend(embedding.probes(searcher, feature, query))
    if not wanted:
        return []
    if query.unlike:
        avoided.append(embedding.probes(searcher, feature, replace(query, like=query.unlike))[0])
    # What suits all may not be the best for any, and the best may all be what is to be avoided.
    together = np.mean(wanted, axis=0)
    probes = [*wanted, together] if len(wanted) > 1 else wanted
    return [*probes, together - AWAY * np.mean(avoided, axis=0)] if avoided else probes
