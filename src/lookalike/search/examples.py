"""Files given as queries."""

from __future__ import annotations

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lookalike import timecode
from lookalike.arrays import Array
from lookalike.errors import UsageError
from lookalike.features.base import Feature
from lookalike.features.imported import Imported
from lookalike.media import kinds
from lookalike.media.picture import Resolution
from lookalike.search.hits import Hit
from lookalike.search.selections import Selection
from lookalike.store import contents, files, folders, imports
from lookalike.store.catalogue import Db, scalar

if TYPE_CHECKING:
    from PIL.Image import Image


BLANK_RANGE = 8  # of 255


@dataclass(frozen=True)
class Example(Selection):
    """A selection in a query, and what the library already knows of it."""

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
        """One, or one for each key frame or window.

        They come from the library if they can, so an indexed file needs no decoding, nor its disk.
        """
        items, imported = self.items(db), isinstance(feature, Imported)
        if imported and not items and self.box is None:
            items = imports.items_in(db, self.content(db), self.page, self.at)
        if feature.kinds[0] == "audio" and self.kind(db, heard=True) == "video":
            items = self._sound_track(db)
        stored = (contents.value(db, item, recipe) for item in items)
        if found := [np.frombuffer(data, feature.layout.dtype) for data in stored if data]:
            return found
        if imported:
            raise UsageError(
                f"{'A box in ' * (self.box is not None)}{self.path} has no {feature.name} vector. "
                "An example must be in the library, with a vector imported for it."
            )
        return self.extracted(feature)

    def items(self, db: Db) -> list[int]:
        """The library's items that are this example, if there are any."""
        if self.box is None and scalar(db, "SELECT 1 FROM item WHERE id = ?", self.found):
            return [self.found or 0]
        if self.box is not None or self.page is not None or not (content := self.content(db)):
            return []
        kind = contents.kind_of(db, content)
        if self.at is not None:
            return [] if kind in kinds.PICTURES else contents.windows_of(db, content, self.at)[-1:]
        return contents.items_of(db, content)[: 1 if kind == "image" else None]

    def _sound_track(self, db: Db) -> list[int]:
        """A video's windows of sound: all, or the last to start by the time."""
        windows = contents.windows_of(db, self.content(db), self.at) if self.box is None else []
        return windows if self.at is None else windows[-1:]

    def item(self, db: Db) -> int | None:
        """The one of `items` that stands best for them."""
        items = self.items(db)
        return items[len(items) // 2] if items else None

    def kind(self, db: Db, heard: bool = False) -> str:
        """A moment of a video is an image unless it is `heard`. A hit on its sound is audio."""
        kind = self.file_kind(db)
        if kind == "video" and scalar(db, "SELECT until FROM item WHERE id = ?", self.found):
            return "audio"
        return "image" if kind == "video" and self.at is not None and not heard else kind

    def file_kind(self, db: Db) -> str:
        content = self.content(db)
        return contents.kind_of(db, content) if content else self._file_kind

    def is_blank(self, db: Db) -> bool:
        """Whether it is all one colour, give or take noise."""
        image = _thumbnail(db, self.item(db)) or self.part(Resolution(long=256))[0].image
        return bool(np.ptp(np.asarray(image), axis=(0, 1)).max() <= BLANK_RANGE)

    def content(self, db: Db) -> int | None:
        try:
            return files.content_with(db, files.Stamp.of(self.path.stat()))
        except OSError:
            around = [root for root in folders.roots(db) if root.path in self.path.parents]
            rows = (files.at(db, r, os.fsencode(self.path.relative_to(r.path))) for r in around)
            return next((row.content for row in rows if row), None)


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
