"""Moving spare files to the trash, each once it is shown to be spare still.

Each test gives an objection, in words that follow "It stays, as it ...", or None.
"""

import functools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from lookalike import system
from lookalike.grouping import file_records, safe_to_delete
from lookalike.grouping.file_records import FileRecord
from lookalike.grouping.spares import Spare, Spares, Trashed
from lookalike.ingest import names
from lookalike.media.metadata.sidecars import SIDECAR_SUFFIXES
from lookalike.progress import Progress, ProgressCallback
from lookalike.store import files
from lookalike.store.catalogue import Catalogue, Db
from lookalike.store.conditions import Condition
from lookalike.store.files import Stamp

FileSets = dict[Path, frozenset[Path]]

NAMES_PER_CHECK = 500  # listed on average for each check of a folder that looks unchanged


def trash(catalogue: Catalogue, spares: Spares, progress: ProgressCallback | None) -> Trashed:
    run = _Run(catalogue)
    for together in spares.sets():
        if progress:
            done = len(run.result.moved) + len(run.result.stayed)
            progress(Progress("Moving to the trash", done, len(spares)))
        run.move(together)
    return run.result


def still_spare(catalogue: Catalogue, spares: Spares) -> Spares:
    """Those that `trash` would accept now. An indexed file is hashed only if its stamp is new."""
    library = _LibraryCheck(catalogue, functools.cache(file_records.file_sets))
    passed = []
    for together in spares.sets():
        with catalogue.reading() as db:
            known = library.records(db, together)
        holds = functools.partial(_is_known_to_hold, known)
        if not (library.objection(together, known) or _content_objection(together, holds)):
            passed += together
    return Spares(passed)


class _Run:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._folder = functools.cache(_Folder)
        self._library = _LibraryCheck(catalogue, lambda folder: self._folder(folder).file_sets())
        self.result = Trashed()

    def move(self, together: Sequence[Spare]) -> None:
        """Move a file set, or note why it stays."""
        stamps = _stamps(together)
        objection = _content_objection(together, _holds)  # slow, so done with no lock held
        if not objection:
            # While this is held, nobody can tag one of them, or trash its keeper.
            with self._catalogue.writing() as db:
                self._folder(together[0].path.parent).look_beside(together[0].path)
                objection = self._library.objection(together, self._library.records(db, together))
                if not objection and _stamps(together) != stamps:
                    objection = "has changed, or its keeper has"
                objection = objection or self._move(db, together)
        if objection:
            self.result.stayed |= {spare.path: objection for spare in together}

    def _move(self, db: Db, together: Sequence[Spare]) -> str | None:
        try:
            moves = [system.trash_mover(spare.path) for spare in together]
        except OSError as error:
            return f"has no trash that it can be moved to ({_cause(error)})"
        rows = {spare: names.file_at(db, spare.path) for spare in together}
        moved: dict[Spare, int] = {}  # each with its inode
        try:
            # Sidecars are last, so that no file is left without its own if it can't be put back.
            for spare, move in zip(together, moves, strict=True):
                inode = spare.path.lstat().st_ino
                with self._folder(spare.path.parent).own_change():
                    move()
                moved[spare] = inode
        except OSError as error:
            _put_back(moved)
            why = f"could not be moved ({_cause(error)})"
            self.result.stayed |= {spare.path: why for spare in together if spare not in moved}
        except BaseException:  # such as Ctrl-C
            _put_back(moved)
            raise
        for spare in moved:
            self.result.moved.append(spare.path)
            self.result.bytes += spare.bytes
            if row := rows[spare]:
                files.set_gone(db, row)
        return None


