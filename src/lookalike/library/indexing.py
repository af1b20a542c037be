"""Filling a library, and looking after it."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import replace

from lookalike.errors import UsageError
from lookalike.features import parse
from lookalike.ingest.indexer import Indexer
from lookalike.ingest.maintenance import merge, status, upkeep, vocabulary
from lookalike.ingest.report import Merged, Report
from lookalike.ingest.workers.cluster import Cluster
from lookalike.ingest.workers.pool import WorkerPool, default_jobs
from lookalike.library.base import Base, Paths, feature_names, listed
from lookalike.paths import PathLike, as_paths
from lookalike.progress import Progress, ProgressCallback
from lookalike.store import contents
from lookalike.store.lock import indexer_lock
from lookalike.store.recipes import DETAILS


class Indexing(Base):
    def index(
        self,
        folders: Paths | None = None,
        features: Sequence[str] | None = None,
        *,
        exclude: Sequence[str] | None = None,
        detail: str | None = None,
        quick: bool = False,
        retry: bool = False,
        jobs: int | None = None,
        progress: ProgressCallback | None = None,
        scheduler: str | None = None,
        executor: Executor | None = None,
    ) -> Report:
        """Bring the library up to date with these folders or, given none, with all that it knows.

        `features` is remembered for the library, and `exclude` and `detail` for the folders.
        `quick` reads only the intra frames of new videos, which a later full run refines.
        `retry` reads skipped and damaged files again. The workers of a Dask `scheduler`, or an
        `executor`, take the place of the worker processes.
        If this is interrupted, what was done is kept, and the next call does the rest.
        """
        given = as_paths(folders)
        if jobs is not None and jobs < 1:
            raise UsageError(f"The number of jobs must be 1 or more, not {jobs}.")
        if detail not in (None, *DETAILS):
            raise UsageError(f"The detail can be {' or '.join(DETAILS)}, but not {detail!r}.")
        choices: dict[str, object] = {"detail": detail} if detail else {}
        if (globs := listed(exclude)) is not None:
            choices["exclude"] = tuple(filter(None, globs))
        if choices and not given:
            raise UsageError(f"The choice of {min(choices)} is remembered for a folder: name one.")
        if scheduler is not None and (jobs or executor):
            raise UsageError("A scheduler's workers do the jobs: give it no number or executor.")
        with indexer_lock(self._catalogue), ExitStack() as stack:
            if scheduler is not None:
                tell = progress or (lambda _: None)
                executor = stack.enter_context(Cluster(scheduler, lambda m: tell(Progress(m))))
            indexer = Indexer(self._catalogue, self._segments, progress, jobs, executor)
            return indexer.run(given, feature_names(features), choices, retry, quick)

    def merge(self, others: Paths, *, progress: ProgressCallback | None = None) -> Merged:
        """Add all that other libraries hold to this one, changing none and decoding nothing.

        If this is interrupted, what was done is kept, and the same call does the rest.
        """
        if not (given := as_paths(others)):
            raise UsageError("Name a library to merge into this one.")
        with indexer_lock(self._catalogue):
            return merge.merge(self._catalogue, self._segments, given, progress or (lambda _: None))

    def folder_state(self, folder: PathLike) -> status.FolderState:
        """Whether indexing it has run to its end. Files may have changed since."""
        with self._catalogue.reading() as db:
            return status.folder_state(db, *as_paths([folder], resolve=False))

    def train_vocabulary(
        self,
        training: vocabulary.Training | None = None,
        *,
        jobs: int | None = None,
        progress: ProgressCallback | None = None,
    ) -> int:
        """Fit visual words to this library, and count them.

        The next `index` reads every file again, and until then `locate` covers none of them.
        """
        tell = progress or (lambda _: None)
        with indexer_lock(self._catalogue), WorkerPool(jobs or default_jobs()) as pool:
            return vocabulary.train(self._catalogue, training or vocabulary.Training(), pool, tell)

    def reset_vocabulary(self) -> None:
        """Go back to the generic visual words. The next `index` reads the files that lack them."""
        with indexer_lock(self._catalogue):
            vocabulary.adopt(self._catalogue, None)

    def status(self) -> status.Status:
        return status.status(self._catalogue)

    def check(self) -> upkeep.Checked:
        """Verify the catalogue and the segments, and rebuild the caches. No media is read."""
        with indexer_lock(self._catalogue):
            checked = upkeep.check(self._catalogue, self._segments)
            return checked if checked.problems else replace(checked, problems=self._altered())

    def _altered(self) -> list[str]:
        """SQLite has no checksums, but the segments hold the features' values a second time."""
        with self._catalogue.reading() as db:
            specs = contents.specs(db)
        return [
            f"a value of the feature {spec} is not what was stored"
            for recipe, spec in specs.items()
            if self._segments.contradict(recipe, parse(spec).layout)
        ]

    def relink(self, old: PathLike, new: PathLike) -> int:
        """Note that a folder is now elsewhere, and count its files found there. None is decoded."""
        with indexer_lock(self._catalogue), self._catalogue.writing() as db:
            return upkeep.relink(db, *as_paths([old, new]))

    def forget(self, folder: PathLike, *, only_offline: bool = False) -> int:
        """Erase what the library knows of a folder, and count its files. They are not touched.

        If a long job is reading the library, this raises `BusyError`. No new search then finds the
        folder, but its bytes stay in the library's files until that job ends.
        """
        [path] = as_paths([folder], resolve=False)
        with indexer_lock(self._catalogue):
            try:
                return upkeep.forget(self._catalogue, self._segments, path, only_offline)
            except UsageError:  # "nothing there" must not be said while its bytes are
                self._catalogue.finish_erasing()
                raise
