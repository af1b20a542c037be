"""Values that are a picture's lines of text."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Array
from lookalike.geometry import Box
from lookalike.media.picture import Line

RECIPE_PREFIX = "lines/"  # by which the store knows such values


class Page(NamedTuple):
    lines: Sequence[Line] = ()
    recognised: bool = False  # read from pixels, so it may have mistakes


def encode(page: Page) -> Array:
    """A value. It is never empty, as segments are merged by the size of their values."""
    rows = [(text, [round(float(number), 1) for number in box]) for text, box in page.lines]
    return np.frombuffer(json.dumps([rows, page.recognised]).encode(), np.uint8)


def decode(data: bytes | None) -> Page:
    rows, recognised = json.loads(data) if data else ((), False)
    return Page([Line(text, Box(*box)) for text, box in rows], recognised)
