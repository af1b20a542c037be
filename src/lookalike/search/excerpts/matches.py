"""Where an excerpt was found."""

from dataclasses import replace
from typing import NamedTuple

from lookalike.search.hits import Hit


class Match(NamedTuple):
    """The span of a stored video or sound that an example matches, in seconds."""

    content: int
    item: int  # the key frame or window nearest to its middle
    start: float
    end: float
    offset: float  # the example's own time plus this is the time in the content
    score: float  # from GOOD to 1

    def timed(self, hit: Hit) -> Hit:
        middle = (self.start + self.end) / 2
        return replace(hit, start=self.start, end=self.end, time=middle, offset=self.offset)
