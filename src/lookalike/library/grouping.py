"""Duplicates and clusters."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from lookalike.errors import UsageError
from lookalike.features import describe
from lookalike.grouping.groups import COMPARED, Group, Groups, Pairing
from lookalike.ingest import disks
from lookalike.library.base import Paths, T, repeatable
from lookalike.library.indexing import Indexing
from lookalike.paths import PathLike, as_paths
from lookalike.progress import ProgressCallback
from lookalike.search.examples import file_id
from lookalike.search.filters.declarations import Filters, condition_of
from lookalike.store import apart, folders
from lookalike.store.conditions import Condition

if TYPE_CHECKING:
    from lookalike.grouping.service import Grouper


class Grouping(Indexing):
    def duplicates(
        self,
        *,
        similar: bool = False,
        progress: ProgressCallback | None = None,
        **filters: Unpack[Filters],
    ) -> Groups:
        """Identical files and edited copies, each group with the one to keep first.

        `similar` adds groups of bursts and retakes.
        """
        return self._group(lambda grouper: grouper.duplicates(similar), progress, filters)

    def extras(
        self,
        *,
        copies: bool = False,
        keep: Paths | None = None,
        progress: ProgressCallback | None = None,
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
        return self._group(lambda grouper: grouper.extras(copies, protected), progress, filters)

    def spare_now(self, group: Group) -> list[Path]:
        """Those of a group's `spare_paths` that could still go. The files are hashed again."""
        return self._group(lambda grouper: grouper.spare_now(group), None, {})

    def against(
        self,
        folder: PathLike,
        /,
        *,
        similar: bool = False,
        progress: ProgressCallback | None = None,
        **filters: Unpack[Filters],
    ) -> list[Pairing]:
        """How each file in a folder relates to the library. The folder is not added to it."""
        from lookalike.grouping.against import unexamined
        from lookalike.grouping.corpus import Subset

        [path] = as_paths([folder])
        with self._searcher() as searcher:
            specs = [describe(f) for f in searcher.choose(None) if f.name in COMPARED]
        with tempfile.TemporaryDirectory() as scratch, type(self)(scratch) as card:
            skipped = card.index([path], specs or ["fingerprint"], progress=progress).skipped
            with card._searcher() as theirs:
                subset = Subset(theirs, Condition())
                pairings = self._group(
                    lambda g: g.against(subset, similar), progress, filters, path
                )
        pairings += [Pairing(s.path, "skipped", None, (s.reason,)) for s in skipped]
        return [*pairings, *unexamined(path, {pairing.path for pairing in pairings})]

    def not_duplicates(self, files: Paths, *, undo: bool = False) -> None:
        """Remember that no two of these files are duplicates, or with `undo` forget that."""
        paths = as_paths(files, resolve=False)
        if len(set(paths)) < 2:
            raise UsageError("Name two files or more that are not duplicates of each other.")
        with self._catalogue.writing() as db:
            apart.keep_apart(db, [file_id(db, path) for path in paths], not undo)

    def clusters(
        self, *, progress: ProgressCallback | None = None, **filters: Unpack[Filters]
    ) -> Groups:
        """Groups of pictures of one object or place, each with its most typical first."""
        return self._group(lambda grouper: grouper.clusters(), progress, filters)

    def _group(
        self,
        ask: Callable[[Grouper], T],
        progress: ProgressCallback | None,
        filters: Filters,
        outside: Path | None = None,
    ) -> T:
        from lookalike.grouping.corpus import Subset  # loads OpenCV and Numba
        from lookalike.grouping.service import Grouper

        def job(tell: ProgressCallback) -> T:
            with self._searcher() as searcher:
                passing = condition_of(searcher, filters)
                if outside:
                    # Another disk that was once in that place still counts.
                    scopes = folders.scopes(searcher.db, [outside])
                    mounted = [s for s in scopes if disks.is_mounted(searcher.db, s.root)]
                    passing = passing.outside(mounted)
                return ask(Grouper(self._catalogue, Subset(searcher, passing), tell))

        filters = repeatable(filters)
        return self._giving_way(job, progress)
