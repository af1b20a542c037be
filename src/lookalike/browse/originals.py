"""Reading a library's files, but only while they are the very ones that were indexed."""

from __future__ import annotations

import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Self

from lookalike import system
from lookalike.errors import UnreadableError, reason
from lookalike.media import kinds
from lookalike.media.picture import Resolution
from lookalike.search.hits import Hit
from lookalike.store import files
from lookalike.store.catalogue import Db
from lookalike.store.files import Stamp

if TYPE_CHECKING:
    from PIL.Image import Image

DRAWN_SIDE = 1024  # at most, for what is not a picture: rendering takes memory by the pixel


class ChangedError(UnreadableError):
    """Something else is now at a file's path."""


@dataclass(frozen=True)
class Original:
    path: Path
    stamp: Stamp

    @classmethod
    def of(cls, db: Db, hit: Hit) -> Self:
        holds = "id = ? AND content = (SELECT content FROM item WHERE id = ?)"
        if not (rows := files.select(db, holds, hit.file, hit.item)):
            raise ChangedError(f"{hit.path} has changed or left the library. Search again.")
        return cls(hit.path, rows[0].stamp)

    def open(self) -> BinaryIO:
        """It is the open file that is checked, so the path can't be swapped in between."""
        try:
            file = open(self.path, "rb", opener=system.nonblocking_opener)  # noqa: SIM115
        except OSError as error:
            raise UnreadableError(f"{self.path} {reason(error)}.") from error
        if Stamp.of(os.fstat(file.fileno())).version != self.stamp.version:
            file.close()
            raise ChangedError(f"{self.path} has changed since it was indexed. Index it again.")
        return file

    def picture(self, side: int, page: int | None = None, at: float | None = None) -> Image:
        """A page of a still, or the frame `at` a time, at most `side` pixels long."""
        with self.open() as file:
            image = _decoded(file, self.path, Resolution(long=side), page, at)
        image.thumbnail((side, side))
        return image


def _decoded(
    file: BinaryIO, path: Path, resolution: Resolution, page: int | None, at: float | None
) -> Image:
    name = path.name
    if (kind := kinds.kind_of(file, name)) not in kinds.PICTURES:
        with closing(kinds.read(kind, file, path).pieces) as pieces:
            for piece in pieces:
                if not piece.span or piece.span[0] >= (at or 0) - 0.001:
                    return piece.picture(min(resolution.long, DRAWN_SIDE)).image
        raise UnreadableError(f"{name} has nothing at that time.")
    if at is not None:
        from lookalike.media.video.videos import open_video

        with open_video(file, name) as video:
            last = max((video.duration or at + 1) - 0.01, 0)  # a player stops at the very end
            return video.frame_at(min(at, last)).picture(resolution).image

    from lookalike.media.image.stills import open_still

    with open_still(file, name) as still:
        for picture in still.pictures(resolution):
            if page in (None, picture.page or 1):
                return picture.image
    raise UnreadableError(f"{name} has no page {page}.")
