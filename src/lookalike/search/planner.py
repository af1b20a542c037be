"""Searching a library by text, examples, words and filters."""

from dataclasses import replace

from lookalike.errors import UsageError
from lookalike.media.picture import Resolution
from lookalike.search import answers, full_text, plain_text, shortlist
from lookalike.search.answers import Answer
from lookalike.search.filters import labels, left_out
from lookalike.search.filters.declarations import Filters, conditions_of
from lookalike.search.hits import Hits
from lookalike.search.query import Query
from lookalike.search.searcher import Searcher
from lookalike.store.items import last_item
from lookalike.store.predicates import all_of


def search(searcher: Searcher, query: Query, filters: Filters, limit: int) -> Hits:
    db, kind = searcher.db, filters.get("kind")
    asks = query.by_content or query.words is not None
    concept = None if asks else filters.get("concept")  # alone, it ranks
    # A search for all good hits starts at that many, and must leave none out.
    filtering = replace(searcher, for_page=query.by_content and limit < answers.COUNTED_HITS)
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