class _Folder:
    """A folder's file sets, kept up to date without listing a large one for each of its files.

    It is listed whenever its stamp shows that another program changed it. A stamp can miss a change
    that comes with one of ours, so it is also listed when a sidecar turns up under a usual name,
    and as often as NAMES_PER_CHECK allows.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._names: set[str] = set()
        self._sets: FileSets = {}
        self._stamp: Stamp | None = None
        self._checks = 0  # since it was listed

    def file_sets(self) -> FileSets:
        self._checks += 1
        stamp = self._stamp_now()
        if stamp != self._stamp or self._checks * NAMES_PER_CHECK >= len(self._names):
            try:
                present = set(os.listdir(self._path))
            except OSError:
                return {}
            if not present <= self._names:  # working them out is slow, so it waits for a new name
                self._names, self._sets = present, file_records.file_sets(self._path)
            self._stamp, self._checks = stamp, 0
        return self._sets

    def look_beside(self, file: Path) -> None:
        """Have the folder listed again if a file has a new sidecar."""
        usual = {name + suffix for name in (file.name, file.stem) for suffix in SIDECAR_SUFFIXES}
        if any(os.path.lexists(self._path / name) for name in usual - self._names):
            self._stamp = None

    @contextmanager
    def own_change(self) -> Iterator[None]:
        """Around a move out of the folder, which is no reason to list it again."""
        was_unchanged = self._stamp_now() == self._stamp
        yield
        self._stamp = self._stamp_now() if was_unchanged else None

    def _stamp_now(self) -> Stamp | None:
        try:
            return Stamp.of(self._path.stat())
        except OSError:
            return None


class _LibraryCheck:
    """What the rule says now of all but the files' bytes."""

    def __init__(self, catalogue: Catalogue, sets_in: Callable[[Path], FileSets]) -> None:
        self._sets_in = sets_in
        with catalogue.reading() as db:
            self._model_parts = file_records.model_parts(db)

    def records(self, db: Db, together: Sequence[Spare]) -> dict[Path, FileRecord]:
        """Of the indexed files of a set, and their keepers."""
        paths = [path for spare in together if spare.file for path in (spare.path, spare.keeper)]
        rows = [row for path in paths if (row := names.file_at(db, path))]
        contents = {files.content_of(db, row) for row in rows}
        found = file_records.passing(db, Condition().of_files(rows), contents, self._sets_in)
        return {file.path: file for file in found}

    def objection(self, together: Sequence[Spare], known: Mapping[Path, FileRecord]) -> str | None:
        file_set, confirmed = together[0].file_set, {spare.path for spare in together}
        first = together[0].path
        if self._sets_in(first.parent).get(first, {first}) != file_set:
            return "belongs with other files than it did"
        indexed = [spare for spare in together if spare.file]
        if not all(spare.path in known and spare.keeper in known for spare in indexed):
            return "has left the library, or its keeper has"
        if not indexed:
            return "belongs with a file that is not on the list"
        going = {spare.path: known[spare.path] for spare in indexed}
        if left := sorted({*safe_to_delete.sidecars_in(file_set)} - confirmed):
            return f"belongs with {left[0].name}, which is not on the list"
        for spare in indexed:
            file, keeper = known[spare.path], known[spare.keeper]
            tie = safe_to_delete.set_tie(file, going, (), self._model_parts)
            if objection := tie or safe_to_delete.annotation_objection(file, keeper):
                return objection
        return None


def _put_back(moved: dict[Spare, int]) -> None:
    """Return these from the trash. Those that can't be returned remain in `moved`."""
    for spare, inode in list(moved.items()):
        with suppress(OSError):
            system.put_back(spare.path, inode)
            del moved[spare]


def _content_objection(together: Sequence[Spare], holds: Callable[[Path, str], bool]) -> str | None:
    """None if the files and their keepers hold the very bytes that were compared."""
    for spare in together:
        whose = "" if len(together) == 1 else f" ({spare.path.name})"
        if not holds(spare.path, spare.digest):
            return f"is offline or has changed{whose}"
        if not holds(spare.keeper, spare.keeper_digest):
            return f"has a keeper that is offline or has changed{whose}"
        if safe_to_delete.is_same_file(spare.path, spare.keeper):
            return f"is the keeper under another name{whose}"
        if system.is_in_trash(spare.keeper):
            return f"has a keeper that is in the trash{whose}"
    return None


def _holds(path: Path, digest: str) -> bool:
    now = file_records.digest_now(path)
    return now is not None and now.hex() == digest


def _is_known_to_hold(known: Mapping[Path, FileRecord], path: Path, digest: str) -> bool:
    with suppress(OSError):
        if path in known and Stamp.of(path.stat()).version == known[path].stamp.version:
            return known[path].digest.hex() == digest
    return _holds(path, digest)


def _stamps(together: Sequence[Spare]) -> list[Stamp] | None:
    try:
        return [Stamp.of(path.stat()) for spare in together for path in (spare.path, spare.keeper)]
    except OSError:
        return None


def _cause(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
