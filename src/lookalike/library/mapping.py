"""Laying out a library, or what was found in it, by similarity."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Unpack

import numpy as np

from lookalike.arrays import Floats, Ids
from lookalike.browse import maps
from lookalike.errors import UsageError
from lookalike.indexes.arranging import in_line
from lookalike.indexes.atlas import Atlas
from lookalike.library.base import Base, repeatable
from lookalike.search import pages
from lookalike.search.filters.declarations import Filters, condition_of
from lookalike.search.hits import Hit
from lookalike.search.searcher import Searcher
from lookalike.store.arrays import RotError

MOST_SORTED = 2000  # the time grows as the cube


class Mapping(Base):
    def map(
        self,
        hits: Iterable[Hit] | None = None,
        feature: str | None = None,
        *,
        shape: tuple[int, int] = (16, 9),
        **filters: Unpack[Filters],
    ) -> maps.Map:
        """The library, or some hits, in a full grid where neighbours are alike.

        The first view has at most `shape` columns and rows. Items that lack the feature are left
        out.
        """
        if len(shape) != 2 or min(shape) < 1:
            raise UsageError("A map's shape is its columns and rows, each 1 or more.")
        given = None if hits is None else list(hits)
        filters = repeatable(filters)
        return self._ask(lambda searcher: self._map(searcher, given, feature, shape, filters))

    def _map(
        self,
        searcher: Searcher,
        given: list[Hit] | None,
        feature: str | None,
        shape: tuple[int, int],
        filters: Filters,
    ) -> maps.Map:
        passing = condition_of(searcher, filters).items(searcher.db)
        among = passing if given is None else _items(given)
        if not (by := maps.chosen(searcher, feature, among)):
            return maps.Map(None, 0, Atlas(0, None, shape), lambda _: [])
        vectors = searcher.vectors(by)
        if given is not None:
            if passing is not None:
                given = [given[n] for n in np.flatnonzero(np.isin(_items(given), passing))]
            known, rows = maps.held(vectors, _items(given))
        elif passing is not None:
            rows = np.flatnonzero(np.isin(vectors.items, passing))
        else:
            rows = np.arange(len(vectors))

        def resolve(positions: list[int]) -> list[Hit | None]:
            if given is not None:
                return [given[n] for n in known[positions]]
            items = vectors.items[rows[positions]].tolist()
            with self._searcher() as now:
                found = pages.resolve(now.db, dict.fromkeys(items, 1.0), condition_of(now, filters))
                firsts = {hit.item: hit for hit in reversed(list(found))}
            return [firsts.get(item) for item in items]

        def take(some: Ids) -> Floats:
            """A map reads vectors long after it is made, and may only then meet damage."""
            with suppress(RotError):
                return vectors.take(some)
            return self._ask(lambda now: maps.values(now.vectors(by), vectors.items[some]))

        place = maps.placing(by, take, rows) if len(rows) else None
        return maps.Map(by.name, len(rows), Atlas(len(rows), place, shape), resolve)

    def sort_by_similarity(self, hits: Iterable[Hit], feature: str | None = None) -> list[Hit]:
        """The same hits, each beside its like. Those that lack the feature come last."""
        if len(given := list(hits)) > MOST_SORTED:
            raise UsageError(f"At most {MOST_SORTED:,} hits can be sorted. A map takes any number.")

        def order(searcher: Searcher) -> Ids:
            if not (by := maps.chosen(searcher, feature, _items(given))):
                return np.arange(len(given))
            known, rows = maps.held(vectors := searcher.vectors(by), _items(given))
            if len(rows):
                known = known[in_line(maps.placing(by, vectors.take, rows)(np.arange(len(rows))))]
            return known

        known = self._ask(order)
        return [given[n] for n in (*known, *np.delete(np.arange(len(given)), known))]


def _items(hits: list[Hit]) -> Ids:
    return np.array([hit.item for hit in hits], np.int64)
