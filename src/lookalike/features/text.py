"""The words in a picture, and where each line is, for searching by words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.descriptors.text_lines import Rectangle, reading_order, rectangles
from lookalike.features.base import Feature
from lookalike.geometry import Box
from lookalike.indexes.lines import RECIPE_PREFIX, Page, encode
from lookalike.indexes.transcripts import TranscriptLayout
from lookalike.media.picture import Line, Picture, Resolution
from lookalike.models import ocr
from lookalike.models.siglip import Siglip

if TYPE_CHECKING:
    from PIL.Image import Image

PROBES = Path(__file__).parent / "data"
# Projections on the probe: below the first a picture is not read, and from the second it is.
UNLIKELY, LIKELY = -0.04, 0.03
SMALLEST = 128  # pixels along a picture's long side; an icon is not read

LEGIBLE = Resolution(long=1600, strip=1000)  # at which a picture with text is decoded again
GLANCE, CLOSE_LOOK = 160_000, 700_000  # pixels that the detector sees, at most
PAGE_ASPECT = 2.0  # a longer picture gets more of those pixels, in proportion
ELONGATED = 2.0  # a line of this aspect shows by its shape which way it runs
SAMPLE = 3  # lines that settle which way up a page is
SURE, LEAST_CONFIDENCE = 0.9, 0.5
CHANGE, MOST_CHANGED = 64, 0.002  # levels of 255; the share of a line that is still the same


@dataclass(frozen=True)
class Text(Feature):
    model: str = ""  # a PP-OCR recogniser as an ONNX file; else the default
    everywhere: bool = False  # look closely at every picture, and not only at the likely ones

    name: ClassVar[str] = "text"
    layout: ClassVar[TranscriptLayout] = TranscriptLayout()
    resolution: ClassVar[Resolution] = Resolution(long=640, strip=480)  # as keypoints need

    @cached_property
    def recipe(self) -> str:
        return f"{RECIPE_PREFIX}1/{ocr.Recogniser(self.model).identity}/{self.everywhere:d}"

    def extract(self, pictures: Sequence[Picture], threads: int = 0) -> list[Array]:
        reader, values = _Reader(ocr.Recogniser(self.model), threads), []
        for picture in pictures:
            if picture.lines is not None:
                page = Page(picture.lines)
            elif self.everywhere or may_have_text(picture, threads):
                image = _legible(picture)
                lines = [_in_whole(line, image, picture) for line in reader.lines(image)]
                page = Page(lines, recognised=True)
            else:
                page = Page()
            values.append(encode(page))
        return values


def may_have_text(picture: Picture, threads: int = 0) -> bool:
    """Whether a picture is worth reading, by its embedding or, if in doubt, at a glance."""
    from lookalike.descriptors.strokes import has_row_of_strokes

    if max(picture.size) < SMALLEST:
        return False
    if picture.moment and not has_row_of_strokes(np.asarray(picture.image.convert("L"))):
        return False
    # A caption hardly changes what a frame is of.
    for model, encoding in () if picture.moment else picture.computed.items():
        if isinstance(model, Siglip) and (probe := _probe(model.identity)) is not None:
            projection = float(encoding.embedding @ probe)
            if not UNLIKELY <= projection < LIKELY:
                return projection >= LIKELY
    return any(line.elongation >= ELONGATED for line in _detect(picture.image, GLANCE, threads))


@cache
def _probe(identity: str) -> Floats | None:
    """The direction from photos to print in a model's space, from `tools/make_text_probe.py`."""
    file = PROBES / f"text-{identity}.npy"
    return np.load(file) if file.exists() else None


def _legible(picture: Picture) -> "Image":
    wanted = LEGIBLE.scale(picture.size) * picture.size[0]
    if picture.decode_again and picture.image.width < int(wanted):
        return picture.decode_again(LEGIBLE).image
    return picture.image


def _detect(image: "Image", pixels: int, threads: int) -> list[Rectangle]:
    from PIL.Image import Resampling

    short, long = sorted(image.size)
    scale = min(math.sqrt(pixels / (short * min(long, PAGE_ASPECT * short))), 1)
    width, height = (ocr.STRIDE * max(round(scale * n / ocr.STRIDE), 1) for n in image.size)
    small = np.asarray(image.resize((width, height), Resampling.BILINEAR).convert("RGB"))
    return rectangles(ocr.text_map(small, threads), image.size)


def _in_whole(line: Line, image: "Image", picture: Picture) -> Line:
    """A line of an image, in pixels of the whole picture or frame at its full size."""
    across, down = picture.size[0] / image.width, picture.size[1] / image.height
    left, top = picture.moment.crop[:2] if picture.moment else (0, 0)
    x, y, width, height = line.box.clipped(image.size)
    return Line(line.text, Box(left + x * across, top + y * down, width * across, height * down))


class _Reader:
    """Reads pictures in turn. A line that stays from one to the next is read only once."""

    def __init__(self, recogniser: ocr.Recogniser, threads: int) -> None:
        self._recogniser, self._threads = recogniser, threads
        self._known: dict[Rectangle, tuple[Array, str]] = {}  # the pixels and text of each line
        self._turns = 0  # quarters, anticlockwise, that set the page upright

    def lines(self, image: "Image") -> list[Line]:
        pixels = np.asarray(image.convert("RGB"))
        earlier, self._known, fresh = self._known, {}, {}
        for place in _detect(image, CLOSE_LOOK, self._threads):
            old = next((each for each in earlier if _coincide(place, each)), None)
            if old and _is_same(earlier[old][0], old.cut_from(pixels)):
                self._known[old] = earlier[old]
            else:
                fresh[place] = place.cut_from(pixels)
        for place, read in self._read(fresh).items():
            if read.confidence >= LEAST_CONFIDENCE:
                self._known[place] = fresh[place], read.text
        ordered = reading_order(list(self._known), self._turns)
        return [Line(self._known[place][1], place.box) for place in ordered]

    def _read(self, crops: dict[Rectangle, Array]) -> dict[Rectangle, ocr.Recognised]:
        """Most lines run the way that the page does. Any across it, as on a spine, go apart."""

        @cache
        def turned(place: Rectangle, turns: int) -> ocr.Recognised:
            return self._recogniser.read(np.rot90(crops[place], turns), self._threads)

        def best_turns(places: list[Rectangle], first: int) -> int:
            sample = sorted(places, key=lambda place: place.elongation)[len(places) // 2 :][:SAMPLE]

            def confidence(turns: int) -> float:
                return float(np.mean([turned(place, turns).confidence for place in sample]))

            is_sure = not sample or confidence(first) >= SURE
            return first if is_sure else max(first, first + 2, key=confidence)

        long = [place for place in crops if place.elongation >= ELONGATED]
        wide, tall = ([p for p in long if (p.height > p.width) == is_tall] for is_tall in (0, 1))
        turns = dict.fromkeys(wide, best_turns(wide, 0)) | dict.fromkeys(tall, best_turns(tall, 1))
        if long:
            self._turns = turns[max(wide, tall, key=len)[0]]
        return {place: turned(place, turns.get(place, self._turns)) for place in crops}


def _is_same(before: Array, now: Array) -> bool:
    return bool(np.mean(np.abs(before.astype(np.int16) - now) > CHANGE) <= MOST_CHANGED)


def _coincide(one: Rectangle, other: Rectangle) -> bool:
    slack = min(one.width, one.height) / 2
    return all(abs(a - b) < slack for a, b in zip(one[:4], other[:4], strict=True))
