"""The metadata inside a picture file: EXIF, IPTC and XMP, and which of them wins."""

from collections.abc import Callable
from dataclasses import replace

from PIL import Image, IptcImagePlugin
from PIL.ImageFile import ImageFile

from lookalike.media.metadata import fields
from lookalike.media.metadata.exif import read_exif
from lookalike.media.metadata.record import Metadata
from lookalike.media.metadata.xmp import read_xmp

# Datasets of IPTC's application record.
_TITLE, _KEYWORDS, _DATE, _TIME, _HEADLINE, _CAPTION = 5, 25, 55, 60, 105, 120


def read_embedded(image: ImageFile) -> Metadata:
    """The metadata in an opened file's headers. Decodes no pixels."""
    return combine(
        exif=salvage(lambda: read_exif(header_exif(image))),
        xmp=salvage(lambda: read_packet(image.info.get("xmp"))),
        iptc=salvage(lambda: _read_iptc(image)),
    )


def combine(*, exif: Metadata, xmp: Metadata, iptc: Metadata) -> Metadata:
    """The camera knows best when and where; the editor, what the picture shows."""
    edited = xmp.over(iptc)
    return replace(exif.over(edited), caption=edited.caption or exif.caption)


def salvage(read: Callable[[], Metadata]) -> Metadata:
    """What `read` finds, or nothing: a broken block must cost neither picture nor other blocks."""
    try:
        return read()
    except Exception:
        return Metadata()


def header_exif(image: Image.Image) -> Image.Exif:
    # PNG's own getexif() decodes the whole picture to look behind it.
    return Image.Image.getexif(image)


def read_packet(packet: object) -> Metadata:
    """The metadata in an embedded XMP packet, which writers often pad with NULs."""
    if isinstance(packet, str):  # a TIFF tag typed as ASCII, which Pillow decodes as Latin-1
        packet = packet.encode("latin-1")
    return read_xmp(packet.rstrip(b"\0")) if isinstance(packet, bytes) else Metadata()


def _read_iptc(image: ImageFile) -> Metadata:
    datasets = IptcImagePlugin.getiptcinfo(image) or {}

    def texts(number: int) -> list[str]:
        found = datasets.get((2, number)) or []
        values = found if isinstance(found, list) else [found]
        return [value.decode("utf-8", "replace") for value in values if value]

    return Metadata(
        taken=fields.parse_date(*(" ".join([day, *texts(_TIME)]) for day in texts(_DATE))),
        caption=fields.caption(*texts(_TITLE), *texts(_HEADLINE), *texts(_CAPTION)),
        keywords=fields.distinct(texts(_KEYWORDS)),
    )
