"""Whether two pages that look alike have other numbers on them, by their lines of text."""

import re
from collections import Counter
from collections.abc import Iterable

NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
LEAST_UNCHANGED = 3  # lines, to show that two readings from pixels are steady


def differ(first: Iterable[str], second: Iterable[str], recognised: bool) -> bool:
    """Whether a line of one is in the other with other numbers, as on two invoices of one form.

    `recognised` text was read from pixels. Misreadings and crops spoil letters as well as digits,
    so there such lines must outnumber the lines that differ in any other way.
    """
    ours, theirs = (Counter("".join(t.split()).casefold() for t in ts) for ts in (first, second))
    gone, new = ours - theirs, theirs - ours
    renumbered = (_forms(gone) & _forms(new)).total()
    if not recognised:
        return renumbered > 0
    others = max(gone.total(), new.total()) - renumbered
    return renumbered > others and (ours & theirs).total() >= LEAST_UNCHANGED


def _forms(lines: Counter[str]) -> Counter[str]:
    """The lines with all numbers made alike."""
    return Counter(NUMBER.sub("0", line) for line in lines.elements())
