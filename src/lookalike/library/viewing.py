"""Looking through a library, and at what was found."""

from __future__ import annotations

import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from lookalike.browse import timeline
from lookalike.browse.originals import Original
from lookalike.errors import UnreadableError, UsageError
from lookalike.features.base import Feature
from lookalike.grouping.groups import Member
from lookalike.library.base import Base
from lookalike.library.searching import as_examples
from lookalike.paths import PathLike
from lookalike.progress import Progress, ProgressCallback
from lookalike.search.filters.declarations import Filters, condition_of
from lookalike.search.hits import Hit
from lookalike.store import contents, folders, recipes

if TYPE_CHECKING:
    from PIL.Image import Image

    from lookalike.locate.matches import Point


class Viewing(Base):
    def browse(
        self, offset: int = 0, limit: int = 200, **filters: Unpack[Filters]
    ) -> timeline.Timeline:
        """A page of files, newest first, and how many were taken in each month."""
        if offset < 0 or limit < 1:
            raise UsageError("The offset must be 0 or more, and the limit 1 or more.")
        revision = self._catalogue.revision()  # first, so that the snapshot is no older
        with self._searcher() as searcher:
            passing = condition_of(searcher, filters)
            return timeline.timeline(searcher, passing, offset, limit, revision)

    def hits(self, ids: Iterable[tuple[int, int]]) -> list[Hit | None]:
        """The hits with these values of `file` and `item`; None for each that has gone."""
        with self._catalogue.reading() as db:
            return [timeline.hit(db, file, item) for file, item in ids]

    def shots(self, file: int) -> list[Hit]:
        """A hit for each shot or page of the file with this id, in order."""
        with self._catalogue.reading() as db:
            return timeline.shots(db, file)

    def media(self, hits: Iterable[Hit]) -> dict[int, timeline.Medium]:
        """The duration of each hit's file, and whether the hit is on its sound, by `item`."""
        with self._catalogue.reading() as db:
            return timeline.media(db, (hit.item for hit in hits))

    def original(self, hit: Hit) -> Original:
        """A hit's file, which opens only while it is the one that was indexed."""
        with self._catalogue.reading() as db:
            return Original.of(db, hit)

    def picture(self, hit: Hit, side: int) -> Image:
        """A hit as displayed, at most `side` pixels long; its thumbnail if the file is away."""
        from PIL import Image

        try:
            return self.original(hit).picture(side, hit.page, hit.time)
        except UnreadableError:
            if (stored := self.thumbnail(hit)) is None:
                raise UnreadableError(
                    f"{hit.path} is gone, from the disk and from the library."
                ) from None
        image = Image.open(io.BytesIO(stored)).convert("RGB")
        image.thumbnail((side, side))
        return image

    def thumbnail(self, hit: Hit | Member) -> bytes | None:
        """A small WebP picture of a hit, also when its file is offline; None if it has gone."""
        with self._catalogue.reading() as db:
            return contents.thumbnail(db, hit.item)

    def matches(
        self,
        file: PathLike | Hit,
        hit: Hit,
        box: Sequence[float] | None = None,
        *,
        at: float | str | None = None,
    ) -> list[tuple[Point, Point]]:
        """For a hit of `locate(file, box)`, points in the file, each with its place in the hit."""
        from lookalike.locate.matches import matches  # loads OpenCV and Numba

        with self._searcher() as searcher:
            return matches(searcher, as_examples([file])[0].narrowed(box, at, None), hit.item)

    def folders(self) -> list[Path]:
        """The indexed folders. Unlike `status`, this counts nothing and looks at no disk."""
        with self._catalogue.reading() as db:
            return list(dict.fromkeys(root.path for root in folders.roots(db)))

    def features(self, *, with_values: bool = False) -> list[Feature]:
        """Those that the library has, with its own settings; or only those that describe a file."""
        with self._searcher() as searcher:
            held = searcher.choose(None)
            return [
                f for f in held if not with_values or timeline.has_values(searcher.db, f.recipe)
            ]

    def kinds(self) -> list[str]:
        """The kinds of media that the library holds."""
        with self._catalogue.reading() as db:
            return list(contents.kinds(db))

    def extent(self) -> tuple[int, ...]:
        """Numbers that change whenever indexing adds, reads or removes a file."""
        with self._catalogue.reading() as db:
            return timeline.extent(db)

    def prepare(self, progress: ProgressCallback) -> None:
        """Download and build now the models that `index` or `search` would stop for."""
        with self._searcher() as searcher:
            wanted = recipes.parse(searcher.db, self.path, recipes.chosen(searcher.db))
        for feature in (*wanted, *self.features()):
            feature.prepare(lambda message: progress(Progress(message)))
