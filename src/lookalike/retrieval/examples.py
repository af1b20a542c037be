"""Files given as queries."""

from __future__ import annotations

import io
import math
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lookalike.errors import UnreadableError, reason
from lookalike.features.base import Feature
from lookalike.geometry import Box
from lookalike.indexes.layout import Array
from lookalike.media.picture import Picture, Resolution
from lookalike.retrieval.hits import Hit
from lookalike.store import contents, files, folders
from lookalike.store.catalogue import Db

if TYPE_CHECKING:
    from PIL.Image import Image

    from lookalike.media.stills import Still

BLANK_RANGE = 8  # of 255


@dataclass(frozen=True)
class Example:
    """A picture, or a box in it. Of a file with several pages, the first unless one is named."""

    path: Path
    box: Sequence[float] | None = None
    page: int | None = None

    def value(self, db: Db, feature: Feature, recipe: int) -> Array:
        """From the library if it is there, so an indexed file needs no decoding, nor its disk."""
        stored = None if self.box is not None else contents.value(db, self.item(db), recipe)
        if stored is not None:
            return np.frombuffer(stored, feature.layout.dtype)
        return feature.extract([self.part(feature.resolution)[0]])[0]

    def is_blank(self, db: Db) -> bool:
        """Whether it is all one colour, give or take noise."""
        from PIL import Image

        stored = None if self.box is not None else contents.thumbnail(db, self.item(db))
        image = (
            Image.open(io.BytesIO(stored)) if stored else self.part(Resolution(long=256))[0].image
        )
        return bool(np.ptp(np.asarray(image), axis=(0, 1)).max() <= BLANK_RANGE)

    def item(self, db: Db) -> int | None:
        try:
            content = files.content_with(db, files.Stamp.of(self.path.stat()))
        except OSError:
            around = [root for root in folders.roots(db) if root.path in self.path.parents]
            rows = (files.at(db, r, os.fsencode(self.path.relative_to(r.path))) for r in around)
            content = next((row.content for row in rows if row), None)
        return contents.item_at(db, content, 0)

    def part(self, resolution: Resolution) -> tuple[Picture, Box]:
        """The box as a picture of its own with this resolution, and where exactly that lies."""
        with self._open() as still:
            if self.box is None:
                picture = self._page(still, resolution)
                return picture, Box(0, 0, *picture.size)
            box = Box.inside(self.box, still.size)
            size = round(box.width), round(box.height)
            long = math.ceil(max(still.size) * resolution.scale(size))
            whole = self._page(still, Resolution(long=long))
        x_scale, y_scale = whole.image.width / whole.size[0], whole.image.height / whole.size[1]
        left, top = math.floor(box.x * x_scale), math.floor(box.y * y_scale)
        right = min(math.ceil((box.x + box.width) * x_scale), whole.image.width)
        bottom = min(math.ceil((box.y + box.height) * y_scale), whole.image.height)
        cut = Box(left / x_scale, top / y_scale, (right - left) / x_scale, (bottom - top) / y_scale)
        return Picture(whole.image.crop((left, top, right, bottom)), size), cut

    def _page(self, still: Still, resolution: Resolution) -> Picture:
        for picture in still.pictures(resolution):
            if self.page in (None, picture.page):
                return picture
        raise UnreadableError(f"it has no page {self.page}")

    @contextmanager
    def _open(self) -> Iterator[Still]:
        from lookalike.media.stills import open_still

        try:
            if not stat.S_ISREG(self.path.stat().st_mode):
                raise UnreadableError("not a file")
            with self.path.open("rb") as file, open_still(file, self.path.name) as still:
                yield still
        except OSError as error:
            raise UnreadableError(f"{self.path} {reason(error)}.") from error
        except UnreadableError as error:
            raise UnreadableError(f"{self.path} can't be used: {error}.") from error


def picture_of(db: Db, hit: Hit, side: int) -> Image:
    from PIL import Image

    image = None
    with suppress(UnreadableError):
        example = Example(hit.path, page=hit.page)
        image = None if hit.offline else example.part(Resolution(long=side))[0].image
    if image is None:
        if not (stored := contents.thumbnail(db, hit.item)):
            raise UnreadableError(f"{hit.path} is gone, from the disk and from the library.")
        image = Image.open(io.BytesIO(stored)).convert("RGB")
    image.thumbnail((side, side))
    return image
