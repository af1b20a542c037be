"""Dates in the names that phones, messengers and screenshot tools give to files."""

import os
import re
from datetime import datetime

from lookalike.media.metadata import fields
from lookalike.media.metadata.record import Metadata

FROM_NAME = "the name"
_FLAGS = re.IGNORECASE | re.VERBOSE

# What may follow a day: "_101500123", " at 9.15.00 PM", "-10h15m00s" or "_10-15-00".
_TIME = r"""
    (?: [-_T\s]? | \s[^\W\d]{1,3}\s(?:las?\s)? )
    (?P<hour> [01]\d | 2[0-3] | (?<=\s)\d(?=[.:]) ) (?P<mark> [-_.:h]? )
    (?P<minute> [0-5]\d ) (?: (?P=mark) | m ) (?P<second> [0-5]\d ) (?: \d{3} )? (?!\d)
    (?: \s? (?P<half> [ap] ) \.? \s? m (?![a-z]) )?
"""
_PACKED_DAY = r"(?P<year> 19[89]\d | 20\d\d ) (?P<month> \d\d ) (?P<day> \d\d )"
_MAKERS = r"""
    img | vid | aud | ptt | ptv | stk | pxl | mvimg | pano | burst | wp | video | photo
    | screenshot | screenrecord(?:ing|er)? | scan | rec(?:ording)?
"""
_PATTERNS = [
    re.compile(pattern, _FLAGS)
    for pattern in (
        rf"""(?<!\d) (?P<year> \d{{4}} ) (?P<dash> [-_.] ) (?P<month> \d\d ) (?P=dash)
             (?P<day> \d\d ) (?: {_TIME} | (?!\d) )""",
        rf"(?<!\d) {_PACKED_DAY} {_TIME}",
        # Eight digits alone may be any number, so they must follow a known word or begin the name.
        rf"(?<![a-z]) (?: {_MAKERS} ) [-_\s]? {_PACKED_DAY} (?!\d)",
        rf"^ {_PACKED_DAY} (?! [^\W_] | _[\da-f]{{6}} )",  # not Flickr's or Facebook's numbers
        # Telegram's exports.
        rf"@ (?P<day> \d\d ) - (?P<month> \d\d ) - (?P<year> \d{{4}} ) {_TIME}",
    )
]
# Facebook, WeChat and KakaoTalk count milliseconds since 1970.
_MILLISECONDS = re.compile(r"(?:fb_img_|mmexport|wx_camera_|kakaotalk_)(1\d{12})(?!\d)", _FLAGS)
_IN_UTC = re.compile(r"^pxl_\d{8}_\d{9} | ^\d{8}_\d{9}_ios", _FLAGS)  # Pixels and OneDrive


def read_name(name: str) -> Metadata:
    """The date in a file's name, if it has one. A day without a time is its midnight."""
    stem = os.path.splitext(name)[0]
    if counted := _MILLISECONDS.match(stem):
        taken = fields.unix_time(int(counted[1]) // 1000)
    else:
        matches = (match for pattern in _PATTERNS for match in pattern.finditer(stem))
        taken = next(filter(None, map(_clock, matches)), None)
        taken = fields.in_utc(taken) if _IN_UTC.match(stem) else taken
    return Metadata(taken=taken, taken_from=FROM_NAME if taken else "")


def _clock(match: re.Match[str]) -> datetime | None:
    parts = match.groupdict()
    if "00" in (parts["month"], parts["day"]):
        return None
    text = "{year}-{month}-{day}".format_map(parts)
    if parts.get("hour"):
        hour = int(parts["hour"])
        if parts["half"]:
            hour = hour % 12 + (12 if parts["half"].lower() == "p" else 0)
        text += f"T{hour:02}:{parts['minute']}:{parts['second']}"
    return fields.parse_date(text)
