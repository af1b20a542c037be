"""Decoded pixels, and how many of them a reader is asked for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True)
class Resolution:
    """The fewest pixels wanted along a picture's long side and along its short side."""

    long: int = 0
    short: int = 0

    def __or__(self, other: Resolution) -> Resolution:
        """The resolution that serves both."""
        return Resolution(max(self.long, other.long), max(self.short, other.short))

    def scale(self, size: tuple[int, int]) -> float:
        """The smallest factor, at most 1, by which a picture of this size still serves."""
        return min(1.0, max(self.long / max(size), self.short / min(size)))


@dataclass(frozen=True)
class Picture:
    """Upright 8-bit sRGB pixels, perhaps reduced from `size`, the full size as displayed."""

    image: Image
    size: tuple[int, int]
    page: int | None = None  # counted from 1; None unless the file has several
