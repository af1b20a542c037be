"""The files behind contents, with what matters when choosing between them."""

from __future__ import annotations

import functools
import io
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from lookalike.grouping.corpus import Shelf
from lookalike.grouping.groups import Member
from lookalike.media.formats import RAW_SUFFIXES, STILL_SUFFIXES, VIDEO_SUFFIXES
from lookalike.media.kinds import PICTURES, READERS
from lookalike.retrieval import pages
from lookalike.retrieval.filtering.filters import JOINED
from lookalike.retrieval.hits import Hit
from lookalike.store import files, folders, videos
from lookalike.store.files import Stamp

MOTION_CLIP = re.compile(rb"ftyp(mp4|iso|qt  )")
PICTURE_SORTS = {"raw": RAW_SUFFIXES, "still": STILL_SUFFIXES, "video": VIDEO_SUFFIXES}
SORTS = {kind: reader.suffixes for kind, reader in READERS.items()} | PICTURE_SORTS
SORTS["audio"] |= {".ogg"}  # which is seldom video


@dataclass(frozen=True)
class Holding:
    """One file, under the best of its names."""

    id: int
    content: int
    stamp: Stamp
    names: int
    hit: Hit  # on its first item
    companions: frozenset[Path]
    has_sidecar: bool
    duration: float

    @property
    def path(self) -> Path:
        return self.hit.path

    def member(self, differences: Iterable[str] = ()) -> Member:
        hit, paired = self.hit, bool(self.companions)
        return Member(
            hit.path,
            self.stamp.size,
            hit.size,
            tuple(differences),
            paired,
            hit.offline,
            item=hit.item,
            file=hit.file,
            kind=hit.kind,
            duration=self.duration or None,
        )

    def hides_more(self) -> bool:
        """Whether a still holds what was not compared: more frames, or a motion photo's clip."""
        try:
            data = self.path.read_bytes()
            with Image.open(io.BytesIO(data)) as image:
                return getattr(image, "n_frames", 1) > 1 or MOTION_CLIP.search(data, 16) is not None
        except Exception:  # what Pillow alone can't vouch for, such as RAW
            return True

    def is_unchanged(self) -> bool:
        """Whether this very file is there now, as it was when it was hashed."""
        try:
            return Stamp.of(self.path.stat()).version == self.stamp.version
        except OSError:
            return False


def repeated(shelf: Shelf) -> list[int]:
    """Contents that more than one name holds."""
    sql = "SELECT content FROM file WHERE content IS NOT NULL GROUP BY content HAVING count(*) > 1"
    return [content for (content,) in shelf.sources.db.execute(sql)]


def holdings(shelf: Shelf, contents: Iterable[int]) -> dict[int, list[Holding]]:
    """By content, the files that pass the filters."""
    db, condition = shelf.sources.db, shelf.condition.among("file.content", contents).first_items()
    roots = {root.id: root for root in folders.roots(db)}
    firsts = db.execute(
        f"SELECT DISTINCT content, item.id FROM {JOINED} WHERE {condition.sql}",
        condition.parameters,
    )
    neighbours, found = functools.lru_cache(256)(_by_stem), {}
    for content, item in firsts.fetchall():
        names = files.select(db, "content = ? ORDER BY state DESC", content)
        by_path = {roots[file.root].join(file.path): file for file in names}
        aliases = defaultdict(list)
        for file in names:
            aliases[file.stamp.identity].append(file)
        found[content] = [
            _holding(
                aliases[by_path[hit.path].stamp.identity],
                by_path[hit.path],
                hit,
                neighbours(hit.path.parent),
                videos.duration_of(db, content),
            )
            for hit in pages.resolve(db, {item: 1.0}, shelf.condition)
        ]
    return found


def _holding(
    names: list[files.File],
    file: files.File,
    hit: Hit,
    beside: dict[str, list[Path]],
    duration: float,
) -> Holding:
    others = {*beside.get(hit.path.stem.lower(), ()), *beside.get(hit.path.name.lower(), ())} - {
        hit.path
    }
    # Pictures of different sorts with one name are companions. Any other sort is a sidecar.
    own = _sort(hit.path) if hit.kind in PICTURES else hit.kind
    unlike = [path for path in others if own is None or _sort(path) != own]
    companions = frozenset(p for p in unlike if hit.kind in PICTURES and _sort(p) in PICTURE_SORTS)
    has_sidecar = len(unlike) > len(companions)
    first = min(name.id for name in names)
    return Holding(
        first, file.content or 0, file.stamp, len(names), hit, companions, has_sidecar, duration
    )


def _sort(path: Path) -> str | None:
    return next((sort for sort, suffixes in SORTS.items() if path.suffix.lower() in suffixes), None)


def _by_stem(folder: Path) -> dict[str, list[Path]]:
    """A folder's files under what they may belong to: a.jpg.json and a.en.srt are under "a" too."""
    found = defaultdict(list)
    try:
        paths = [folder / name for name in os.listdir(folder)]
    except OSError:
        return {}
    for path in paths:
        stem = path.stem.lower()
        found[stem].append(path)
        while _sort(path) not in PICTURE_SORTS and (stem := stem.rpartition(".")[0]):
            found[stem].append(path)
    return found
