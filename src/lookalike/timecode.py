"""Times in a video, as people write them."""

import re

from lookalike.errors import UsageError

TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+\.?\d*|\.\d+)")


def parse(given: str | float) -> float:
    """Seconds, from a number or from 83.4, 1:23.4 or 1:01:23."""
    if not isinstance(given, str):
        if 0 <= given < float("inf"):
            return float(given)
    elif match := TIME.fullmatch(given.strip()):
        hours, minutes, seconds = (float(part or 0) for part in match.groups())
        if not (match[2] and seconds >= 60) and not (match[1] and minutes >= 60):
            return 3600 * hours + 60 * minutes + seconds
    raise UsageError(f"{given!r} is not a time. Write it as 1:23.4, or in seconds.")


def write(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02}" if hours else f"{minutes}") + f":{tenths / 10:04.1f}"
