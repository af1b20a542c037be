"""Decoded pixels, and how many of them a reader is asked for."""

from __future__ import annotations

import io
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from lookalike.geometry import Box

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from PIL.Image import Image


STRIP_ASPECT = 2.5  # above that of any phone's screen or cinema frame
LONGEST_STRIP = 19  # times `Resolution.strip`; a longer one is reduced further


def is_strip(size: tuple[int, int]) -> bool:
    """Whether a picture is very long for its breadth, like a panorama or a scrolled screenshot."""
    return max(size) > STRIP_ASPECT * min(size)


@dataclass(frozen=True)
class Resolution:
    """The fewest pixels wanted along a picture's long side and along its short side."""

    long: int = 0
    short: int = 0
    strip: int = 0  # along the short side, if the picture `is_strip`

    def __or__(self, other: Resolution) -> Resolution:
        """The resolution that serves both."""
        return Resolution(
            max(self.long, other.long), max(self.short, other.short), max(self.strip, other.strip)
        )

    def scale(self, size: tuple[int, int]) -> float:
        """The smallest factor, at most 1, by which a picture of this size still serves."""
        strip = self.strip / max(min(size), max(size) / LONGEST_STRIP) if is_strip(size) else 0
        return min(1.0, max(self.long / max(size), self.short / min(size), strip))


class Line(NamedTuple):
    """A line of text, and where it is in pixels of its picture's `size`."""

    text: str
    box: Box


@dataclass(frozen=True)
class Picture:
    """Upright 8-bit sRGB pixels, perhaps reduced from `size`, the full size as displayed."""

    image: Image
    size: tuple[int, int]
    page: int | None = None  # counted from 1; None unless the file has several
    moment: Moment | None = None  # for a key frame
    lines: Sequence[Line] | None = None  # the page's own text layer, if it has one worth using
    # The same picture at another resolution, for as long as its file is open.
    decode_again: Callable[[Resolution], Picture] | None = field(default=None, compare=False)
    # What one feature has computed from it and another needs, such as a model's output.
    computed: dict[object, Any] = field(default_factory=dict, init=False, compare=False, repr=False)

    def cropped(self, box: Box) -> tuple[Picture, Box]:
        """The part in a box as a picture of its own, and where exactly that lies."""
        x_scale, y_scale = self.image.width / self.size[0], self.image.height / self.size[1]
        left, top = math.floor(box.x * x_scale), math.floor(box.y * y_scale)
        right = min(math.ceil((box.x + box.width) * x_scale), self.image.width)
        bottom = min(math.ceil((box.y + box.height) * y_scale), self.image.height)
        cut = Box(left / x_scale, top / y_scale, (right - left) / x_scale, (bottom - top) / y_scale)
        size = round(box.width), round(box.height)
        return Picture(self.image.crop((left, top, right, bottom)), size), cut


@dataclass(frozen=True, eq=False)
class Footage:
    """Frames at a glance: (n,) times, (n, 72, 128) greys, and the share of them inside bars."""

    times: NDArray[np.float64]
    greys: NDArray[np.uint8]
    box: Box


@dataclass(frozen=True)
class Moment:
    """Where a key frame is in its video. Its picture is the `crop` of the whole frame."""

    time: float
    frame_size: tuple[int, int]
    crop: Box
    span: Footage  # that the key frame stands for
    shot: Footage
    neighbours: Sequence[Callable[[], Picture]]  # the nearest other frames that were kept


THUMBNAIL = Resolution(long=256)


def thumbnail(picture: Picture) -> bytes:
    image, buffer = picture.image.copy(), io.BytesIO()
    image.thumbnail((THUMBNAIL.long, THUMBNAIL.long), reducing_gap=1.5)
    image.save(buffer, "WEBP", quality=50, method=3, icc_profile=b"", exif=b"", xmp=b"")
    return buffer.getvalue()
