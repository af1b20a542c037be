"""Metadata from EXIF directories."""

import math
from collections.abc import Mapping
from datetime import datetime, timedelta
from numbers import Real

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from lookalike.media import text
from lookalike.media.metadata import fields
from lookalike.media.metadata.record import DIGITIZED, GPS_TIME, Metadata

Tags = Mapping[int, object]

_RATING, _RATING_PERCENT = 0x4746, 0x4749  # added by Windows


def read_exif(exif: Image.Exif) -> Metadata:
    """The metadata in an EXIF block or a TIFF's first directory."""
    tags = {**_directory(exif, IFD.Exif), **exif}
    return read_tags(tags, _directory(exif, IFD.GPSInfo), big_endian=exif.endian == ">")


def read_tags(tags: Tags, gps: Tags, *, big_endian: bool = False) -> Metadata:
    """The metadata in the main and Exif directories, merged as `tags`, and in the GPS directory."""

    def number(tag: int) -> float:
        value = tags.get(tag)
        first = value[0] if isinstance(value, tuple) and value else value
        return float(first) if isinstance(first, Real) else math.nan

    located = _code(gps.get(GPS.GPSStatus)) != "V"  # "void": the receiver had no fix
    latitude = _coordinate(gps.get(GPS.GPSLatitude), gps.get(GPS.GPSLatitudeRef))
    longitude = _coordinate(gps.get(GPS.GPSLongitude), gps.get(GPS.GPSLongitudeRef))
    taken, taken_from = _date(tags, gps if located else {})
    return Metadata(
        taken=taken,
        taken_from=taken_from,
        place=fields.place(latitude, longitude) if located else None,
        camera=fields.camera(_code(tags.get(Base.Make)), _code(tags.get(Base.Model))),
        caption=fields.caption(
            _wide_text(tags.get(Base.XPTitle)),
            _wide_text(tags.get(Base.XPSubject)),
            _text(tags.get(Base.ImageDescription)),
            _wide_text(tags.get(Base.XPComment)),
            _user_comment(tags.get(Base.UserComment), big_endian),
        ),
        keywords=fields.distinct(_wide_text(tags.get(Base.XPKeywords)).split(";")),
        exposure=fields.exposure(number(Base.ExposureTime), number(Base.ShutterSpeedValue)),
        aperture=fields.aperture(number(Base.FNumber), number(Base.ApertureValue)),
        flash=fields.fired(number(Base.Flash)),
        iso=fields.iso(number(Base.ISOSpeedRatings)),
        focal_length=fields.positive(number(Base.FocalLength)),
        rating=fields.rating(number(_RATING), number(_RATING_PERCENT)),
        creator=fields.credit(_text(tags.get(Base.Artist)) or _wide_text(tags.get(Base.XPAuthor))),
        copyright=fields.credit(_text(tags.get(Base.Copyright))),
    )


def _date(tags: Tags, gps: Tags) -> tuple[datetime | None, str]:
    """The best date, and its source. `DateTime` is left out, as it is that of an edit."""
    for tag, source in (Base.DateTimeOriginal, "EXIF"), (Base.DateTimeDigitized, DIGITIZED):
        if taken := fields.parse_date(_code(tags.get(tag))):
            return taken, source
    day, clock = fields.parse_date(_code(gps.get(GPS.GPSDateStamp))), gps.get(GPS.GPSTimeStamp)
    if day and isinstance(clock, tuple) and len(clock) == 3:
        hours, minutes, seconds = _numbers(clock)
        if 0 <= (since_midnight := 3600 * hours + 60 * minutes + seconds) <= 86400:
            return fields.in_utc(day + timedelta(seconds=int(since_midnight))), GPS_TIME
    return None, ""


def _directory(exif: Image.Exif, pointer: IFD) -> Tags:
    try:
        return exif.get_ifd(pointer)
    except Exception:  # a wild pointer must not cost the other directories
        return {}


def _text(value: object) -> str:
    """What a person wrote in a tag, up to its terminator. EXIF states no encoding for it."""
    stored = _stored_bytes(value).partition(b"\0")[0].strip()
    return fields.clean(text.decode(stored)) if stored else ""


def _code(value: object) -> str:
    """What a camera wrote in a tag, such as its name or a date, up to the terminator."""
    if value is None:
        return ""
    return fields.clean(_stored_bytes(value).partition(b"\0")[0].decode("utf-8", "replace"))


def _stored_bytes(value: object) -> bytes:
    if isinstance(value, str):
        return value.encode("latin-1")  # undoes Pillow's decoding
    return value if isinstance(value, bytes) else b""


def _wide_text(value: object, encoding: str = "utf-16-le") -> str:
    if value is None:
        return ""
    return fields.clean(_stored_bytes(value).decode(encoding, "replace").partition("\0")[0])


def _user_comment(value: object, big_endian: bool) -> str:
    """The text after the eight bytes that declare its character set."""
    stored = _stored_bytes(value)
    if stored[:8] == b"UNICODE\0":
        return _wide_text(stored[8:], "utf-16-be" if big_endian else "utf-16-le")
    return _text(stored[8:]) if stored[:8] in (b"ASCII\0\0\0", bytes(8)) else ""


def _numbers(parts: tuple[object, ...]) -> list[float]:
    return [float(part) if isinstance(part, Real) else math.nan for part in parts]


def _coordinate(value: object, hemisphere: object) -> float:
    numbers = _numbers(value[:3] if isinstance(value, tuple) else (value,))
    # Some cameras write 0/0 for the seconds, having put a fraction in the minutes.
    if len(numbers) == 3 and math.isnan(numbers[2]):
        numbers.pop()
    return fields.degrees(numbers, _code(hemisphere))
