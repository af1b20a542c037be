"""Asking a library for hits."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from lookalike.arrays import Array
from lookalike.errors import UsageError
from lookalike.library.base import Base, feature_names, repeatable
from lookalike.locate.places import VOTERS, Place, geotagged, vote
from lookalike.paths import PathLike, as_paths
from lookalike.search.examples import Example
from lookalike.search.filters.declarations import Filters, condition_of
from lookalike.search.hits import Hit, Hits
from lookalike.search.planner import search
from lookalike.search.query import Query, check_weight
from lookalike.search.vector_query import BareVector

LIMIT = 20
Given = PathLike | Hit | Array
Examples = Given | Iterable[Given] | Mapping[PathLike | Hit, float]


class Searching(Base):
    def search(
        self,
        text: str | Mapping[str, float] | None = None,
        *,
        like: Examples | None = None,
        unlike: Examples | None = None,
        box: Sequence[float] | None = None,
        at: float | str | None = None,
        page: int | None = None,
        sketch: PathLike | None = None,
        color: str | None = None,
        words: str | None = None,
        features: Sequence[str] | None = None,
        fusion: str | None = None,
        weights: Mapping[str, float] | None = None,
        within: float | None = None,
        index: str | None = None,
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> Hits:
        """Rank by text, examples, a sketch and colours, among the files that have the `words`.

        An example is a file or a hit. `box`, `at` and `page` choose a part of the first. `text` and
        `like` may map several to their weights; `weights` is for features and whole parts. A part
        with a weight below 0 is avoided. Weak hits fill the `limit` too, and `good` tells them
        apart. The limit is 20, or with `within` all inside that distance. Filters alone list their
        files, newest first.
        """
        examples, unwanted = liked_and_unliked(like, unlike)
        if any(part is not None for part in (box, at, page)):
            if not examples:
                raise UsageError("A box, a time or a page is part of an example: give one.")
            examples[0] = examples[0].narrowed(box, at, page)
        query = Query(
            {text: 1} if isinstance(text, str) else text or {},
            examples,
            unwanted,
            words,
            feature_names(features),
            None if sketch is None else as_examples([sketch])[0],
            color,
            fusion,
            weights or {},
            within,
            index,
        )
        limit = (LIMIT if within is None else sys.maxsize) if limit is None else limit
        most, passing = _checked(limit), repeatable(filters)
        return self._ask(lambda searcher: search(searcher, query, passing, most))

    def locate(
        self,
        file: PathLike | Hit,
        box: Sequence[float] | None = None,
        limit: int = LIMIT,
        *,
        at: float | str | None = None,
        page: int | None = None,
        features: Sequence[str] | None = None,
        **filters: Unpack[Filters],
    ) -> Hits:
        """Find the very object in `file`, or in its `box`. Every hit is verified and outlined.

        Of a video, `at` names the frame. Without it, the hits are where the whole clip comes from.
        """
        from lookalike.locate.objects import locate  # loads OpenCV and Numba

        example = as_examples([file])[0].narrowed(box, at, page)
        names, most, passing = feature_names(features), _checked(limit), repeatable(filters)
        return self._ask(lambda s: locate(s, example, names, condition_of(s, passing), most))

    def place(
        self, file: PathLike, box: Sequence[float] | None = None, **filters: Unpack[Filters]
    ) -> Place | None:
        """Where `file` was taken, going by its geotagged matches; None if it has none."""
        return vote(self.locate(file, box, VOTERS, **geotagged(filters)))


def liked_and_unliked(
    like: Examples | None, unlike: Examples | None
) -> tuple[list[Example], list[Example]]:
    """A liked example with a weight below 0 is unliked, and any with 0 is left out."""
    given = as_examples(like)
    unliked = [e for e in as_examples(unlike) if e.weight] + [e for e in given if e.weight < 0]
    return [e for e in given if e.weight > 0], unliked


def as_examples(given: Examples | None) -> list[Example]:
    if isinstance(given, Mapping):
        return [replace(_example(one), weight=check_weight(w)) for one, w in given.items()]
    if isinstance(given, str | os.PathLike | Hit | np.ndarray):
        return [_example(given)]
    return [_example(one) for one in given or ()]


def _example(given: Given) -> Example:
    if isinstance(given, np.ndarray):
        return BareVector(vector=given)
    return Example.of(given) if isinstance(given, Hit) else Example(as_paths([given])[0])


def _checked(limit: int) -> int:
    if limit < 1:
        raise UsageError(f"The limit must be 1 or more, not {limit}.")
    return limit
