"""What a file says about itself."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Metadata:
    taken: datetime | None = None  # the local clock time, with no zone
    place: tuple[float, float] | None = None  # latitude and longitude in degrees
    camera: str = ""
    caption: str = ""
    keywords: tuple[str, ...] = ()

    def over(self, other: Metadata) -> Metadata:
        """These facts, with `other` filling the gaps. Keywords are pooled."""
        return Metadata(
            self.taken or other.taken,
            self.place or other.place,
            self.camera or other.camera,
            self.caption or other.caption,
            tuple(dict.fromkeys(self.keywords + other.keywords)),
        )
