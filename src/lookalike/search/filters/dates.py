"""Dates as tables show them, read as ISO text."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from lookalike.tables.tables import folded

ISO = re.compile(r"\d{4}(-\d\d(-\d\d([t ][\d:]+)?)?)?")
WRITTEN = re.compile(r"(.*?)(?:[t ](\d\d?:\d\d(?::\d\d)?)(?:\.\d+)?( ?[ap]m)?(?:z|[-+][\d:]+)?)?")
CLEAR = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
ORDERS = (("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y"))


def readings(cells: Iterable[str]) -> dict[str, set[str]]:
    """What each date may mean. One 30/06/2021 in a column settles its 01/02/2021."""
    both = {cell: [_read(folded(cell), CLEAR + order) for order in ORDERS] for cell in cells}
    dates = {cell: pair for cell, pair in both.items() if any(pair)}
    fitting = [i for i in (0, 1) if all(pair[i] for pair in dates.values())] or [0, 1]
    return {cell: {pair[i] for i in fitting} - {""} for cell, pair in dates.items()}


def _read(text: str, forms: tuple[str, ...]) -> str:
    if re.fullmatch(r"\d{4}-\d\d", text):
        return text
    match = WRITTEN.fullmatch(text)
    parts = re.split(r"[-/., ]+", match[1]) if match else []
    if not match or len(parts) != 3 or not parts[2].isdigit():
        return ""
    for form in forms:
        with suppress(ValueError):
            day = datetime.strptime(" ".join(parts), form).date().isoformat()
            return f"{day} {_clock(match[2], match[3])}" if match[2] else day
    return ""


def _clock(time: str, half: str | None) -> str:
    hour, _, rest = time.partition(":")
    return f"{int(hour) % 12 + 12 * ('p' in half) if half else int(hour):02}:{rest}"
