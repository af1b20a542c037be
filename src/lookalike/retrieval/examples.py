"""Files given as queries."""

from __future__ import annotations

import io
import math
import os
import stat
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from lookalike import timecode
from lookalike.errors import UnreadableError, UsageError, reason
from lookalike.features.base import Feature
from lookalike.features.imported import Imported
from lookalike.geometry import Box
from lookalike.indexes.layout import Array
from lookalike.ingest.pieces import values_of
from lookalike.media import kinds
from lookalike.media.formats import is_video
from lookalike.media.picture import Picture, Resolution
from lookalike.retrieval.hits import Hit
from lookalike.store import contents, files, folders, imports
from lookalike.store.catalogue import Db, scalar

if TYPE_CHECKING:
    from PIL.Image import Image

    from lookalike.media.video import Video

BLANK_RANGE = 8  # of 255
CLIP_SECONDS = 120  # of a video that is not in the library, the start that stands for it
CLIP_FRAMES = 6
CLIP_RESOLUTION = Resolution(long=640, short=224)


@dataclass(frozen=True)
class Example:
    """A still, a page, a whole clip or its frame `at` a time; or a box in any but a whole clip."""

    path: Path
    box: Sequence[float] | None = None
    page: int | None = None  # else the first
    at: float | None = None
    weight: float = 1
    found: int | None = None  # the item, if this example was a hit

    @classmethod
    def of(cls, hit: Hit) -> Example:
        return cls(hit.path, page=hit.page, at=hit.time, found=hit.item)

    def narrowed(
        self, box: Sequence[float] | None, at: float | str | None, page: int | None
    ) -> Example:
        if at is None and page is None:
            return replace(self, box=box)
        time = None if at is None else timecode.parse(at)
        return replace(self, box=box, at=time, page=page, found=None)

    def values(self, db: Db, feature: Feature, recipe: int) -> list[Array]:
        """One, or one for each key frame of a clip.

        They come from the library if they can, so an indexed file needs no decoding, nor its disk.
        """
        items, imported = self.items(db), isinstance(feature, Imported)
        if imported and not items and self.box is None:
            items = imports.items_in(db, self.content(db), self.page, self.at)
        if feature.kinds[0] == "audio" and self.kind(db) == "video":
            items = contents.stretches_of(db, self.content(db))
        stored = (contents.value(db, item, recipe) for item in items)
        if found := [np.frombuffer(data, feature.layout.dtype) for data in stored if data]:
            return found
        if imported:
            raise UsageError(
                f"{'A box in ' * (self.box is not None)}{self.path} has no {feature.name} vector. "
                "An example must be in the library, with a vector imported for it."
            )
        if recipe not in self._extracted:
            self._extracted[recipe] = self._extract(feature)
        return self._extracted[recipe]

    def _extract(self, feature: Feature) -> list[Array]:
        kind = "audio" if feature.kinds[0] == "audio" else self._file_kind
        if kind in kinds.PICTURES:
            return feature.extract(
                self._clip if self.is_clip else [self.part(feature.resolution)[0]]
            )
        pieces = self.pieces(kind)
        if (
            values := [value for value in values_of(feature, pieces) if len(value)]
            if pieces
            else []
        ):
            return values
        lack = "is silent" if kind == "audio" else f"has nothing that {feature.name} can describe"
        raise UsageError(f"{self.path} {lack}.")

    def pieces(self, kind: str, seconds: float = CLIP_SECONDS) -> list[kinds.Piece]:
        """The first, or the one `at` the time, of a file that is read as this kind."""
        last = seconds if self.at is None else self.at
        with closing(self.stream(kind)) as pieces:
            begun = takewhile(lambda piece: not piece.span or piece.span[0] <= last, pieces)
            taken = list(deque(begun, None if self.at is None else 1))
        if self.at is not None and not (taken and taken[0].span and self.at <= taken[0].span[1]):
            raise UsageError(f"{self.path} has nothing at {timecode.write(self.at)}.")
        return taken

    def stream(self, kind: str) -> Generator[kinds.Piece, None, None]:
        """All the pieces, however long the file is."""
        if self.box is not None or self.page is not None:
            raise UsageError(f"{self.path} is not a picture, so it has no boxes or pages.")
        with self._open() as file, closing(kinds.read(kind, file, self.path).pieces) as pieces:
            yield from pieces

    @cached_property
    def _extracted(self) -> dict[int, list[Array]]:
        return {}

    def items(self, db: Db) -> list[int]:
        """The library's items that are this example, if there are any."""
        if self.box is None and scalar(db, "SELECT 1 FROM item WHERE id = ?", self.found):
            return [self.found or 0]
        if self.box is not None or self.page is not None or not (content := self.content(db)):
            return []
        kind = contents.kind_of(db, content)
        if self.at is not None:
            return (
                [] if kind in kinds.PICTURES else contents.stretches_of(db, content, self.at)[-1:]
            )
        return contents.items_of(db, content)[: 1 if kind == "image" else None]

    def item(self, db: Db) -> int | None:
        """The one of `items` that stands best for them."""
        items = self.items(db)
        return items[len(items) // 2] if items else None

    def kind(self, db: Db, heard: bool = False) -> str:
        """A moment of a video is an image unless it is `heard`. A hit on its sound is audio."""
        content = self.content(db)
        kind = contents.kind_of(db, content) if content else self._file_kind
        if kind == "video" and scalar(db, "SELECT until FROM item WHERE id = ?", self.found):
            return "audio"
        return "image" if kind == "video" and self.at is not None and not heard else kind

    @property
    def is_clip(self) -> bool:
        return self.at is None and self._file_kind == "video"

    @cached_property
    def _file_kind(self) -> str:
        with self._open() as file:
            return kinds.kind_of(file, self.path.name)

    def is_blank(self, db: Db) -> bool:
        """Whether it is all one colour, give or take noise."""
        image = _thumbnail(db, self.item(db)) or self.part(Resolution(long=256))[0].image
        return bool(np.ptp(np.asarray(image), axis=(0, 1)).max() <= BLANK_RANGE)

    def part(self, resolution: Resolution) -> tuple[Picture, Box]:
        """The box as a picture of its own with this resolution, and where exactly that lies.

        A clip gives its middle key frame.
        """
        if self._file_kind not in kinds.PICTURES:
            if not (pieces := self.pieces(self._file_kind, 0)):
                raise UnreadableError(f"{self.path} can't be used: there is nothing in it.")
            picture = pieces[0].picture(max(resolution.long, resolution.short))
            return picture, Box(0, 0, *picture.size)
        if self.is_clip:
            if self.box is not None:
                raise UsageError(f"{self.path} is a video. Say which frame the box is in: --at.")
            picture = self._clip[len(self._clip) // 2]
            return picture, picture.moment.crop if picture.moment else Box(0, 0, *picture.size)
        if self.at is not None:
            with self.video() as video:
                picture = video.frame_at(self.at).picture(self._finer(resolution, video.size))
        else:
            picture = self._still(resolution)
        if self.box is None:
            return picture, Box(0, 0, *picture.size)
        return picture.cropped(Box.inside(self.box, picture.size))

    @contextmanager
    def video(self) -> Iterator[Video]:
        from lookalike.media.video import open_video

        with self._open() as file:
            if not is_video(file, self.path.name):
                raise UsageError(f"{self.path} is not a video.")
            with open_video(file, self.path.name) as video:
                if self.at is not None and self.at > (video.duration or math.inf):
                    length = timecode.write(video.duration or 0)
                    raise UsageError(f"{self.path} ends at {length}, before that time.")
                yield video

    def _finer(self, resolution: Resolution, size: tuple[int, int]) -> Resolution:
        """What the whole picture needs, for the box to have this resolution."""
        if self.box is None:
            return resolution
        box = Box.inside(self.box, size)
        return Resolution(math.ceil(max(size) * resolution.scale((round(box[2]), round(box[3])))))

    def _still(self, resolution: Resolution) -> Picture:
        from lookalike.media.stills import open_still

        with self._open() as file, open_still(file, self.path.name) as still:
            for picture in still.pictures(self._finer(resolution, still.size)):
                if self.page in (None, picture.page or 1):
                    return picture
            raise UnreadableError(f"it has no page {self.page}")

    @cached_property
    def _clip(self) -> list[Picture]:
        from lookalike.segmentation.keyframes import key_frames
        from lookalike.segmentation.shots import passages

        pictures: list[Picture] = []
        with self.video() as video:
            frames = video.frames(end=CLIP_SECONDS, threads=0)
            for passage in passages(frames, keep=CLIP_RESOLUTION):
                pictures += key_frames(passage, CLIP_RESOLUTION)
        if not pictures:
            raise UsageError(f"The video {self.path} is black, or has no frames.")
        return pictures[:: math.ceil(len(pictures) / CLIP_FRAMES)]

    def content(self, db: Db) -> int | None:
        try:
            return files.content_with(db, files.Stamp.of(self.path.stat()))
        except OSError:
            around = [root for root in folders.roots(db) if root.path in self.path.parents]
            rows = (files.at(db, r, os.fsencode(self.path.relative_to(r.path))) for r in around)
            return next((row.content for row in rows if row), None)

    @contextmanager
    def _open(self) -> Iterator[BinaryIO]:
        try:
            if not stat.S_ISREG(self.path.stat().st_mode):
                raise UnreadableError("not a file")
            with self.path.open("rb") as file:
                yield file
        except OSError as error:
            raise UnreadableError(f"{self.path} {reason(error)}.") from error
        except UnreadableError as error:
            raise UnreadableError(f"{self.path} can't be used: {error}.") from error


def file_id(db: Db, path: Path) -> int:
    """The id of a file in the library, the same under each of its names."""
    for spelling in folders.spellings(path):
        for root in folders.roots(db):
            inside = root.path in spelling.parents
            if inside and (
                file := files.at(db, root, os.fsencode(spelling.relative_to(root.path)))
            ):
                same = "content = ? AND inode = ? AND device = ?"
                names = files.select(db, same, file.content, *file.stamp.identity)
                return min(name.id for name in names or [file])
    raise UsageError(f"{path} is not in the library.")


def _thumbnail(db: Db, item: int | None) -> Image | None:
    from PIL import Image

    stored = contents.thumbnail(db, item)
    return Image.open(io.BytesIO(stored)).convert("RGB") if stored else None
