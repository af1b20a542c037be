"""The jobs that fill and maintain a library, each with its checks and under the indexer's lock."""

from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from lookalike.errors import UsageError
from lookalike.features import parse
from lookalike.ingest.indexer import Indexer
from lookalike.ingest.maintenance import cleanup, forgetting, merge, relinking, vocabulary
from lookalike.ingest.report import Merged, Report
from lookalike.ingest.workers.cluster import Cluster
from lookalike.ingest.workers.pool import WorkerPool, default_jobs
from lookalike.options import listed, listed_features
from lookalike.progress import Progress, ProgressCallback
from lookalike.store import contents
from lookalike.store.catalogue import Catalogue
from lookalike.store.lock import indexer_lock
from lookalike.store.recipes import DETAILS
from lookalike.store.segments import Segments


@dataclass(frozen=True)
class Operations:
    """`Library` documents each of these."""

    catalogue: Catalogue
    segments: Segments

    def index(
        self,
        folders: list[Path],
        features: Sequence[str] | None,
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
        if jobs is not None and jobs < 1:
            raise UsageError(f"The number of jobs must be 1 or more, not {jobs}.")
        if detail not in (None, *DETAILS):
            raise UsageError(f"The detail can be {' or '.join(DETAILS)}, but not {detail!r}.")
        choices: dict[str, object] = {"detail": detail} if detail else {}
        if (globs := listed(exclude)) is not None:
            choices["exclude"] = tuple(filter(None, globs))
        if choices and not folders:
            raise UsageError(f"The choice of {min(choices)} is remembered for a folder: name one.")
        if scheduler is not None and (jobs or executor):
            raise UsageError("A scheduler's workers do the jobs: give it no number or executor.")
        with indexer_lock(self.catalogue), ExitStack() as stack:
            if scheduler is not None:
                report = progress or _ignore
                executor = stack.enter_context(Cluster(scheduler, lambda m: report(Progress(m))))
            indexer = Indexer(self.catalogue, self.segments, progress, jobs, executor)
            return indexer.run(folders, listed_features(features), choices, retry, quick)

    def merge(self, others: list[Path], progress: ProgressCallback | None) -> Merged:
        if not others:
            raise UsageError("Name a library to merge into this one.")
        with indexer_lock(self.catalogue):
            return merge.merge(self.catalogue, self.segments, others, progress or _ignore)

    def train_vocabulary(
        self,
        training: vocabulary.Training | None,
        jobs: int | None,
        progress: ProgressCallback | None,
    ) -> int:
        training = training or vocabulary.Training()
        with indexer_lock(self.catalogue), WorkerPool(jobs or default_jobs()) as pool:
            return vocabulary.train(self.catalogue, training, pool, progress or _ignore)

    def reset_vocabulary(self) -> None:
        with indexer_lock(self.catalogue):
            vocabulary.adopt(self.catalogue, None)

    def check(self) -> cleanup.Checked:
        with indexer_lock(self.catalogue):
            checked = cleanup.check(self.catalogue, self.segments)
            return checked if checked.problems else replace(checked, problems=self._altered())

    def _altered(self) -> list[str]:
        """A problem for each feature whose values differ from their copy in the segments."""
        with self.catalogue.reading() as db:
            specs = contents.specs(db)
        return [
            f"a value of the feature {spec} is not what was stored"
            for recipe, spec in specs.items()
            if self.segments.contradict(recipe, parse(spec).layout)
        ]

    def relink(self, old: Path, new: Path) -> int:
        with indexer_lock(self.catalogue), self.catalogue.writing() as db:
            return relinking.relink(db, old, new)

    def forget(self, folder: Path, only_offline: bool) -> int:
        with indexer_lock(self.catalogue):
            try:
                return forgetting.forget(self.catalogue, self.segments, folder, only_offline)
            except UsageError:  # "nothing there" must not be said while its bytes are
                self.catalogue.finish_erasing()
                raise


def _ignore(_: Progress) -> None:
    pass
