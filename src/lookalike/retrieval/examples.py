"""Files given as queries."""

from __future__ import annotations

import math
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lookalike.errors import UnreadableError
from lookalike.features.base import Feature
from lookalike.geometry import Box
from lookalike.indexes.layout import Array
from lookalike.ingest.scan import reason
from lookalike.media.picture import Picture, Resolution
from lookalike.store import contents, files, folders
from lookalike.store.catalogue import Db

if TYPE_CHECKING:
    from lookalike.media.stills import Still


@dataclass(frozen=True)
class Example:
    """A picture, or a box in it. Of a file with several pages, the first."""

    path: Path
    box: Sequence[float] | None = None

    def value(self, db: Db, feature: Feature, recipe: int) -> Array:
        """From the library if it is there, so an indexed file needs no decoding, nor its disk."""
        stored = None if self.box is not None else contents.value(db, self.item(db), recipe)
        if stored is not None:
            return np.frombuffer(stored, feature.layout.dtype)
        return feature.extract([self.picture(feature.resolution)])[0]

    def item(self, db: Db) -> int | None:
        try:
            content = files.content_with(db, files.Stamp.of(self.path.stat()))
        except OSError:
            around = [root for root in folders.roots(db) if root.path in self.path.parents]
            rows = (files.at(db, r, os.fsencode(self.path.relative_to(r.path))) for r in around)
            content = next((row.content for row in rows if row), None)
        return contents.item_at(db, content, 0)

    def picture(self, resolution: Resolution) -> Picture:
        """The box as a picture of its own, decoded finely enough for it to have this resolution."""
        with self._open() as still:
            if self.box is None:
                return next(still.pictures(resolution))
            box = Box.inside(self.box, still.size)
            size = round(box.width), round(box.height)
            long = math.ceil(max(still.size) * resolution.scale(size))
            whole = next(still.pictures(Resolution(long=long)))
        x_scale, y_scale = whole.image.width / whole.size[0], whole.image.height / whole.size[1]
        corners = (
            math.floor(box.x * x_scale),
            math.floor(box.y * y_scale),
            math.ceil((box.x + box.width) * x_scale),
            math.ceil((box.y + box.height) * y_scale),
        )
        return Picture(whole.image.crop(corners), size)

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
