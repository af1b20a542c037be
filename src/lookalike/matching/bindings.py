"""Matching a small graph of terms and relations to the things in each of many pictures.

A binding gives each term a thing of its own. It is as good as its worst term or relation.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Array
from lookalike.matching.relations import RELATIONS, Places

GOOD = 0.5
MISPLACED = 0.2  # the right things in the wrong places still rank above other things
WEAK_BEAM, BEAM = 2, 256  # partial bindings that a picture keeps: however weak, and in all
BATCH = 2048  # pictures at a time, which bounds the memory that crowds take


class Candidates(NamedTuple):
    """The things that one term may stand for, in order of picture."""

    places: Places  # terms that share these can't share a row
    rows: Array
    pictures: Array
    scores: Array


class Link(NamedTuple):
    first: int
    relation: str
    second: int


class Rows:
    """Some rows of a table of places. Only the fields that are asked for are copied."""

    def __init__(self, places: Places, rows: Array) -> None:
        self._places, self._rows = places, rows

    def __getitem__(self, field: str) -> Array:
        return self._places[field].take(self._rows, axis=0)


def best_bindings(
    terms: Sequence[Candidates], links: Sequence[Link], pictures: int
) -> tuple[Array, Array]:
    """For each picture, its best binding's score and the first term's row in it; else 0 and -1."""
    scores, subjects = np.zeros(pictures, np.float32), np.full(pictures, -1)
    for start in range(0, pictures, BATCH):
        owners, found, rows = _bind([_batch(term, start) for term in terms], links)
        best = best_of_each(owners, found)
        scores[start + owners[best]], subjects[start + owners[best]] = found[best], rows[best]
    return scores, subjects


def best_of_each(owners: Array, scores: Array) -> Array:
    """The index of the first highest score in each run of equal owners."""
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    peaks = np.repeat(np.maximum.reduceat(scores, starts), np.diff(starts, append=len(owners)))
    tops = np.flatnonzero(scores == peaks)
    return np.compress(np.diff(owners[tops], prepend=-1), tops)


def _batch(term: Candidates, start: int) -> Candidates:
    part = slice(*np.searchsorted(term.pictures, [start, start + BATCH]))
    return Candidates(term.places, term.rows[part], term.pictures[part] - start, term.scores[part])


def _bind(terms: Sequence[Candidates], links: Sequence[Link]) -> tuple[Array, Array, Array]:
    """The picture, score and first row of whole bindings, which are built up a term at a time."""
    owners, scores, bound = terms[0].pictures, terms[0].scores, [terms[0].rows]
    for index, term in enumerate(terms[1:], 1):
        kept = _beam(owners, scores)
        old, new = _pairs(owners[kept], term.pictures)
        old, distinct = kept[old], np.full(len(old), True)
        for earlier, rows in zip(terms, bound, strict=False):
            if earlier.places is term.places:
                distinct &= rows[old] != term.rows[new]
        old, new = old[distinct], new[distinct]
        owners, scores = owners[old], np.minimum(scores[old], term.scores[new])
        bound = [*(rows[old] for rows in bound), term.rows[new]]
        for first, relation, second in links:
            if max(first, second) == index:
                places = (Rows(terms[end].places, bound[end]) for end in (first, second))
                scores = np.minimum(scores, np.maximum(RELATIONS[relation](*places), MISPLACED))
    return owners, scores, bound[0]


def _beam(owners: Array, scores: Array) -> Array:
    """The bindings to keep. Scores only fall as terms are added, so weak ones can be dropped."""
    order = np.argsort(2 * owners - scores, kind="stable")
    ranks = np.arange(len(owners)) - np.searchsorted(owners, owners)
    return order[ranks < np.where(scores[order] >= GOOD, BEAM, WEAK_BEAM)]


def _pairs(first: Array, second: Array) -> tuple[Array, Array]:
    """Indexes of all pairs with the same picture, from two ascending runs of pictures."""
    counts = np.bincount(second, minlength=BATCH)
    partners, ends = counts[first], counts.cumsum()[first]
    left = np.repeat(np.arange(len(first)), partners)
    return left, np.arange(len(left)) + np.repeat(ends - partners.cumsum(), partners)
