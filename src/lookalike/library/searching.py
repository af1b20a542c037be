"""Asking a library for hits."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from lookalike import timecode
from lookalike.errors import UsageError
from lookalike.library.base import Base, Paths, feature_names
from lookalike.retrieval.examples import Example
from lookalike.retrieval.filters import Filters, PathLike, as_paths, condition
from lookalike.retrieval.hits import Hits
from lookalike.retrieval.places import VOTERS, Place, geotagged, vote
from lookalike.retrieval.query import Query
from lookalike.retrieval.search import search

if TYPE_CHECKING:
    pass


class Searching(Base):
    def search(
        self,
        text: str | None = None,
        *,
        like: Paths | None = None,
        unlike: Paths | None = None,
        box: Sequence[float] | None = None,
        at: float | str | None = None,
        page: int | None = None,
        sketch: PathLike | None = None,
        color: str | None = None,
        words: str | None = None,
        features: Sequence[str] | None = None,
        limit: int = 20,
        **filters: Unpack[Filters],
    ) -> Hits:
        """Rank by text, examples, a sketch and colours, among the files that have the `words`.

        `box`, `at` and `page` choose a part of the first example. Weak hits fill the `limit`
        too, and `good` tells them apart. Filters alone list their files, newest first.
        """
        paths = as_paths(like)
        if any(part is not None for part in (box, at, page)) and not paths:
            raise UsageError("A box, a time or a page is part of an example: give one.")
        examples = [
            *(_example(path, box, at, page) for path in paths[:1]),
            *map(Example, paths[1:]),
        ]
        avoided = [*map(Example, as_paths(unlike))]
        drawn = None if sketch is None else Example(as_paths([sketch])[0])
        query = Query(text, examples, avoided, words, feature_names(features), drawn, color)
        with self._sources() as sources:
            return search(sources, query, condition(sources, filters), _checked(limit))

    def locate(
        self,
        file: PathLike,
        box: Sequence[float] | None = None,
        limit: int = 20,
        *,
        at: float | str | None = None,
        page: int | None = None,
        features: Sequence[str] | None = None,
        **filters: Unpack[Filters],
    ) -> Hits:
        """Find the very object in `file`, or in its `box`. Every hit is verified and outlined.

        Of a video, `at` names the frame. Without it, the hits are where the whole clip comes from.
        """
        from lookalike.retrieval.locate import locate  # loads OpenCV and Numba

        example = _example(file, box, at, page)
        with self._sources() as sources:
            passing = condition(sources, filters)
            return locate(sources, example, feature_names(features), passing, _checked(limit))

    def place(
        self, file: PathLike, box: Sequence[float] | None = None, **filters: Unpack[Filters]
    ) -> Place | None:
        """Where `file` was taken, going by its geotagged matches; None if it has none."""
        return vote(self.locate(file, box, VOTERS, **geotagged(filters)))


def _example(
    file: PathLike, box: Sequence[float] | None, at: float | str | None, page: int | None
) -> Example:
    return Example(as_paths([file])[0], box, page, None if at is None else timecode.parse(at))


def _checked(limit: int) -> int:
    if limit < 1:
        raise UsageError(f"The limit must be 1 or more, not {limit}.")
    return limit
