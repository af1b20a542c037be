"""The one object behind the Python API and the command line."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

import platformdirs

from lookalike import timecode
from lookalike.errors import UsageError
from lookalike.features import describe
from lookalike.grouping.groups import COMPARED, Groups, Member, Pairing
from lookalike.ingest import status, upkeep, vocabulary
from lookalike.ingest.indexer import Indexer
from lookalike.ingest.pool import WorkerPool, default_jobs
from lookalike.ingest.recipes import DETAILS
from lookalike.ingest.report import Progress, Report
from lookalike.retrieval.examples import Example, file_id, picture_of
from lookalike.retrieval.filters import Condition, Filters, PathLike, as_paths, condition
from lookalike.retrieval.hits import Hit, Hits
from lookalike.retrieval.places import VOTERS, Place, geotagged, vote
from lookalike.retrieval.query import Query
from lookalike.retrieval.search import search
from lookalike.retrieval.sources import Cache, Sources
from lookalike.store import contents, verdicts
from lookalike.store.catalogue import Catalogue
from lookalike.store.lock import indexer_lock
from lookalike.store.segments import Segments

if TYPE_CHECKING:
    from PIL.Image import Image

    from lookalike.grouping.service import Grouper

Tell = Callable[[Progress], None]
Paths = PathLike | Iterable[PathLike]


class Library:
    """A folder that holds what is known of your files. It is created if absent.

    With no path it is `LOOKALIKE_LIBRARY`, else the platform's data folder. One object may serve
    several threads, and any number of processes may search while one indexes.
    """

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
        progress: Tell | None = None,
        executor: Executor | None = None,
    ) -> Report:
        """Bring the library up to date with these folders or, given none, with all that it knows.

        `features` is remembered for the library, and `exclude` and `detail` for the folders.
        `quick` reads only the intra frames of new videos, which a later full run refines.
        `retry` reads skipped files again. An `executor` takes the place of the worker processes.
        If this is interrupted, what was done is kept, and the next call does the rest.
        """
        given = as_paths(folders)
        if jobs is not None and jobs < 1:
            raise UsageError(f"The number of jobs must be 1 or more, not {jobs}.")
        if detail not in (None, *DETAILS):
            raise UsageError(f"The detail can be {' or '.join(DETAILS)}, but not {detail!r}.")
        choices: dict[str, object] = {"detail": detail} if detail else {}
        if (globs := _listed(exclude)) is not None:
            choices["exclude"] = tuple(filter(None, globs))
        if choices and not given:
            raise UsageError(f"The choice of {min(choices)} is remembered for a folder: name one.")
        indexer = Indexer(self._catalogue, self._segments, progress, jobs, executor)
        with indexer_lock(self._catalogue):
            return indexer.run(given, _names(features), choices, retry, quick)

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
        query = Query(text, examples, avoided, words, _names(features), drawn, color)
        with self._sources() as sources:
            return search(sources, query, condition(sources.db, filters), _checked(limit))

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
            passing = condition(sources.db, filters)
            return locate(sources, example, _names(features), passing, _checked(limit))

    def place(
        self, file: PathLike, box: Sequence[float] | None = None, **filters: Unpack[Filters]
    ) -> Place | None:
        """Where `file` was taken, going by its geotagged matches; None if it has none."""
        return vote(self.locate(file, box, VOTERS, **geotagged(filters)))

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

        None is under the folders to `keep`. Lookalike itself never deletes or moves a file.
        """
        protected = as_paths(keep)
        for folder in protected:
            if not folder.is_dir():  # a slip here would protect nothing
                raise UsageError(f"There is no folder {folder} to keep.")
        with self._grouper(progress, filters) as grouper:
            return grouper.extras(copies, protected)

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
            verdicts.keep_apart(db, [file_id(db, path) for path in paths], not undo)

    def clusters(self, *, progress: Tell | None = None, **filters: Unpack[Filters]) -> Groups:
        """Groups of pictures of one object or place, each with its most typical first."""
        with self._grouper(progress, filters) as grouper:
            return grouper.clusters()

    def picture(self, hit: Hit, side: int) -> Image:
        """A hit as displayed, at most `side` pixels long; its thumbnail if the file is away."""
        with self._catalogue.reading() as db:
            return picture_of(db, hit, side)

    def thumbnail(self, hit: Hit | Member) -> bytes | None:
        """A small WebP picture of a hit, also when its file is offline; None if it has gone."""
        with self._catalogue.reading() as db:
            return contents.thumbnail(db, hit.item)

    def folder_state(self, folder: PathLike) -> status.FolderState:
        """Whether indexing it has run to its end. Files may have changed since."""
        with self._catalogue.reading() as db:
            return status.folder_state(db, *as_paths([folder], resolve=False))

    def train_vocabulary(
        self,
        training: vocabulary.Training | None = None,
        *,
        jobs: int | None = None,
        progress: Tell | None = None,
    ) -> int:
        """Fit visual words to this library, and count them.

        The next `index` reads every file again, and until then `locate` covers none of them.
        """
        tell = progress or (lambda _: None)
        with indexer_lock(self._catalogue), WorkerPool(jobs or default_jobs(), int) as pool:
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
            return upkeep.check(self._catalogue, self._segments)

    def relink(self, old: PathLike, new: PathLike) -> int:
        """Note that a folder is now elsewhere, and count its files found there. None is decoded."""
        with indexer_lock(self._catalogue), self._catalogue.writing() as db:
            return upkeep.relink(db, *as_paths([old, new]))

    def forget(self, folder: PathLike, *, only_offline: bool = False) -> int:
        """Erase what the library knows of a folder, and count its files. They are not touched."""
        [path] = as_paths([folder], resolve=False)
        with indexer_lock(self._catalogue):
            return upkeep.forget(self._catalogue, self._segments, path, only_offline)

    @contextmanager
    def _sources(self) -> Iterator[Sources]:
        with self._catalogue.reading() as db:
            yield Sources(db, self.path, self._segments, self._indexes)

    @contextmanager
    def _grouper(
        self, progress: Tell | None, filters: Filters, outside: Path | None = None
    ) -> Iterator[Grouper]:
        from lookalike.grouping.corpus import Shelf  # loads OpenCV and Numba
        from lookalike.grouping.service import Grouper

        with self._sources() as sources:
            passing = condition(sources.db, filters)
            if outside:
                passing = passing.outside(sources.db, outside)
            yield Grouper(self._catalogue, Shelf(sources, passing), progress or (lambda _: None))


def _example(
    file: PathLike, box: Sequence[float] | None, at: float | str | None, page: int | None
) -> Example:
    return Example(as_paths([file])[0], box, page, None if at is None else timecode.parse(at))


def _listed(given: Sequence[str] | None) -> list[str] | None:
    return None if given is None else [given] if isinstance(given, str) else list(given)


def _names(features: Sequence[str] | None) -> list[str] | None:
    if (names := _listed(features)) == []:
        raise UsageError("The list of features is empty. Name one, or leave the list out.")
    return names


def _checked(limit: int) -> int:
    if limit < 1:
        raise UsageError(f"The limit must be 1 or more, not {limit}.")
    return limit
