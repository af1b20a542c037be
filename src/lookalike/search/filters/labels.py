"""Expressions over tags and concepts, such as `animal AND NOT animal/cat`."""

from collections.abc import Container
from difflib import get_close_matches
from functools import reduce

import numpy as np

from lookalike.arrays import Array, Floats, Ids
from lookalike.errors import UsageError
from lookalike.search import concepts
from lookalike.search.filters import logic
from lookalike.search.hits import GOOD
from lookalike.search.rankings import Ranking
from lookalike.search.searcher import Searcher
from lookalike.store import predicates, tags, training_examples
from lookalike.store.conditions import Condition


def tag_condition(searcher: Searcher, text: str) -> Condition:
    """As `concept_condition`, but a name that is both a tag and a concept means only the tag."""
    return _condition(searcher, text, ignored=set(map(tags.normal, tags.names(searcher.db))))


def concept_condition(searcher: Searcher, text: str) -> Condition:
    """The condition of an expression. A name stands for its tag, its concept and all below."""
    return _condition(searcher, text, ignored=())


def _condition(searcher: Searcher, text: str, ignored: Container[str]) -> Condition:
    def leaf(written: str) -> Condition:
        name, learned = _meaning(searcher, written)
        rankings = [concepts.ranking(searcher, each) for each in learned if each not in ignored]
        members = [item for r in rankings for item in r.items[r.scores >= GOOD].tolist()]
        return predicates.any_of([predicates.tagged(name), Condition().of_items(members)])

    return logic.condition(_parsed(searcher, text), leaf)


def ranking(searcher: Searcher, text: str) -> Ranking:
    """Items ranked by fuzzy logic: AND is the least, OR the most, and NOT the complement."""
    whole = Ranking(Condition().all_items(searcher.db), np.empty(0, np.float32))
    judged = np.full(len(whole.items), False)

    def leaf(written: str) -> Floats:
        name, learned = _meaning(searcher, written)
        tagged = predicates.tagged(name).all_items(searcher.db)
        scores = np.isin(whole.items, tagged).astype(np.float32)
        for concept in learned:
            each = concepts.ranking(searcher, concept)
            _, ours, theirs = np.intersect1d(whole.items, each.items, return_indices=True)
            scores[ours] = np.maximum(scores[ours], each.scores[theirs])
            judged[ours] = True
            whole.recipes += each.recipes
        whole.parts[name], whole.weights[name] = scores, 0  # the least or the most has no shares
        return scores

    def join(operator: str, operands: list[Floats]) -> Floats:
        if operator == "not":
            return 1 - operands[0]
        return reduce(np.minimum if operator == "and" else np.maximum, operands)

    whole.scores = logic.fold(_parsed(searcher, text), leaf, join)
    return whole.only(whole.items[~_unjudged_tracks(searcher, whole.items, judged)])


def _unjudged_tracks(searcher: Searcher, items: Ids, judged: Array) -> Array:
    """A mask of videos' sound or frames, whichever no concept judged: NOT would hold for those."""
    seen = np.isin(items, predicates.video_items(sound=False).all_items(searcher.db))
    heard = np.isin(items, predicates.video_items(sound=True).all_items(searcher.db))
    if not judged[heard].any():
        return heard
    return np.asarray(seen & ~judged[seen].any())


def _parsed(searcher: Searcher, text: str) -> logic.Node:
    """The expression's tree. A tag such as `black and white` needs no quotes when alone."""
    return text if text.strip().casefold() in _known(searcher) else logic.parse(text)


def _known(searcher: Searcher) -> list[str]:
    return [*map(tags.normal, tags.names(searcher.db)), *training_examples.counts(searcher.db)]


def _meaning(searcher: Searcher, written: str) -> tuple[str, list[str]]:
    """A name in its normal form, and the concepts at or below it."""
    name, known = tags.normal(written.strip().removeprefix('"').removesuffix('"')), _known(searcher)
    if not (below := {each for each in known if f"{each}/".startswith(f"{name}/")}):
        near = [each for each in known if each.endswith(f"/{name}")] or get_close_matches(
            name, known
        )
        hint = f" Did you mean {' or '.join(map(repr, near[:3]))}?" if near else ""
        raise UsageError(f"There is no tag or concept {name!r}.{hint}")
    return name, [each for each in training_examples.counts(searcher.db) if each in below]
