"""One run of indexing, from folders to sealed segments."""

from __future__ import annotations

import os
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from lookalike import features as registry
from lookalike.errors import UsageError
from lookalike.features.base import Feature
from lookalike.ingest import disks, upkeep
from lookalike.ingest.pipeline import Pipeline
from lookalike.ingest.plan import Entry, plan
from lookalike.ingest.pool import WorkerPool, default_jobs
from lookalike.ingest.record import Change
from lookalike.ingest.report import Progress, Report
from lookalike.ingest.scan import MEDIA, scan
from lookalike.ingest.status import skipped_in
from lookalike.media.picture import Picture
from lookalike.store import contents, files, folders
from lookalike.store.catalogue import Catalogue, Db, remember, setting
from lookalike.store.folders import Choices, Scope
from lookalike.store.segments import SEAL_BYTES, Segments

SYNC_SECONDS = 5


@dataclass(frozen=True)
class Indexer:
    """The caller holds the indexer's lock."""

    catalogue: Catalogue
    segments: Segments
    progress: Callable[[Progress], None] | None
    jobs: int | None
    executor: Executor | None

    def run(
        self,
        given: Sequence[Path],
        specs: Sequence[str] | None,
        exclude: Sequence[str] | None,
        retry: bool,
    ) -> Report:
        with self.catalogue.reading() as db:
            for folder in given:
                _check_folder(db, folder)
            chosen = specs or setting(db, "features") or registry.DEFAULTS
            # A version that reads more formats gives the skipped files another chance.
            formats = sorted(suffix.decode() for suffix in MEDIA)
            retry |= setting(db, "formats") != formats
        features = self._prepare(chosen)
        with self.catalogue.writing() as db:
            if specs:
                remember(db, "features", list(specs))
            for folder in given:
                _choose(db, folder, exclude)
                disks.claim(db, folder)

        entries, unchanged, scanned = self._survey(given, features, retry)
        pipeline = Pipeline(self.catalogue, entries, lambda _: features, retry)
        if entries:
            self._extract(pipeline, features, len(entries))

        with self.catalogue.writing() as db:
            removed = upkeep.drop_gone(db, scanned)
            if not given or setting(db, "formats") is None:
                remember(db, "formats", formats)
            scopes = folders.scopes(db, given)
            skipped = skipped_in(db, scopes)
            mounted = {scope.root.id for scope in scanned}
            offline = [scope.path for scope in scopes if scope.root.id not in mounted]
        upkeep.refresh_segments(self.catalogue, self.segments)
        self.catalogue.sync()
        counts = Counter(
            max(change, Change.UNCHANGED) if identity in unchanged else change
            for identity, change in pipeline.changes.items()
        )
        return Report(
            added=counts[Change.ADDED],
            changed=counts[Change.CHANGED],
            moved=counts[Change.MOVED],
            removed=removed,
            unchanged=counts[Change.UNCHANGED]
            + len(unchanged)
            - len(unchanged & {*pipeline.changes}),
            extracted=pipeline.extracted,
            skipped=skipped,
            offline=offline,
        )

    def _tell(self, message: str, done: int = 0, total: int = 0) -> None:
        if self.progress:
            self.progress(Progress(message, done, total))

    def _prepare(self, specs: Iterable[str]) -> dict[int, Feature]:
        parsed = {spec: registry.parse(spec) for spec in specs}
        for feature in parsed.values():
            feature.prepare(self._tell if self.progress else None)
        with self.catalogue.writing() as db:
            return {contents.add_recipe(db, f.recipe, spec): f for spec, f in parsed.items()}

    def _survey(
        self, given: Sequence[Path], recipes: Iterable[int], retry: bool
    ) -> tuple[list[Entry], set[tuple[int, int]], list[Scope]]:
        """Scan each mounted part of the folders once, and mark the rest offline."""
        self._tell("Looking for files")
        entries: list[Entry] = []
        unchanged: set[tuple[int, int]] = set()
        scanned: list[Scope] = []
        with self.catalogue.reading() as db:
            choices = folders.choices(db)
            # Unless asked to, we don't index a stranger's disk at a known mount point.
            known = [s.path for s in folders.scopes(db, given) if disks.is_mounted(db, s.root)]
        queue = deque(sorted({*given, *known}))
        while queue:
            folder = queue.popleft()
            with self.catalogue.writing() as db:
                scope = disks.claim(db, folder)
            if not scope or any(done.contains(scope) for done in scanned):
                continue
            listing = scan(scope, choices, self.catalogue.folder)
            with self.catalogue.writing() as db:
                if not disks.is_mounted(db, scope.root):  # unplugged during the scan
                    continue
                planned = plan(db, scope, listing, recipes, retry)
            entries += planned.entries
            unchanged.update(planned.unchanged)
            scanned.append(scope)
            queue.extend(map(scope.root.join, listing.mounts))
        with self.catalogue.writing() as db:
            for scope in folders.scopes(db, given):
                if not any(done.root.id == scope.root.id for done in scanned):
                    files.set_offline(db, scope)
        return entries, unchanged, scanned

    def _extract(self, pipeline: Pipeline, features: dict[int, Feature], total: int) -> None:
        jobs = self.jobs or default_jobs()
        warm_up = partial(_warm_up, list(features.values()))
        synced = time.monotonic()
        with nullcontext(self.executor) if self.executor else WorkerPool(jobs, warm_up) as executor:
            for _ in pipeline.run(executor, in_flight=3 * jobs):
                self._tell("Indexing", pipeline.done, total)
                if time.monotonic() - synced > SYNC_SECONDS:
                    for recipe, feature in features.items():
                        self.segments.seal(recipe, feature.layout, SEAL_BYTES)
                    self.catalogue.sync()
                    synced = time.monotonic()


def _warm_up(features: Iterable[Feature]) -> None:
    """Load the models before any file, so that none is blamed if that fails."""
    from PIL import Image

    blank = Image.new("RGB", (32, 32))
    for feature in features:
        feature.extract([Picture(blank, blank.size)], threads=1)


def _check_folder(db: Db, folder: Path) -> None:
    if os.path.isdir(folder):
        if not os.access(folder, os.R_OK | os.X_OK) and not folders.scopes_in(db, folder):
            raise UsageError(f"The folder {folder} can't be read: permission denied.")
    elif os.path.exists(folder):
        raise UsageError(f"{folder} is a file. Give the folder that it is in.")
    elif not any(folders.holds(db, scope, "file") for scope in folders.scopes_in(db, folder)):
        raise UsageError(f"There is no folder {folder}.")


def _choose(db: Db, folder: Path, exclude: Sequence[str] | None) -> None:
    chosen = replace(folders.choices(db).get(folder, Choices()), forgotten=False, asked=True)
    if exclude is not None:
        chosen = replace(chosen, exclude=tuple(filter(None, exclude)))
    folders.choose(db, folder, chosen)
