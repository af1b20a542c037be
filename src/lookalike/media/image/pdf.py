"""PDF documents, drawn page by page by PDFium.

PDFium has no network code, and runs scripts only in a form environment, which is never made here.
"""

import math
import re
import threading
from collections.abc import Container, Iterator
from contextlib import closing, contextmanager, suppress
from typing import BinaryIO, NamedTuple

import pypdfium2 as pdfium
from PIL import Image
from pypdfium2 import raw

from lookalike.errors import UnreadableError
from lookalike.media import limits
from lookalike.media.chunks import read_at
from lookalike.media.image import pdf_text, pixels
from lookalike.media.image.pixels import Size
from lookalike.media.metadata import fields
from lookalike.media.metadata.record import DIGITIZED, Metadata
from lookalike.media.picture import Picture, Resolution

PIXELS_PER_POINT = 300 / 72
LEAST_SIDE, MOST_SIDE = 1024, 8192  # pixels along a page
SCAN_SHARE = 0.25  # of a page; images that cover more may be where its text is

_HEADER_WITHIN = 1024  # bytes
_DEEPEST_NESTING = 16
_BYTES_PER_PIXEL = {"CCITTFaxDecode": 1, "JBIG2Decode": 1, "JPXDecode": 20}  # in decoding; else 6
_BYTES_PER_OBJECT = 500
_REFUSALS = {
    raw.FPDF_ERR_PASSWORD: "encrypted PDF, which needs a password",
    raw.FPDF_ERR_SECURITY: "encrypted PDF, of an unsupported kind",
}
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)")

_lock = threading.Lock()  # no two threads may be in PDFium at once, even for different documents


class PdfReader:
    def __init__(self, file: BinaryIO, pages: Container[int]) -> None:
        if b"%PDF-" not in read_at(file, 0, _HEADER_WITHIN):
            raise UnreadableError("not a PDF, whatever its name")
        self._file = file
        self.lost_pages = False
        with self._document() as document:
            self.page_count = len(document)
            limits.check(self.page_count, limits.PAGES, "pages")
            every = range(1, self.page_count + 1)
            self._numbers = [number for number in every if number in pages]
            self.size = _first_size(document, self._numbers or [1])

    def memory(self, resolution: Resolution) -> int:
        peak = 0
        for number in self._numbers:
            with suppress(pdfium.PdfiumError, UnreadableError), self._page(number) as page:
                wanted = pixels.wanted_size(_in_pixels(page.get_size()), resolution)
                peak = max(peak, _survey(page).memory + 16 * math.prod(wanted))
        return peak

    def pictures(self, resolution: Resolution) -> Iterator[Picture]:
        """The readable pages, under their own numbers. Fails only if there is none."""
        failures = []
        for number in self._numbers:
            try:
                picture = self._picture(number, resolution)
            except (pdfium.PdfiumError, UnreadableError) as error:
                self.lost_pages = True
                failures.append(error)
            else:
                yield picture
        if failures and len(failures) == len(self._numbers):
            raise failures[0]

    def metadata(self) -> Metadata:
        with self._document() as document:
            title, subject, author, keywords, created = map(
                document.get_metadata_value,
                ("Title", "Subject", "Author", "Keywords", "CreationDate"),
            )
        date = _DATE.match(created)
        taken = date and fields.parse_date(date.expand(r"\1-\2-\3T\4:\5:\6"))
        return Metadata(
            taken=taken,
            taken_from=DIGITIZED if taken else "",
            caption=fields.caption(title, subject),
            keywords=fields.distinct(re.split("[,;]", keywords)),
            creator=fields.credit(author),
        )

    def _picture(self, number: int, resolution: Resolution) -> Picture:
        with self._page(number) as page:
            size, survey = _in_pixels(page.get_size()), _survey(page)
            image = _drawn(page, pixels.wanted_size(size, resolution))
            is_scan = survey.image_area > SCAN_SHARE * math.prod(page.get_size())
            lines = pdf_text.lines(page, size, may_be_stamp=is_scan and not survey.hidden_text)
        return Picture(image, size, number if self.page_count > 1 else None, lines=lines)

    @contextmanager
    def _document(self) -> Iterator[pdfium.PdfDocument]:
        """The document, opened anew each time, as PDFium keeps all that it has read of one."""
        with _lock:
            try:
                document = pdfium.PdfDocument(self._file)
            except pdfium.PdfiumError as error:
                if error.err_code in _REFUSALS:
                    raise UnreadableError(_REFUSALS[error.err_code]) from error
                raise
            with closing(document):
                yield document

    @contextmanager
    def _page(self, number: int) -> Iterator[pdfium.PdfPage]:
        with self._document() as document, closing(document[number - 1]) as page:
            yield page


def _first_size(document: pdfium.PdfDocument, numbers: list[int]) -> Size:
    """The size of the first of these pages that has one."""
    for number in numbers[:-1]:
        with suppress(pdfium.PdfiumError):
            return _in_pixels(document.get_page_size(number - 1))
    return _in_pixels(document.get_page_size(numbers[-1] - 1))


def _in_pixels(points: tuple[float, float]) -> Size:
    scale = min(max(PIXELS_PER_POINT * max(points), LEAST_SIDE), MOST_SIDE) / max(points)
    return max(1, round(points[0] * scale)), max(1, round(points[1] * scale))


def _drawn(page: pdfium.PdfPage, size: Size) -> Image.Image:
    flags = raw.FPDF_ANNOT | raw.FPDF_RENDER_LIMITEDIMAGECACHE
    with closing(pdfium.PdfBitmap.new_native(*size, raw.FPDFBitmap_BGRx)) as bitmap:
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, *size)
        raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, *size, 0, flags)
        return Image.frombytes("RGB", size, bytes(bitmap.buffer), "raw", "BGRX", bitmap.stride)


class _Survey(NamedTuple):
    memory: int  # bytes, to draw the page
    image_area: float  # in square points
    hidden_text: bool  # as OCR programs lay over a scan


def _survey(page: pdfium.PdfPage) -> _Survey:
    """What a page is made of, with no image decoded. Refuses an image beyond the limits."""
    memory, image_area, hidden_text = 0, 0.0, False
    zooms = [1.0]  # by how much the groups around an object scale its area, at each depth
    for part in page.get_objects(max_depth=_DEEPEST_NESTING):
        memory += _BYTES_PER_OBJECT
        if part.type == raw.FPDF_PAGEOBJ_FORM:
            zooms[part.level + 1 :] = [zooms[part.level] * _area(part)]
        elif part.type == raw.FPDF_PAGEOBJ_IMAGE:
            pixels.check_size(size := part.get_px_size())
            depth = max((_BYTES_PER_PIXEL.get(name, 6) for name in part.get_filters()), default=6)
            memory += depth * math.prod(size)
            image_area += zooms[part.level] * _area(part)
        elif part.type == raw.FPDF_PAGEOBJ_TEXT:
            mode = raw.FPDFTextObj_GetTextRenderMode(part)
            hidden_text |= mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE
    return _Survey(memory, image_area, hidden_text)


def _area(part: pdfium.PdfObject) -> float:
    """The area to which an object's matrix takes the unit square, which is all of an image."""
    matrix = part.get_matrix()
    return float(abs(matrix.a * matrix.d - matrix.b * matrix.c))
