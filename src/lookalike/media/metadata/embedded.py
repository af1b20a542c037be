"""The metadata inside a picture file: EXIF, IPTC and XMP, and which of them wins."""

from collections.abc import Callable
from dataclasses import replace

from PIL import Image, IptcImagePlugin
from PIL.ImageFile import ImageFile

from lookalike.media import text
from lookalike.media.metadata import fields
from lookalike.media.metadata.exif import read_exif
from lookalike.media.metadata.record import Metadata
from lookalike.media.metadata.xmp import read_xmp

# Datasets of IPTC's application record.
_TITLE, _KEYWORDS, _DATE, _TIME, _HEADLINE, _CAPTION = 5, 25, 55, 60, 105, 120
_CREATOR, _COPYRIGHT = 80, 116
_LOCATION = (92, 90, 95, 101)  # sublocation, city, state and country
_PROSE = (_TITLE, _KEYWORDS, _HEADLINE, _CAPTION, _CREATOR, _COPYRIGHT, *_LOCATION)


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
    return replace(
        exif.over(edited),
        caption=edited.caption or exif.caption,
        rating=exif.rating if edited.rating is None else edited.rating,
        creator=edited.creator or exif.creator,
        copyright=edited.copyright or exif.copyright,
    )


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
    if not (datasets := IptcImagePlugin.getiptcinfo(image)):
        return Metadata()

    def stored(number: int) -> list[bytes]:
        found = datasets.get((2, number)) or []
        return [value for value in (found if isinstance(found, list) else [found]) if value]

    # All are decoded together, as a single word says too little about its encoding.
    prose = [(number, value) for number in _PROSE for value in stored(number)]
    lines = b"\n".join(value.replace(b"\n", b" ").replace(b"\0", b" ") for _, value in prose)
    decoded = list(zip(prose, text.decode(lines).split("\n"), strict=False))

    def texts(*numbers: int) -> list[str]:
        return [line for (number, _), line in decoded if number in numbers]

    dates = (b" ".join([day, *stored(_TIME)]).decode("latin-1") for day in stored(_DATE))
    return Metadata(
        taken=fields.parse_date(*dates),
        taken_from="IPTC",
        caption=fields.caption(*texts(_TITLE, _HEADLINE, _CAPTION)),
        keywords=fields.distinct(texts(_KEYWORDS)),
        creator=fields.credit(*texts(_CREATOR)),
        copyright=fields.credit(*texts(_COPYRIGHT)),
        location=fields.distinct(texts(*_LOCATION)),
    )
