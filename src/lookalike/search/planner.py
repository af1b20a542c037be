"""Searching a library by text, examples, words and filters."""

from dataclasses import replace

import numpy as np

from lookalike.errors import UsageError
from lookalike.media.picture import Resolution
from lookalike.search import answers, full_text, plain_text, shortlist
from lookalike.search.answers import Answer
from lookalike.search.filters import labels, left_out
from lookalike.search.filters.declarations import Filters, conditions_of, repeatable
from lookalike.search.fusion import NONE
from lookalike.search.hits import Hits
from lookalike.search.query import Query
from lookalike.search.searcher import Estimates, Searcher
from lookalike.store.items import last_item
from lookalike.store.predicates import all_of

ATTEMPTS = 3  # at a page with estimated filters, before every item is judged exactly


def search(searcher: Searcher, query: Query, filters: Filters, limit: int) -> Hits:
    """The best hits. Filters may estimate for a full page, but each hit on it truly passes."""
    filters, checked = repeatable(filters), NONE
    # A search for all good hits, or for all within a distance, must leave none out.
    is_page = query.by_content and query.within is None and limit < answers.COUNTED_HITS
    for _ in range(ATTEMPTS if is_page else 0):
        estimates = Estimates(checked)
        hits = _search(searcher, query, filters, limit, estimates)
        if not estimates.tests:
            return hits
        if _claims_all(hits, limit):
            break
        shown = np.array([hit.item for hit in hits], np.int64)
        if all(test(shown) for test in estimates.tests):
            return hits
        checked = np.union1d(checked, shown)
    return _search(searcher, query, filters, limit, None)


def _claims_all(hits: Hits, limit: int) -> bool:
    """Whether a page says that nothing more passes, or counts the good hits beyond it exactly."""
    return len(hits) < limit or (hits.good_total is not None and hits.total_is_exact)


def _search(
    searcher: Searcher, query: Query, filters: Filters, limit: int, estimates: Estimates | None
) -> Hits:
    db, kind = searcher.db, filters.get("kind")
    asks = query.by_content or query.words is not None
    concept = None if asks else filters.get("concept")  # alone, it ranks
    filtering = replace(searcher, estimates=estimates)
    conditions = conditions_of(filtering, filters if asks else filters | {"concept": None})
    condition = all_of(conditions)
    if not (asks or concept is not None or condition.clauses):
        raise UsageError(
            "There is nothing to search for. Give text, an example, a sketch, a colour or words."
        )
    if searcher.is_empty:
        for example in filter(None, (*query.like, *query.unlike, query.sketch)):
            example.part(Resolution(long=1))  # a bad example is an error all the same

    if plain_text.applies(query) and not searcher.is_empty:
        hits = plain_text.Search(searcher, query, conditions, kind, limit).hits()
    else:
        if concept is None:
            answer = answers.answer(searcher, query, condition, kind, limit)
        else:
            ranking = labels.ranking(searcher, concept, condition, limit)
            answer = Answer(condition, ranking, is_partial=last_item(db) >= shortlist.LARGE)
        hits = answers.page(db, [answer], limit)
        hits.note(*left_out.notices(db, conditions))
    if query.words is not None:
        hits.note(*full_text.speech_notices(searcher, condition))
    return hits
