"""Numbers as tables show them. Digits that start with a zero are a code, not a number."""

import re
import unicodedata
from collections.abc import Iterable

from lookalike.errors import UsageError

WHOLE = r"(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[ '\u2019%s]\d{2,3})*[ '\u2019%s]\d{3})"
SPELLINGS = {
    point: re.compile(
        rf"[-+]?(?:{WHOLE % (mark, mark)}(?:[{point}]\d*)?|[{point}]\d+)(?:e[-+]?\d+)?"
    )
    for point, mark in (".,", ",.")
}
FRACTION = re.compile(r"(\d+)/([1-9]\d*)")


def number(text: str, point: str = ".") -> float | None:
    """The value of 1950, -2.5, 1/60, $1,200.50 or 15%, which is 15."""
    text = unicodedata.normalize("NFKC", text).lower().replace("\u2212", "-")
    text = "".join(c for c in text if unicodedata.category(c) != "Sc").strip(" %")
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = f"-{text[1:-1].strip()}"
    if text.endswith("-"):
        text = f"-{text[:-1]}" if not re.fullmatch(r"\d{4}-", text) else ""  # 1950- is a span
    if match := FRACTION.fullmatch(text):
        return float(match[1]) / float(match[2])
    if not SPELLINGS[point].fullmatch(text):
        return None
    return float(re.sub(rf"[^-+\de{point}]", "", text).replace(",", "."))


def numbers(texts: Iterable[str], column: str) -> dict[str, float]:
    """The cells that are numbers. The rest of the column settles what 1,234 means."""
    readings = {text: (number(text, "."), number(text, ",")) for text in texts}
    points = any(point is not None and comma is None for point, comma in readings.values())
    commas = any(comma is not None and point is None for point, comma in readings.values())
    found = {}
    for text, (point, comma) in readings.items():
        unclear = None not in (point, comma) and point != comma
        if unclear and points == commas and (commas or "," in text):
            raise UsageError(
                f"In the column {column!r}, {text!r} may mean {point:g} or {comma:g}. "
                "Import it again with a decimal point and no thousands separators."
            )
        if (value := comma if point is None or (unclear and commas) else point) is not None:
            found[text] = value
    return found
