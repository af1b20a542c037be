"""Searching a library by text, examples, words and filters."""

from collections.abc import Iterator

import numpy as np

from lookalike.errors import UsageError
from lookalike.media.picture import Resolution
from lookalike.search import compatibility, pages, query_parts, range_search, shortlist
from lookalike.search.filters import labels
from lookalike.search.filters.declarations import Filters, condition_of
from lookalike.search.full_text import WORDS_SHARE, FullText, weighted
from lookalike.search.hits import Hit, Hits
from lookalike.search.query import Query
from lookalike.search.rankings import Ranking
from lookalike.search.scorers.base import Request
from lookalike.search.searcher import Searcher
from lookalike.store import recipes
from lookalike.store.catalogue import Db
from lookalike.store.conditions import Condition
from lookalike.store.coverage import coverage
from lookalike.store.items import newest_first


def search(searcher: Searcher, query: Query, filters: Filters, limit: int) -> Hits:
    db, concept = searcher.db, filters.get("concept")
    if concept is not None and not query.by_content and query.words is None:
        condition = condition_of(searcher, filters | {"concept": None})
        ranking = labels.ranking(searcher, concept).only(condition.items(db))
        return _page(db, ranking, condition, limit)
    condition = condition_of(searcher, filters)
    if not (query.by_content or query.words is not None or condition.clauses):
        raise UsageError(
            "There is nothing to search for. Give text, an example, a sketch, a colour or words."
        )
    features = query.choose(searcher)
    full_text = None if query.words is None else FullText(db, query.words, condition)
    if searcher.is_empty or not query.by_content:
        for example in filter(None, (*query.like, *query.unlike, query.sketch)):
            example.part(Resolution(long=1))  # a bad example is an error all the same
        listed = full_text.hits() if full_text else _newest_first(db, condition)
        covered = coverage(db, condition.folders, [])
        return Hits(pages.page(listed, limit), covered, condition.notice)

    features = compatibility.features_for(searcher, features, query, filters.get("kind"))
    if not filters.get("kind") and (own := compatibility.own_kinds(searcher, query)):
        condition = condition.of_kinds(own)
    if full_text:
        condition, weights = full_text.narrowed(condition)
    if query.within is None:
        ranking = shortlist.ranked(searcher, features, query, condition, limit)
    else:
        ranking = range_search.ranked(searcher, features, query, query.within)
    if full_text:
        ranking.weights = {part: ranking.weight_of(part) for part in ranking.parts}
        ranking.weights["words"] = WORDS_SHARE
        ranking.scores, ranking.parts["words"] = weighted(ranking.scores, ranking.items, weights)
    if notice := query_parts.notice(Request(searcher, query, features)):
        condition = condition.noting(notice)
    return _page(db, ranking, condition, limit)


def _page(db: Db, ranking: Ranking, condition: Condition, limit: int) -> Hits:
    best = pages.best(db, ranking.items, ranking.scores, condition, limit)
    covered = coverage(db, condition.folders, recipes.extractable(db, ranking.recipes))
    return Hits(ranking.explained(best), covered, condition.notice)


def _newest_first(db: Db, condition: Condition) -> Iterator[Hit]:
    items = newest_first(db, condition.first_items())
    hits = pages.ranked(db, items, np.ones(len(items), np.float32), condition)
    return (pages.whole(db, hit) for hit in hits)
