"""The tags of a video or sound container, as metadata."""

import dataclasses
import re
from collections.abc import Mapping

from lookalike.media.metadata import fields
from lookalike.media.metadata.record import Metadata

_VENDOR = re.compile(r"^com\.(apple\.quicktime|android)\.")
# Degrees, perhaps followed by two digits of minutes and two of seconds, then a fraction.
_ISO_6709 = re.compile(
    r"([+-])(\d{1,2})(\d\d)?(\d\d)?(\.\d+)?([+-])(\d{1,3})(\d\d)?(\d\d)?(\.\d+)?", re.ASCII
)


def read_tags(container_tags: Mapping[str, str]) -> Metadata:
    tags = {_VENDOR.sub("", key.lower()): value for key, value in container_tags.items()}

    def values(*keys: str) -> list[str]:
        return [fields.clean(tags[key]) for key in keys if key in tags]

    def first(*keys: str) -> str:
        return next(filter(None, values(*keys)), "")

    # `creation_time` is in UTC, and an export resets it; but a bare year says less still.
    local = values("creationdate", "date_recorded", "date")
    days = [date for date in local if len(date) > len("YYYY-MM")]
    return Metadata(
        taken=fields.parse_date(*days, *values("creation_time"), *local),
        place=_place(first("location.iso6709", "location")),
        camera=fields.camera(first("make", "manufacturer"), first("model")),
        caption=fields.caption(*values("title", "description", "synopsis", "comment")),
        keywords=fields.distinct(re.split("[,;]", first("keywords"))),
    )


def read_sound_tags(container_tags: Mapping[str, str]) -> Metadata:
    """A sound's metadata, with the artist and album in the caption, and genres as keywords."""
    tags = {key.lower(): value for key, value in container_tags.items()}
    named = ("title", "artist", "album", "album_artist", "composer", "description", "comment")
    common = read_tags(tags)
    return dataclasses.replace(
        common,
        caption=fields.caption(*(tags.get(key, "") for key in named)),
        keywords=fields.distinct([*common.keywords, *re.split("[,;]", tags.get("genre", ""))]),
    )


def _place(text: str) -> tuple[float, float] | None:
    match = _ISO_6709.match(text)
    if match is None:
        return None
    parts = match.groups("")
    return fields.place(_angle(*parts[:5]), _angle(*parts[5:]))


def _angle(sign: str, degrees: str, minutes: str, seconds: str, fraction: str) -> float:
    *whole, last = filter(None, (degrees, minutes, seconds))
    return fields.degrees([*map(float, whole), float(last + fraction)], "S" if sign == "-" else "N")
