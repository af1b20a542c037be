"""Ranking a library by text, examples and words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.errors import LibraryError, UsageError
from lookalike.features.base import VectorFeature
from lookalike.indexes.layout import Floats, Ids
from lookalike.indexes.vectors import Vectors
from lookalike.ingest.status import coverage
from lookalike.media.picture import Resolution
from lookalike.retrieval import hits, sources
from lookalike.retrieval.examples import Example
from lookalike.retrieval.filters import JOINED, Condition
from lookalike.retrieval.hits import GOOD, Hits
from lookalike.store import words
from lookalike.store.catalogue import Db
from lookalike.store.segments import Segments

WORDS_SHARE = 0.2  # of a score's distance from GOOD, when words go with text or examples


@dataclass(frozen=True)
class Query:
    text: str | None = None
    like: Sequence[Example] = ()
    unlike: Sequence[Example] = ()
    words: str | None = None
    features: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.text is not None and not self.text.strip():
            raise UsageError("The text to search for is empty.")
        if self.unlike and not self.by_content:
            raise UsageError("Examples to avoid need text, or an example to look for, beside them.")

    @property
    def by_content(self) -> bool:
        return bool(self.text or self.like)


def search(db: Db, segments: Segments, query: Query, condition: Condition, limit: int) -> Hits:
    if not (query.by_content or query.words is not None or condition.clauses):
        raise UsageError(
            "There is nothing to search for. Give text, an example, words or a filter."
        )
    features = sources.choose(db, query.features)
    relevance = None if query.words is None else words.search(db, query.words)
    if relevance is not None:
        condition = condition.among("file.id", relevance)
    if sources.is_empty(db):
        for example in (*query.like, *query.unlike):
            example.picture(Resolution(long=1))  # a bad example is an error all the same
        return Hits([], coverage(db, []))

    recipes = []
    if query.by_content:
        usable = [feature for feature in features if isinstance(feature, VectorFeature)]
        if not usable:
            raise LibraryError("That search needs the semantic feature.")
        source = sources.open_source(db, segments, usable[0])
        recipes.append(source.recipe)
        like, unlike = (
            [example.value(db, source.feature, source.recipe) for example in examples]
            for examples in (query.like, query.unlike)
        )
        vectors = Vectors(source.parts, source.dead)
        items, scores = vectors.items, np.empty(0, np.float32)
        if len(items):
            scores = usable[0].score(vectors, query.text, like, unlike)
        if (allowed := condition.items(db)) is not None:
            passed = np.isin(items, allowed)
            items, scores = items[passed], scores[passed]
    else:
        items = _newest_first(db, condition)
        scores = np.ones(len(items), np.float32)
    if relevance:
        share = WORDS_SHARE if query.by_content else 1
        scores = _weighted(scores, _word_weights(db, condition, relevance, items), share)
    return Hits(hits.best(db, items, scores, condition, limit), coverage(db, recipes))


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
