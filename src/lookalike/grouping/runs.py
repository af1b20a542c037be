"""Running the grouper on a library, among the files that pass some filters."""

from __future__ import annotations

import functools
import tempfile
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from lookalike.browse import timeline
from lookalike.errors import UsageError
from lookalike.features import describe
from lookalike.grouping.groups import COMPARED, Pairing
from lookalike.grouping.spares import Spare, Spares, Trashed
from lookalike.ingest import disks
from lookalike.ingest.indexer import index
from lookalike.progress import ProgressCallback
from lookalike.search.examples import file_id
from lookalike.search.filters.declarations import Filters, condition_of, repeatable
from lookalike.search.hits import Hit
from lookalike.search.snapshots import Snapshots
from lookalike.store import apart, contents, files, folders
from lookalike.store.catalogue import Catalogue
from lookalike.store.conditions import Condition

if TYPE_CHECKING:
    from lookalike.grouping.grouper import Grouper

T = TypeVar("T")


def run(
    snapshots: Snapshots,
    ask: Callable[[Grouper], T],
    progress: ProgressCallback | None,
    filters: Filters,
    outside: Path | None = None,
) -> T:
    """What `ask` gives for the files that pass the filters and are `outside` a folder."""
    from lookalike.grouping.corpus import Subset  # loads OpenCV and Numba
    from lookalike.grouping.grouper import Grouper

    def job(report: ProgressCallback) -> T:
        with snapshots.searcher() as searcher:
            passing = condition_of(searcher, filters)
            if outside:
                # Another disk that was once in that place still counts.
                scopes = folders.scopes(searcher.db, [outside])
                mounted = [s for s in scopes if disks.is_mounted(searcher.db, s.root)]
                passing = passing.outside(mounted)
            return ask(Grouper(snapshots.catalogue, Subset(searcher, passing), report))

    filters = repeatable(filters)
    return snapshots.run_long(job, progress)


def extras(
    snapshots: Snapshots,
    copies: bool,
    keep: list[Path],
    progress: ProgressCallback | None,
    filters: Filters,
) -> list[Path]:
    return [spare.path for spare in spares(snapshots, copies, keep, progress, filters)]


def spares(
    snapshots: Snapshots,
    copies: bool,
    keep: list[Path],
    progress: ProgressCallback | None,
    filters: Filters,
) -> Spares:
    """The files that could go, none of which is under the folders to `keep`."""
    for folder in keep:
        if not folder.is_dir():  # a slip here would protect nothing
            raise UsageError(f"There is no folder {folder} to keep.")
    return run(snapshots, lambda grouper: grouper.spares(copies, keep), progress, filters)


def trash(
    catalogue: Catalogue, confirmed: Iterable[Spare], progress: ProgressCallback | None
) -> Trashed:
    from lookalike.grouping import trashing  # loads OpenCV and Numba

    return trashing.trash(catalogue, _as_spares(confirmed), progress)


def still_spare(catalogue: Catalogue, listed: Iterable[Spare]) -> Spares:
    from lookalike.grouping import trashing  # loads OpenCV and Numba

    return trashing.still_spare(catalogue, _as_spares(listed))


def _as_spares(listed: Iterable[Spare]) -> Spares:
    given = list(listed)
    if not all(isinstance(each, Spare) for each in given):
        raise UsageError("Only what `spares` has listed can be moved to the trash.")
    return Spares(given)


def against(
    snapshots: Snapshots,
    folder: Path,
    similar: bool,
    progress: ProgressCallback | None,
    filters: Filters,
) -> list[Pairing]:
    """How each file of a folder relates to the library, by way of a temporary library of it."""
    from lookalike.grouping.against import one_for_each_file, unexamined
    from lookalike.grouping.corpus import Subset

    if folder.is_file():
        raise UsageError(f"{folder} is a file. Give the folder that it is in.")
    with snapshots.searcher() as searcher:
        specs = [describe(f) for f in searcher.choose(None) if f.name in COMPARED]
    specs = specs or ["fingerprint"]
    with tempfile.TemporaryDirectory() as home, closing(Snapshots(Path(home).resolve())) as theirs:
        report = index(theirs.catalogue, theirs.segments, [folder], specs, progress=progress)
        with theirs.searcher() as searcher:
            subset = Subset(searcher, Condition())
            pairings = run(
                snapshots,
                lambda grouper: grouper.against(subset, similar),
                progress,
                filters,
                folder,
            )
    pairings += [Pairing(each.path, "skipped", None, (each.reason,)) for each in report.skipped]
    pairings += unexamined(folder, {pairing.path for pairing in pairings})
    return one_for_each_file(pairings)


def not_duplicates(catalogue: Catalogue, paths: list[Path], undo: bool) -> None:
    if len(set(paths)) < 2:
        raise UsageError("Name two files or more that are not duplicates of each other.")
    with catalogue.writing() as db:
        apart.keep_apart(db, [file_id(db, path) for path in paths], not undo)


def kept_apart(catalogue: Catalogue) -> list[tuple[Hit, Hit]]:
    with catalogue.reading() as db:

        @functools.cache
        def hit(file: int) -> Hit | None:
            items = contents.items_of(db, files.content_of(db, file))
            return timeline.hit(db, file, items[0]) if items else None

        pairs = ((hit(first), hit(second)) for first, second in apart.kept_apart(db))
        return sorted(((a, b) for a, b in pairs if a and b), key=lambda p: (p[0].path, p[1].path))
