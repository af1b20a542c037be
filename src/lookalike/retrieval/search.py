"""Ranking a library by text, examples and words."""

from __future__ import annotations

import numpy as np

from lookalike.errors import UsageError
from lookalike.indexes.layout import Floats, Ids
from lookalike.media.picture import Resolution
from lookalike.retrieval import hits
from lookalike.retrieval.filters import JOINED, Condition
from lookalike.retrieval.hits import GOOD, Hits
from lookalike.retrieval.query import Query
from lookalike.retrieval.ranking import Ranking, rank
from lookalike.retrieval.sources import Sources
from lookalike.store import words
from lookalike.store.catalogue import Db
from lookalike.store.coverage import coverage

WORDS_SHARE = 0.2  # of a score's distance from GOOD, when words go with text or examples


def search(sources: Sources, query: Query, condition: Condition, limit: int) -> Hits:
    db = sources.db
    if not (query.by_content or query.words is not None or condition.clauses):
        raise UsageError(
            "There is nothing to search for. Give text, an example, words or a filter."
        )
    features = sources.choose(query.features)
    relevance = None if query.words is None else words.search(db, query.words)
    if relevance is not None:
        condition = condition.among("file.id", relevance)
    if sources.is_empty:
        for example in (*query.like, *query.unlike):
            example.part(Resolution(long=1))  # a bad example is an error all the same
        return Hits([], coverage(db, condition.folders, []))

    if query.by_content:
        ranking = rank(sources, features, query, condition.items(db), limit)
    else:
        items = _newest_first(db, condition)
        ranking = Ranking(items, np.ones(len(items), np.float32))
    if relevance:
        weights = ranking.parts["words"] = _word_weights(db, condition, relevance, ranking.items)
        ranking.scores = _weighted(ranking.scores, weights, WORDS_SHARE if query.by_content else 1)
    best = hits.best(db, ranking.items, ranking.scores, condition, limit)
    return Hits(ranking.explained(best), coverage(db, condition.folders, ranking.recipes))


def _newest_first(db: Db, condition: Condition) -> Ids:
    """Facts and words belong to a whole file, so its first item stands for it."""
    sql = f"""SELECT item.id FROM {JOINED} WHERE position = 0 AND {condition.sql}
              GROUP BY item.id ORDER BY max(taken) DESC, max(mtime) DESC"""
    return np.array([item for (item,) in db.execute(sql, condition.parameters)], np.int64)


def _word_weights(db: Db, condition: Condition, relevance: dict[int, float], items: Ids) -> Floats:
    """Each item's BM25 score, as a share of the best."""
    best: dict[int, float] = {}
    sql = f"SELECT item.id, file.id FROM {JOINED} WHERE {condition.sql}"
    for item, file in db.execute(sql, condition.parameters):
        best[item] = max(best.get(item, 0), relevance[file])
    top = max(best.values(), default=1)
    return np.array([best[item] / top for item in items.tolist()], np.float32)


def _weighted(scores: Floats, weights: Floats, share: float) -> Floats:
    """Lower the scores of poor word matches, without making a good hit weak."""
    floor = np.where(scores >= GOOD, GOOD, 0)
    return (floor + (scores - floor) * (1 - share + share * weights)).astype(np.float32)
