"""Walking a folder: names and `stat`, with no file opened."""

from __future__ import annotations

import errno
import fnmatch
import os
import re
from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lookalike.media.formats import STILL_SUFFIXES, UNSUPPORTED
from lookalike.store.files import stamp_fields
from lookalike.store.folders import Choices, Scope

# Path below the root, the five fields of a Stamp, and a signature of the sidecars.
Row = tuple[bytes, int, int, int, int, int, bytes]

MEDIA = frozenset(suffix[1:].encode() for suffix in (*STILL_SUFFIXES, *UNSUPPORTED))
SIDECARS = frozenset({b"xmp"})
# Bins, snapshots and thumbnail caches. Names that begin with a dot are passed over too.
CLUTTER = re.compile(
    rb"@eaDir|@Recycle|@Recently-Snapshot|@__thumb|#recycle|#snapshot|~snapshot|\$RECYCLE\.BIN"
    rb"|RECYCLER|System Volume Information|lost\+found|__MACOSX|.*\.lrdata",
    re.IGNORECASE,
)


@dataclass
class Listing:
    rows: list[Row] = field(default_factory=list)
    obstacles: dict[bytes, str] = field(default_factory=dict)
    mounts: list[bytes] = field(default_factory=list)  # other disks, which get roots of their own


def scan(scope: Scope, choices: Mapping[Path, Choices], library: Path) -> Listing:
    return _Walk(scope, choices).run(library)


def sidecar_names(signature: bytes) -> list[bytes]:
    return [part.partition(b"/")[0] for part in signature.split(b"\0") if part]


def reason(error: OSError) -> str:
    return f"can't be read: {(error.strerror or str(error)).lower()}"


class _Walk:
    def __init__(self, scope: Scope, choices: Mapping[Path, Choices]) -> None:
        self.scope, self.choices = scope, choices
        self.base = os.path.join(os.fsencode(scope.root.path), b"")
        self.listing = Listing()
        named = [p for p, chosen in choices.items() if chosen.asked and scope.path in p.parents]
        self.queue = deque([scope.prefix, *(Scope.of(scope.root, p).prefix for p in named)])
        self.links: deque[bytes] = deque()

    def run(self, library: Path) -> Listing:
        # Ancestors count as seen, so a link that leads up is a loop, not a way to the whole disk.
        seen = {_identity(path) for path in self.scope.path.parents if os.path.exists(path)}
        if library != self.scope.path:
            seen.add(_identity(library))
        while self.queue or self.links:
            # Links wait, so that a folder is listed under its real name.
            prefix = (self.queue or self.links).popleft()
            try:
                identity = _identity(self.base + prefix)
                if identity in seen:
                    continue
                seen.add(identity)
                if identity[0] != _identity(self.base)[0]:
                    self.listing.mounts.append(prefix)
                else:
                    self._list(prefix)
            except OSError as error:
                if not isinstance(error, FileNotFoundError) or not os.path.isdir(self.base):
                    self.listing.obstacles[prefix] = reason(error)
        return self.listing

    def _list(self, prefix: bytes) -> None:
        with os.scandir(self.base + prefix) as iterator:
            entries = list(iterator)
        excluded = self._excluded(self.scope.root.join(prefix))
        rows: list[Row] = []
        sidecars: defaultdict[bytes, bytes] = defaultdict(bytes)
        for entry in entries:
            name = entry.name
            if name[:1] == b"." or (excluded and excluded.fullmatch(os.fsdecode(entry.path))):
                continue
            stem, dot, suffix = name.rpartition(b".")
            suffix = suffix.lower() if dot else b""
            try:
                if entry.is_file():
                    if suffix in MEDIA:
                        rows.append((prefix + name, *stamp_fields(entry.stat()), b""))
                    elif suffix in SIDECARS:
                        version = stamp_fields(entry.stat())[:3]
                        sidecars[stem.lower()] += b"%s/%d %d %d\0" % (name, *version)
                elif entry.is_dir():
                    if not CLUTTER.fullmatch(name):
                        queue = self.links if entry.is_symlink() else self.queue
                        queue.append(prefix + name + b"/")
                elif entry.is_symlink() and not os.path.exists(entry.path):
                    self.listing.obstacles[prefix + name] = "a link to something that isn't there"
            except OSError as error:
                loop = error.errno == errno.ELOOP
                self.listing.obstacles[prefix + name] = "a link loop" if loop else reason(error)
        self.listing.rows += [_with(row, sidecars) for row in rows] if sidecars else rows

    def _excluded(self, folder: Path) -> re.Pattern[str] | None:
        """Matches the full paths of this folder's entries that the user left out."""
        patterns = []
        for path, chosen in self.choices.items():
            if chosen.forgotten and path.parent == folder:
                patterns.append(re.escape(str(path)))
            if folder.is_relative_to(path):
                patterns += [_pattern(path, folder, glob) for glob in chosen.exclude]
        return re.compile("|".join(patterns)) if patterns else None


def _pattern(chosen_for: Path, folder: Path, glob: str) -> str:
    """A glob with a slash is a path from the folder that it was given for; any other is a name."""
    glob = glob.rstrip("/")
    start = "" if os.path.isabs(glob) else os.path.join(chosen_for if "/" in glob else folder, "")
    glob = os.path.normpath(glob)
    return f"{re.escape(start)}(?i:{re.escape(glob)}|{fnmatch.translate(glob)})"


def _identity(path: Path | bytes) -> tuple[int, int]:
    stat = os.stat(path)
    return stat.st_dev, stat.st_ino


def _with(row: Row, sidecars: Mapping[bytes, bytes]) -> Row:
    """IMG.JPG.xmp comes before IMG.xmp, which a RAW and its JPEG share."""
    name = row[0].rpartition(b"/")[2].lower()
    return (*row[:6], sidecars.get(name, b"") + sidecars.get(name.rpartition(b".")[0], b""))
