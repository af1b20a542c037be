"""Putting several rankings together."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from lookalike.arrays import Array, Floats, Ids
from lookalike.matching import fusion
from lookalike.search.rankings import Ranking, in_order

LATE = {"sum": fusion.weighted_sum, "product": fusion.product, "min": fusion.minimum}
RULES = ("learned", *LATE, "early")
EXACT = 0.95  # where there are exact answers, only they score above this
SQUEEZED = 0.9  # and the other scores above this make room
NONE = np.empty(0, np.int64)


def fuse(
    rankings: Sequence[Ranking], weights: Sequence[float], rule: str, unwanted: Ids = NONE
) -> Ranking:
    """The rankings as one, by a rule of late fusion, over all their items."""
    pairs = [(r, w) for r, w in zip(rankings, weights, strict=True) if len(r.items)]
    recipes = [recipe for ranking in rankings for recipe in ranking.recipes]
    if len(pairs) < 2:
        return replace(pairs[0][0] if pairs else rankings[0], recipes=recipes)
    rankings, given = [r for r, _ in pairs], np.array([w for _, w in pairs], np.float32)
    items = reduce(np.union1d, (ranking.items for ranking in rankings))
    columns = fusion.filled(np.array([_spread(r, r.scores, items) for r in rankings]), given)
    scores = LATE.get(rule, fusion.weighted_sum)(columns, given).astype(np.float32)
    if rule == "learned":
        merit, given = fusion.learned(columns, given, np.flatnonzero(np.isin(items, unwanted)))
        scores = in_order(scores, merit)

    whole = Ranking(items, scores, recipes=recipes)
    for ranking, column, weight in zip(rankings, columns, given / given.sum(), strict=True):
        whole.annotators += ranking.annotators
        for name, part in ranking.parts.items():
            own = _spread(ranking, part, items)
            own = np.where(np.isnan(own), column, own)
            _explain(whole, name, own, float(weight) * ranking.weight_of(name))
    return whole


def _explain(whole: Ranking, name: str, scores: Array, weight: float) -> None:
    """Record a part's scores. One that serves twice, as for a sketch too, shows its mean."""
    if earlier := whole.weights.get(name, 0):
        scores = (earlier * whole.parts[name] + weight * scores) / (earlier + weight)
    whole.parts[name], whole.weights[name] = scores, earlier + weight


def without(ranking: Ranking, avoided: Ranking, weight: float) -> Ranking:
    """The ranking, with each item lowered as far as it suits what is to be avoided."""
    _, ours, theirs = np.intersect1d(ranking.items, avoided.items, return_indices=True)
    # An item that can't be judged is neither spared nor lowered more than is usual.
    usual = np.median(avoided.scores[theirs]) if len(theirs) else 0
    clear = np.full_like(ranking.scores, 1 - usual)
    clear[ours] = 1 - avoided.scores[theirs]
    name = f"not {', '.join(avoided.parts)}"
    return replace(
        ranking,
        scores=ranking.scores * clear ** np.float32(weight),
        parts=ranking.parts | {name: clear},
        recipes=ranking.recipes + avoided.recipes,
        weights={part: ranking.weight_of(part) for part in ranking.parts} | {name: 0},
    )


def led_by(ranking: Ranking, exact: Ranking, covered: Ids, own: Ids) -> Ranking:
    """The ranking with exact answers first, in place of the items that they cover.

    The best of the example's `own` items stays ahead even of those.
    """
    rest = ranking.only(np.setdiff1d(ranking.items, np.setdiff1d(covered, exact.items)))
    items = np.union1d(rest.items, exact.items)

    def over_all(source: Ranking, column: Floats) -> Floats:
        return np.nan_to_num(_spread(source, column, items))

    before = over_all(rest, rest.scores)
    scores = np.interp(before, (0, SQUEEZED, 1), (0, SQUEEZED, EXACT)).astype(np.float32)
    scores[np.searchsorted(items, exact.items)] = EXACT + (1 - EXACT) * exact.scores
    if len(rows := np.flatnonzero(np.isin(items, own))):
        scores[rows[before[rows].argmax()]] = 1
    parts = {name: over_all(r, part) for r in (rest, exact) for name, part in r.parts.items()}
    weights = {name: r.weight_of(name) for r in (rest, exact) for name in r.parts}
    recipes, annotators = rest.recipes + exact.recipes, rest.annotators + exact.annotators
    return Ranking(items, scores, parts, recipes, annotators, weights)


def _spread(ranking: Ranking, column: Floats, items: Ids) -> Floats:
    spread = np.full(len(items), np.nan, np.float32)
    spread[np.searchsorted(items, ranking.items)] = column
    return spread
