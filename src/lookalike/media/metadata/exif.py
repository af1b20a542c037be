"""Metadata from EXIF directories."""

import math
from collections.abc import Mapping
from numbers import Real

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from lookalike.media.metadata import fields
from lookalike.media.metadata.record import Metadata

Tags = Mapping[int, object]


def read_exif(exif: Image.Exif) -> Metadata:
    """The metadata in an EXIF block or a TIFF's first directory."""
    tags = {**_directory(exif, IFD.Exif), **exif}
    return read_tags(tags, _directory(exif, IFD.GPSInfo), big_endian=exif.endian == ">")


def read_tags(tags: Tags, gps: Tags, *, big_endian: bool = False) -> Metadata:
    """The metadata in the main and Exif directories, merged as `tags`, and in the GPS directory."""

    def number(tag: Base) -> float:
        value = tags.get(tag)
        first = value[0] if isinstance(value, tuple) and value else value
        return float(first) if isinstance(first, Real) else math.nan

    located = _text(gps.get(GPS.GPSStatus)) != "V"  # "void": the receiver had no fix
    latitude = _coordinate(gps.get(GPS.GPSLatitude), gps.get(GPS.GPSLatitudeRef))
    longitude = _coordinate(gps.get(GPS.GPSLongitude), gps.get(GPS.GPSLongitudeRef))
    return Metadata(
        taken=fields.parse_date(_text(tags.get(Base.DateTimeOriginal))),  # DateTime is an edit's
        place=fields.place(latitude, longitude) if located else None,
        camera=fields.camera(_text(tags.get(Base.Make)), _text(tags.get(Base.Model))),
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
    )


def _directory(exif: Image.Exif, pointer: IFD) -> Tags:
    try:
        return exif.get_ifd(pointer)
    except Exception:  # a wild pointer must not cost the other directories
        return {}


def _text(value: object) -> str:
    """The text of a tag up to its terminator. Those typed as ASCII hold UTF-8 in practice."""
    return fields.clean(_stored_bytes(value).partition(b"\0")[0].decode("utf-8", "replace"))


def _stored_bytes(value: object) -> bytes:
    if isinstance(value, str):
        return value.encode("latin-1")  # undoes Pillow's decoding
    return value if isinstance(value, bytes) else b""


def _wide_text(value: object, encoding: str = "utf-16-le") -> str:
    return fields.clean(_stored_bytes(value).decode(encoding, "replace").partition("\0")[0])


def _user_comment(value: object, big_endian: bool) -> str:
    """The text after the eight bytes that declare its character set."""
    stored = _stored_bytes(value)
    if stored[:8] == b"UNICODE\0":
        return _wide_text(stored[8:], "utf-16-be" if big_endian else "utf-16-le")
    return _text(stored[8:]) if stored[:8] in (b"ASCII\0\0\0", bytes(8)) else ""


def _coordinate(value: object, hemisphere: object) -> float:
    parts = value[:3] if isinstance(value, tuple) else (value,)
    numbers = [float(part) if isinstance(part, Real) else math.nan for part in parts]
    # Some cameras write 0/0 for the seconds, having put a fraction in the minutes.
    if len(numbers) == 3 and math.isnan(numbers[2]):
        numbers.pop()
    return fields.degrees(numbers, _text(hemisphere))
