"""Expressions over tags and concepts, such as `animal AND NOT animal/cat`."""

from __future__ import annotations

import json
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
from lookalike.store import tags, training_examples
from lookalike.store.files import SEARCHABLE


def clause(searcher: Searcher, text: str) -> logic.Sql:
    """SQL for the items that it holds for. A name stands for its tag, its concept and all below."""

    def leaf(written: str) -> logic.Sql:
        name, rankings = _meaning(searcher, written)
        members = [item for r in rankings for item in r.items[r.scores >= GOOD].tolist()]
        tagged, parameters = tags.has(name)
        sql = f"{tagged} OR item.id IN (SELECT value FROM json_each(?))"
        return sql, (*parameters, json.dumps(members))

    return logic.sql(_parsed(searcher, text), leaf)


def ranking(searcher: Searcher, text: str) -> Ranking:
    """By degree: AND is the least, OR the most and NOT the rest. What it holds for is good."""
    whole = Ranking(_items(searcher, "1", ()), np.empty(0, np.float32))
    judged = np.full(len(whole.items), False)

    def leaf(written: str) -> Floats:
        name, rankings = _meaning(searcher, written)
        scores = np.isin(whole.items, _items(searcher, *tags.has(name))).astype(np.float32)
        for each in rankings:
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
    return whole.only(whole.items[~_idle(searcher, whole.items, judged)])


def _idle(searcher: Searcher, items: Ids, judged: Array) -> Array:
    """Videos' sound or their pictures, whichever no concept is about, or NOT would hold for it."""
    video = "file.content IN (SELECT id FROM content WHERE kind = 'video')"
    seen, heard = (
        np.isin(items, _items(searcher, f"{video} AND item.until {test}", ()))
        for test in ("IS NULL", "NOT NULL")
    )
    if not judged[heard].any():
        return heard
    return np.asarray(seen & ~judged[seen].any())


def _parsed(searcher: Searcher, text: str) -> logic.Node:
    """A tag such as `black and white` needs no quotes when it is all there is."""
    return text if text.strip().casefold() in _known(searcher) else logic.parse(text)


def _known(searcher: Searcher) -> list[str]:
    return [*map(tags.normal, tags.names(searcher.db)), *training_examples.counts(searcher.db)]


def _meaning(searcher: Searcher, written: str) -> tuple[str, list[Ranking]]:
    name, known = tags.normal(written.strip().removeprefix('"').removesuffix('"')), _known(searcher)
    if not (below := {each for each in known if f"{each}/".startswith(f"{name}/")}):
        near = [each for each in known if each.endswith(f"/{name}")] or get_close_matches(
            name, known
        )
        hint = f" Did you mean {' or '.join(map(repr, near[:3]))}?" if near else ""
        raise UsageError(f"There is no tag or concept {name!r}.{hint}")
    return name, [
        concepts.ranking(searcher, c) for c in training_examples.counts(searcher.db) if c in below
    ]


def _items(searcher: Searcher, where: str, parameters: tuple[object, ...]) -> Ids:
    sql = f"""SELECT json_group_array(item.id) FROM item JOIN file USING (content)
              WHERE {SEARCHABLE} AND {where}"""
    return np.unique(
        np.array(json.loads(searcher.db.execute(sql, parameters).fetchone()[0]), np.int64)
    )
