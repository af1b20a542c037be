"""The text layer of a PDF's page, as lines with boxes."""

import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from lookalike.geometry import Box
from lookalike.media import limits
from lookalike.media.image.pixels import Size
from lookalike.media.metadata.fields import clean
from lookalike.media.picture import Line

LONGEST_STAMP = 300  # letters: a page number, a date, a library's terms of use
MOST_UNKNOWN = 0.2  # share of the characters whose font does not say what they are

_UNKNOWN = "\ufffd"
_NOT_TEXT = ("Cc", "Co", "Cn")  # Unicode's categories: control, private and unassigned


class _Character(NamedTuple):
    text: str
    bounds: tuple[float, float, float, float] | None  # left, bottom, right, top, if in its line


def lines(page: pdfium.PdfPage, size: Size, *, may_be_stamp: bool) -> list[Line] | None:
    """The lines on a page of `size` pixels, or None if it is better read from its pixels.

    With `may_be_stamp`, a little text is taken for something that was printed over a scan.
    """
    with closing(page.get_textpage()) as layer:
        found = [line for row in _rows(layer) if (line := _line(row, page, size))]
    text = "".join(line.text for line in found).replace(" ", "")
    if text.count(_UNKNOWN) > MOST_UNKNOWN * len(text):
        return None
    if sum(map(str.isalpha, text)) <= (LONGEST_STAMP if may_be_stamp else 0):
        return None
    cleaned = (Line(clean(line.text.replace(_UNKNOWN, " ")), line.box) for line in found)
    return [line for line in cleaned if line.text]


def _rows(layer: pdfium.PdfTextPage) -> Iterator[list[_Character]]:
    """The characters of each line. A word that is split over two lines is whole in the first."""
    row: list[_Character] = []
    is_split = False
    for index in range(min(layer.count_chars(), limits.PAGE_CHARACTERS)):
        text = chr(min(raw.FPDFText_GetUnicode(layer, index), 0x10FFFF))
        if raw.FPDFText_IsHyphen(layer, index) == 1:
            is_split = True
        elif text in "\r\n" or (is_split and text.isspace()):
            yield row
            row, is_split = [], False
        elif text.isspace():
            row.append(_Character(" ", None))
        else:
            is_unmapped = raw.FPDFText_HasUnicodeMapError(layer, index) == 1
            if is_unmapped or unicodedata.category(text) in _NOT_TEXT:
                text = _UNKNOWN
            row.append(_Character(text, None if is_split else layer.get_charbox(index)))
    yield row


def _line(row: Sequence[_Character], page: pdfium.PdfPage, size: Size) -> Line | None:
    """A row of characters as a line, unless none of it is on the page."""
    if not (bounds := [character.bounds for character in row if character.bounds]):
        return None
    lefts, bottoms, rights, tops = zip(*bounds, strict=True)
    to_pixels = pdfium.PdfPosConv(page, (0, 0, *size, 0)).to_bitmap
    (x0, y0), (x1, y1) = to_pixels(min(lefts), min(bottoms)), to_pixels(max(rights), max(tops))
    box = Box(min(x0, x1), min(y0, y1), abs(x1 - x0) or 1, abs(y1 - y0) or 1).clipped(size)
    # PDFium gives a character beyond the first 65,536 as two halves.
    halves = "".join(character.text for character in row).encode("utf-16-le", "surrogatepass")
    return Line(halves.decode("utf-16-le", "replace"), box) if box.width and box.height else None
