"""Scored items, and ways to put several scorings together."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from lookalike.indexes.layout import Floats, Ids
from lookalike.retrieval.hits import Hit


@dataclass
class Ranking:
    items: Ids
    scores: Floats
    parts: dict[str, Floats] = field(default_factory=dict)  # what each feature gave
    recipes: list[int] = field(default_factory=list)
    marks: list[Callable[[Hit], Hit]] = field(default_factory=list)  # each may box a hit

    def only(self, allowed: Ids | None) -> Ranking:
        if allowed is None:
            return self
        kept = np.isin(self.items, allowed)
        parts = {name: part[kept] for name, part in self.parts.items()}
        return replace(self, items=self.items[kept], scores=self.scores[kept], parts=parts)

    def explained(self, hits: Iterable[Hit]) -> Iterator[Hit]:
        order = np.argsort(self.items, kind="stable")
        for hit in hits:
            row = order[np.searchsorted(self.items, hit.item, sorter=order)]
            hit = replace(
                hit, explain={name: float(part[row]) for name, part in self.parts.items()}
            )
            yield reduce(lambda marked, mark: mark(marked), self.marks, hit)


def summed(rankings: Sequence[Ranking], weights: Sequence[float]) -> Ranking:
    """The weighted mean of the scores."""
    whole, scores = _aligned(rankings)
    return replace(whole, scores=np.average(scores, axis=0, weights=weights).astype(np.float32))


def all_of(rankings: Sequence[Ranking]) -> Ranking:
    """The geometric mean of the scores, so that a hit must suit each."""
    whole, scores = _aligned(rankings)
    return replace(whole, scores=np.prod(scores, axis=0) ** np.float32(1 / len(scores)))


def in_order(scores: Floats, merit: Floats) -> Floats:
    """The same scores, dealt out again by merit: a better order makes no more hits good."""
    dealt = np.empty_like(scores)
    dealt[np.argsort(merit, kind="stable")] = np.sort(scores)
    return dealt


def _aligned(rankings: Sequence[Ranking]) -> tuple[Ranking, list[Floats]]:
    """Over all their items. An item that one lacks gets its median: not buried, nor favoured."""
    if len(rankings) == 1:
        return rankings[0], [rankings[0].scores]
    items = reduce(np.union1d, (ranking.items for ranking in rankings))

    def spread(ranking: Ranking, column: Floats) -> Floats:
        filled = np.full(len(items), np.median(column) if len(column) else 0, np.float32)
        filled[np.searchsorted(items, ranking.items)] = column
        return filled

    parts = {name: spread(r, part) for r in rankings for name, part in r.parts.items()}
    recipes = [recipe for ranking in rankings for recipe in ranking.recipes]
    marks = [mark for ranking in rankings for mark in ranking.marks]
    scores = [spread(ranking, ranking.scores) for ranking in rankings]
    return Ranking(items, scores[0], parts, recipes, marks), scores
