"""What a file says about itself."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

SETTINGS = ("exposure", "aperture", "flash", "iso", "focal_length")  # of the camera


@dataclass(frozen=True)
class Metadata:
    taken: datetime | None = None  # the local clock time, with no zone
    place: tuple[float, float] | None = None  # latitude and longitude in degrees
    camera: str = ""
    caption: str = ""
    keywords: tuple[str, ...] = ()
    exposure: float | None = None  # seconds
    aperture: float | None = None  # the f-number
    flash: bool | None = None  # whether it fired
    iso: int | None = None
    focal_length: float | None = None  # millimetres

    @property
    def shutter(self) -> str:
        """The exposure as photographers write it, in seconds: 1/60, 0.4 or 30."""
        if not self.exposure:
            return ""
        return f"1/{1 / self.exposure:.0f}" if self.exposure < 0.3 else f"{self.exposure:g}"

    def over(self, other: Metadata) -> Metadata:
        """This metadata, with `other` filling the gaps. Keywords are pooled."""
        return Metadata(
            self.taken or other.taken,
            self.place or other.place,
            self.camera or other.camera,
            self.caption or other.caption,
            tuple(dict.fromkeys(self.keywords + other.keywords)),
            self.exposure or other.exposure,
            self.aperture or other.aperture,
            other.flash if self.flash is None else self.flash,
            self.iso or other.iso,
            self.focal_length or other.focal_length,
        )
