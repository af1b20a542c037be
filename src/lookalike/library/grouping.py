"""Duplicates and clusters."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from lookalike.errors import UsageError
from lookalike.features import describe
from lookalike.grouping.groups import COMPARED, Group, Groups, Pairing
from lookalike.library.base import Paths, Tell
from lookalike.library.indexing import Indexing
from lookalike.paths import PathLike, as_paths
from lookalike.retrieval.asking.examples import file_id
from lookalike.retrieval.filtering.filters import Condition, Filters, condition_of
from lookalike.store import apart

if TYPE_CHECKING:
    from lookalike.grouping.service import Grouper


class Grouping(Indexing):
    def duplicates(
        self, *, similar: bool = False, progress: Tell | None = None, **filters: Unpack[Filters]
    ) -> Groups:
        """Identical files and edited copies, each group with the one to keep first.

        `similar` adds groups of bursts and retakes.
        """
        with self._grouper(progress, filters) as grouper:
            return grouper.duplicates(similar)

    def extras(
        self,
        *,
        copies: bool = False,
        keep: Paths | None = None,
        progress: Tell | None = None,
        **filters: Unpack[Filters],
    ) -> list[Path]:
        """Files that could go with nothing lost: identical ones and, with `copies`, lesser copies.

        Their sidecars are listed too, and none is under the folders to `keep`.
        Lookalike itself never deletes or moves a file.
        """
        protected = as_paths(keep)
        for folder in protected:
            if not folder.is_dir():  # a slip here would protect nothing
                raise UsageError(f"There is no folder {folder} to keep.")
        with self._grouper(progress, filters) as grouper:
            return grouper.extras(copies, protected)

    def spare_now(self, group: Group) -> list[Path]:
        """Those of a group's `spare_paths` that could still go. The files are hashed again."""
        with self._grouper(None, {}) as grouper:
            return grouper.spare_now(group)

    def against(
        self,
        folder: PathLike,
        /,
        *,
        similar: bool = False,
        progress: Tell | None = None,
        **filters: Unpack[Filters],
    ) -> list[Pairing]:
        """How each file in a folder relates to the library. The folder is not added to it."""
        from lookalike.grouping.against import unexamined
        from lookalike.grouping.corpus import Shelf

        [path] = as_paths([folder])
        with self._sources() as sources:
            specs = [describe(f) for f in sources.choose(None) if f.name in COMPARED]
        with tempfile.TemporaryDirectory() as scratch, type(self)(scratch) as card:
            skipped = card.index([path], specs or ["fingerprint"], progress=progress).skipped
            with self._grouper(progress, filters, path) as grouper, card._sources() as theirs:
                pairings = grouper.against(Shelf(theirs, Condition()), similar)
        pairings += [Pairing(s.path, "skipped", None, (s.reason,)) for s in skipped]
        return [*pairings, *unexamined(path, {pairing.path for pairing in pairings})]

    def not_duplicates(self, files: Paths, *, undo: bool = False) -> None:
        """Remember that no two of these files are duplicates, or with `undo` forget that."""
        paths = as_paths(files, resolve=False)
        if len(set(paths)) < 2:
            raise UsageError("Name two files or more that are not duplicates of each other.")
        with self._catalogue.writing() as db:
            apart.keep_apart(db, [file_id(db, path) for path in paths], not undo)

    def clusters(self, *, progress: Tell | None = None, **filters: Unpack[Filters]) -> Groups:
        """Groups of pictures of one object or place, each with its most typical first."""
        with self._grouper(progress, filters) as grouper:
            return grouper.clusters()

    @contextmanager
    def _grouper(
        self, progress: Tell | None, filters: Filters, outside: Path | None = None
    ) -> Iterator[Grouper]:
        from lookalike.grouping.corpus import Shelf  # loads OpenCV and Numba
        from lookalike.grouping.service import Grouper

        with self._sources() as sources:
            passing = condition_of(sources, filters)
            if outside:
                passing = passing.outside(sources.db, outside)
            yield Grouper(self._catalogue, Shelf(sources, passing), progress or (lambda _: None))
