"""Looking at what was found."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lookalike.grouping.groups import Member
from lookalike.library.base import Base
from lookalike.retrieval.examples import picture_of
from lookalike.retrieval.hits import Hit
from lookalike.store import contents

if TYPE_CHECKING:
    from PIL.Image import Image


class Viewing(Base):
    def picture(self, hit: Hit, side: int) -> Image:
        """A hit as displayed, at most `side` pixels long; its thumbnail if the file is away."""
        with self._catalogue.reading() as db:
            return picture_of(db, hit, side)

    def thumbnail(self, hit: Hit | Member) -> bytes | None:
        """A small WebP picture of a hit, also when its file is offline; None if it has gone."""
        with self._catalogue.reading() as db:
            return contents.thumbnail(db, hit.item)
