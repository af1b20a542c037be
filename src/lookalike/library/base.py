"""Opening a library, and what all of its jobs share."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Self

import platformdirs

from lookalike.errors import UsageError
from lookalike.ingest.report import Progress
from lookalike.paths import PathLike, as_paths
from lookalike.retrieval.sources import Cache, Sources
from lookalike.store.catalogue import Catalogue
from lookalike.store.segments import Segments

Tell = Callable[[Progress], None]
Paths = PathLike | Iterable[PathLike]


class Base:
    def __init__(self, path: PathLike | None = None) -> None:
        if path is None:
            default = platformdirs.user_data_path("lookalike") / "library"
            path = os.environ.get("LOOKALIKE_LIBRARY") or default
        [self.path] = as_paths(path)
        self._catalogue = Catalogue(self.path)
        self._segments = Segments(self._catalogue)
        self._indexes: Cache = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._indexes.clear()
        self._segments.close()
        self._catalogue.close()

    @contextmanager
    def _sources(self) -> Iterator[Sources]:
        with self._catalogue.reading() as db:
            yield Sources(db, self.path, self._segments, self._indexes)


def listed(given: Sequence[str] | None) -> list[str] | None:
    return None if given is None else [given] if isinstance(given, str) else list(given)


def feature_names(features: Sequence[str] | None) -> list[str] | None:
    if (names := listed(features)) == []:
        raise UsageError("The list of features is empty. Name one, or leave the list out.")
    return names
