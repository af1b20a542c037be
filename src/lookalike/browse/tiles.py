"""A still at full size, in squares, so that only the part in view need be sent or held."""

from __future__ import annotations

import tempfile
import threading
import weakref
from collections import OrderedDict
from itertools import count, product
from typing import TYPE_CHECKING

from lookalike import system
from lookalike.browse.originals import Original
from lookalike.errors import LookalikeError, UsageError

if TYPE_CHECKING:
    from PIL.Image import Image

SIDE = 512
KEPT, KEPT_BYTES = 8, 1 << 30  # pictures on disk, and their size
ALWAYS_KEPT = 2  # however large, as two are compared side by side


class Tiles:
    """The tiles of the stills that were last zoomed into.

    Each is decoded once, and only one at a time. Its pixels then wait on disk, not in memory.
    """

    def __init__(self) -> None:
        self._kept: OrderedDict[tuple[Original, int | None], _Pyramid] = OrderedDict()
        self._listing, self._decoding = threading.Lock(), threading.Lock()

    def clear(self) -> None:
        with self._listing:
            self._kept.clear()

    def tile(
        self, original: Original, page: int | None, level: int, column: int, row: int
    ) -> Image:
        """A square of a page that has been halved `level` times. Those at an edge are smaller."""
        original.open().close()  # kept tiles go with their file
        key = original, page
        if (pyramid := self._recall(key)) is None:
            with self._decoding:
                pyramid = self._recall(key) or self._keep(key, _Pyramid(original, page))
        return pyramid.tile(level, column, row)

    def _recall(self, key: tuple[Original, int | None]) -> _Pyramid | None:
        with self._listing:
            if key in self._kept:
                self._kept.move_to_end(key)
            return self._kept.get(key)

    def _keep(self, key: tuple[Original, int | None], pyramid: _Pyramid) -> _Pyramid:
        with self._listing:
            kept = self._kept
            kept[key] = pyramid
            while len(kept) > ALWAYS_KEPT and (
                len(kept) > KEPT or sum(each.bytes for each in kept.values()) > KEPT_BYTES
            ):
                kept.popitem(last=False)
        return pyramid


class _Pyramid:
    """A picture's tiles at every level, in a file with no name, which goes when this does."""

    def __init__(self, original: Original, page: int | None) -> None:
        self.bytes = 0
        self._places: dict[tuple[int, int, int], tuple[int, tuple[int, int]]] = {}  # offset, size
        try:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.raw.close)
            self._fill(original, page)
        except OSError as error:
            where = tempfile.gettempdir()
            raise LookalikeError(f"Zooming needs room in {where}: {error.strerror}.") from error

    def tile(self, level: int, column: int, row: int) -> Image:
        from PIL import Image

        if (place := self._places.get((level, column, row))) is None:
            raise UsageError(f"There is no tile in column {column}, row {row} of level {level}.")
        offset, size = place
        data = system.read_at(self._file.fileno(), 3 * size[0] * size[1], offset)
        return Image.frombytes("RGB", size, data)

    def _fill(self, original: Original, page: int | None) -> None:
        image = original.full_picture(page)
        for level in count():
            for top, left in product(range(0, image.height, SIDE), range(0, image.width, SIDE)):
                right, bottom = min(left + SIDE, image.width), min(top + SIDE, image.height)
                tile = image.crop((left, top, right, bottom))
                self._places[level, left // SIDE, top // SIDE] = self.bytes, tile.size
                self.bytes += self._file.write(tile.tobytes())
            if max(image.size) <= SIDE:
                break
            image = image.reduce(2)
        self._file.flush()
