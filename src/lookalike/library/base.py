"""Opening a library, and what all of its jobs share."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Self, TypeVar, cast

import platformdirs

from lookalike.errors import BusyError, UsageError
from lookalike.paths import PathLike, as_paths
from lookalike.progress import Progress, ProgressCallback
from lookalike.search.filters.declarations import Filters
from lookalike.search.searcher import Cache, Searcher
from lookalike.store.arrays import RotError
from lookalike.store.catalogue import open_catalogue
from lookalike.store.segments import Segments

T = TypeVar("T")
Paths = PathLike | Iterable[PathLike]


class _Outdated(BaseException):
    """Like Ctrl-C, which a long job takes at any report of its progress."""


class Base:
    def __init__(self, path: PathLike | None = None) -> None:
        if path is None:
            default = platformdirs.user_data_path("lookalike") / "library"
            path = os.environ.get("LOOKALIKE_LIBRARY") or default
        [self.path] = as_paths(path)
        self._catalogue = open_catalogue(self.path)
        self._segments = Segments(self._catalogue)
        self._indexes: Cache = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def read_only(self) -> bool:
        """Whether its disk or its permissions let it be searched, but not changed."""
        return self._catalogue.read_only

    def close(self) -> None:
        self._indexes.clear()
        self._segments.close()
        self._catalogue.close()

    @contextmanager
    def _searcher(self, *, lazily: bool = False) -> Iterator[Searcher]:
        with self._catalogue.reading() as db:
            yield Searcher(db, self.path, self._segments, self._indexes, lazily=lazily)

    def _giving_way(
        self, job: Callable[[ProgressCallback], T], progress: ProgressCallback | None
    ) -> T:
        """The result of a long read. It begins anew when something is erased, as it would keep the
        old rows in the library's files.
        """

        def tell(state: Progress) -> None:
            if self._catalogue.erasure() not in (None, known):
                raise _Outdated
            if progress:
                progress(state)

        while True:
            known = self._catalogue.erasure()
            with suppress(_Outdated):
                return job(tell)
            with suppress(BusyError):  # other long jobs must let go too
                self._catalogue.finish_erasing()

    def _ask(self, question: Callable[[Searcher], T]) -> T:
        """The answer of what reads only a little of the segments, so that only that is tested."""
        met = set()
        while True:
            try:
                with self._searcher(lazily=True) as searcher:
                    return question(searcher)
            except RotError as error:  # which has put that segment out of use
                if error.args in met:
                    raise
                met.add(error.args)


def repeatable(filters: Filters) -> Filters:
    """With lists in place of iterators, for a question that may be asked twice."""
    return cast(Filters, {k: list(v) if isinstance(v, Iterator) else v for k, v in filters.items()})


def listed(given: Sequence[str] | None) -> list[str] | None:
    return None if given is None else [given] if isinstance(given, str) else list(given)


def feature_names(features: Sequence[str] | None) -> list[str] | None:
    if (names := listed(features)) == []:
        raise UsageError("The list of features is empty. Name one, or leave the list out.")
    return names
