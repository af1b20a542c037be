"""Putting hits' files in a folder, each with the files that belong with it."""

import filecmp
import functools
import os
import shutil
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from lookalike.browse.originals import Original
from lookalike.errors import UnreadableError, reason
from lookalike.media.metadata import sidecars
from lookalike.search.hits import Hit
from lookalike.writing import new_file, unwritable

LONGEST_NAME = 255  # bytes, on most disks

Names = dict[Path, Path]  # for each file of a set, where it goes inside the folder


@dataclass(frozen=True)
class Copied:
    files: dict[Path, Path] = field(default_factory=dict)  # each file, and its copy or link
    skipped: dict[Path, str] = field(default_factory=dict)  # each that can't be read, and why


def copy_files(hits: Iterable[Hit], folder: Path, link: bool) -> Copied:
    paths, copied = dict.fromkeys(hit.path for hit in hits), Copied()
    destination, relatives_in = _Destination(folder, link), functools.cache(_relatives)
    for path in paths:
        if path in copied.files:
            continue
        try:
            Original.at(path).open().close()
            members = _file_set(path, relatives_in(path.parent))
            names = destination.claim(members, _model_parts(members))
        except (OSError, UnreadableError) as error:
            copied.skipped[path] = _why(path, error)
            continue
        for source, name in names.items():
            try:
                copied.files[source] = destination.put(source, name)
            except (OSError, UnreadableError) as error:
                copied.skipped[source] = _why(source, error)
    return copied


def _why(path: Path, error: Exception) -> str:
    return f"{path} {reason(error)}." if isinstance(error, OSError) else str(error)


def _relatives(folder: Path) -> dict[str, set[str]]:
    """For each name in a folder, those of its companions, sidecars or owners."""
    with os.scandir(folder) as entries:
        names = [entry.name for entry in entries if os.path.isfile(entry)]
    related = defaultdict(set)
    for first, second in sidecars.related_names(names):
        related[first].add(second)
        related[second].add(first)
    return related


def _file_set(path: Path, relatives: Mapping[str, set[str]]) -> list[Path]:
    """A file, and then all that belong with it, also by way of one another."""
    names = [path.name]
    for name in names:
        names.extend(sorted(relatives.get(name, set()).difference(names)))
    return [path.with_name(name) for name in names]


def _model_parts(members: list[Path]) -> list[Path]:
    """The materials, textures and buffers that 3D models name, in their own folder or below."""
    from lookalike.media.mesh.dependencies import dependencies

    home = members[0].parent
    named = (Path(os.path.normpath(part)) for path in members for part in dependencies(path))
    present = (part for part in named if part.is_relative_to(home) and os.path.isfile(part))
    return [part for part in present if part.resolve().is_relative_to(home.resolve())]


class _Destination:
    """A folder in which no set of files replaces another, or comes to look like a part of it."""

    def __init__(self, folder: Path, link: bool) -> None:
        self._folder, self._link = folder, link
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._earlier = {_stem(name) for name in os.listdir(folder)}
        except OSError as error:
            raise unwritable(folder, error) from error
        self._taken: set[str] = set()
        self._origins: dict[str, Path] = {}  # the folder that each new stem came from

    def claim(self, members: list[Path], parts: list[Path]) -> Names:
        """The first free names for a set."""
        home = members[0].parent
        names = next(each for each in _namings(members, parts) if self._is_free(each, home))
        for name in names.values():
            self._taken.add(_folded(name.parts[0]))
            self._origins[_stem(name.parts[0])] = home
        return names

    def _is_free(self, names: Names, home: Path) -> bool:
        tops = {name.parts[0] for name in names.values()}
        if any(
            _folded(t) in self._taken or self._origins.get(_stem(t), home) != home for t in tops
        ):
            return False
        if self._earlier.isdisjoint(map(_stem, tops)):
            return True
        return all(self._holds(source, self._folder / name) for source, name in names.items())

    def _holds(self, source: Path, target: Path) -> bool:
        """Whether a file is there already, as after the same command."""
        try:
            if target.is_symlink() != self._link:
                return False
            return source.samefile(target) if self._link else filecmp.cmp(source, target, False)
        except OSError:
            return False

    def put(self, source: Path, name: Path) -> Path:
        if self._holds(source, target := self._folder / name):
            return target
        with Original.at(source).open() as original:
            stat = os.fstat(original.fileno())
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                if self._link:
                    target.symlink_to(source)
                    return target
                with new_file(target) as copy:
                    shutil.copyfileobj(original, copy)
                os.utime(target, ns=(stat.st_atime_ns, stat.st_mtime_ns))
            except OSError as error:
                raise unwritable(target, error) from error
        with suppress(OSError):  # some disks keep no permissions or attributes
            shutil.copystat(source, target)
        return target


def _namings(members: list[Path], parts: list[Path]) -> Iterator[Names]:
    """Ways to name a set: as it is, then with a number after each stem.

    A set that this would break, such as a model that names its textures, gets a folder instead.
    """
    home, stem = members[0].parent, members[0].stem
    for number in count(1):
        mark = f" ({number})" if number > 1 else ""
        renamed = {p.name: p.name[: len(stem)] + mark + p.name[len(stem) :] for p in members}
        if not parts and _keeps_together(renamed):
            yield {path: Path(renamed[path.name]) for path in members}
        else:
            own = Path((stem[:50].strip(".") or "files") + mark)
            yield {path: own / path.relative_to(home) for path in [*members, *parts]}


def _keeps_together(renamed: Mapping[str, str]) -> bool:
    """Whether new names fit on a disk, and are related just as the old ones are."""
    if any(len(os.fsencode(name)) > LONGEST_NAME for name in renamed.values()):
        return False
    if any(old != new and old.lower().endswith(".cue") for old, new in renamed.items()):
        return False  # it has its sound's name inside
    before = {(renamed[a], renamed[b]) for a, b in sidecars.related_names(list(renamed))}
    return before == set(sidecars.related_names(list(renamed.values())))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _stem(name: str) -> str:
    """What a file shares with its companions and sidecars: a, of A.JPG and of a.jpg.xmp."""
    stem = os.path.splitext(_folded(name))[0]
    return os.path.splitext(stem)[0] if sidecars.family(stem) else stem
