import struct
from datetime import datetime

import pytest
from PIL.ExifTags import GPS, Base
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import IFDRational

from lookalike.media.metadata.record import Metadata
from tests.media.samples import (
    WITH_METADATA,
    difference,
    encode,
    exif_block,
    metadata,
    pixels,
    png_chunk,
    scene,
    xmp_packet,
)

TAKEN = datetime(2019, 7, 24, 11, 25, 40)
SANTIAGO = {
    GPS.GPSLatitudeRef: "S",
    GPS.GPSLatitude: (33.0, 30.0, 0.0),
    GPS.GPSLongitudeRef: "W",
    GPS.GPSLongitude: (70.0, 37.0, 30.0),
}
EXIF = exif_block(
    {Base.Make: "Acme", Base.Model: "One", Base.ImageDescription: "Café 写真".encode()},
    {Base.DateTimeOriginal: "2019:07:24 11:25:40"},
    SANTIAGO,
)
FACTS = Metadata(TAKEN, (-33.5, -70.625), "Acme One", "Café 写真")
XMP = xmp_packet("<dc:title>Dusk</dc:title><dc:subject>sea</dc:subject>").encode()


def from_exif(*directories, **options):
    return metadata(encode(scene(), "JPEG", exif=exif_block(*directories, **options)))


def with_iptc(jpeg, datasets):
    records = b"".join(struct.pack(">BBBH", 28, 2, n, len(text)) + text for n, text in datasets)
    body = b"Photoshop 3.0\0" + b"8BIM\4\4\0\0" + struct.pack(">I", len(records)) + records
    return jpeg[:2] + b"\xff\xed" + struct.pack(">H", len(body) + 2) + body + jpeg[2:]


@pytest.mark.parametrize("file_format", [name for name in WITH_METADATA if name != "TIFF"])
def test_exif(file_format):
    assert metadata(encode(scene(), file_format, exif=EXIF)) == FACTS


def test_tiff_tags_and_xmp():
    tags = {Base.Model: "One", Base.XMLPacket: XMP, Base.GPSInfo: SANTIAGO}
    found = metadata(encode(scene(), "TIFF", tiffinfo=tags))
    assert found == Metadata(None, FACTS.place, "One", "Dusk", ("sea",))


@pytest.mark.parametrize("file_format", ["JPEG", "WEBP", "AVIF", "HEIF"])
def test_padded_xmp(file_format):
    assert metadata(encode(scene(), file_format, xmp=XMP + b"\0\0")).caption == "Dusk"


def test_png_metadata_after_the_pixels_is_read_without_decoding(monkeypatch):
    plain = encode(scene(), "PNG")
    late = png_chunk(b"eXIf", EXIF[6:]) + png_chunk(b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + XMP)
    monkeypatch.setattr(PngImageFile, "load", lambda _: pytest.fail("decoded"))
    found = metadata(plain[:-12] + late + plain[-12:])
    assert (found.taken, found.keywords) == (TAKEN, ("sea",))


def test_iptc():
    datasets = [(5, "Été".encode()), (120, b"At the lake"), (25, b"swim"), (25, "湖".encode())]
    data = with_iptc(encode(scene(), "JPEG"), [*datasets, (55, b"20190724"), (60, b"112540+0300")])
    assert metadata(data) == Metadata(TAKEN, caption="Été\nAt the lake", keywords=("swim", "湖"))


def test_the_camera_dates_a_picture_and_the_editor_describes_it():
    jpeg = encode(scene(), "JPEG", exif=EXIF, xmp=XMP)
    found = metadata(with_iptc(jpeg, [(55, b"20010101"), (120, b"Old"), (25, b"sky")]))
    assert (found.taken, found.caption, found.keywords) == (TAKEN, "Dusk", ("sea", "sky"))


@pytest.mark.parametrize(
    "text", ["0000:00:00 00:00:00", "    :  :     :  :  ", "1970:01:01 00:00:00", "2255:01:01"]
)
def test_nonsense_and_edit_times_are_no_date(text):
    found = from_exif({Base.DateTime: "2020:01:01 10:00:00"}, {Base.DateTimeOriginal: text})
    assert found.taken is None


@pytest.mark.parametrize(
    "change",
    [
        {GPS.GPSLatitude: (0.0, 0.0, 0.0), GPS.GPSLongitude: (0.0, 0.0, 0.0)},
        {GPS.GPSLatitude: (IFDRational(0, 0),) * 3},
        {GPS.GPSLatitude: (91.0, 0.0, 0.0)},
        {GPS.GPSStatus: "V"},
    ],
)
def test_no_fix_is_no_place(change):
    assert from_exif(gps=SANTIAGO | change).place is None


@pytest.mark.parametrize(
    ("make", "model", "camera"),
    [
        ("NIKON CORPORATION", "NIKON D70", "NIKON D70"),
        ("Apple", "iPhone 8\0junk", "Apple iPhone 8"),
        ("SONY  ", "", "SONY"),
    ],
)
def test_the_make_is_named_once(make, model, camera):
    assert from_exif({Base.Make: make, Base.Model: model}).camera == camera


@pytest.mark.parametrize("text", ["OLYMPUS DIGITAL CAMERA   ", "SONY DSC", r"DCIM\100GOPRO", " "])
def test_boilerplate_is_no_caption(text):
    assert from_exif({Base.ImageDescription: text}).caption == ""


@pytest.mark.parametrize("text", ["My new digital camera", "\N{SPARKLES}"])
def test_what_people_write_is_a_caption(text):
    assert from_exif({Base.ImageDescription: text.encode()}).caption == text


@pytest.mark.parametrize(("endian", "encoding"), [("<", "utf-16-le"), (">", "utf-16-be")])
def test_windows_tags_and_user_comment(endian, encoding):
    windows = {Base.XPTitle: "Москва\0", Base.XPKeywords: "snow; 雪\0"}
    found = from_exif(
        {tag: text.encode("utf-16-le") for tag, text in windows.items()},
        {Base.UserComment: b"UNICODE\0" + "très froid".encode(encoding)},
        endian=endian,
    )
    assert (found.caption, found.keywords) == ("Москва\ntrès froid", ("snow", "雪"))


@pytest.mark.parametrize("text", ["Genève", "España", "Tromsø", "© 2005 Müller, 5 €"])
def test_accents_survive(text):
    stored = text.encode()
    assert from_exif({Base.ImageDescription: stored}).caption == text
    iptc = b"\x1c\x02\x19" + len(stored).to_bytes(2) + stored
    block = b"Photoshop 3.0\x008BIM\4\4\0\0" + len(iptc).to_bytes(4) + iptc
    segment = b"\xff\xed" + (len(block) + 2).to_bytes(2) + block
    assert metadata(encode(scene(), "JPEG", extra=segment)).keywords == (text,)


def test_invalid_text_becomes_valid_unicode():
    found = from_exif({Base.ImageDescription: "café\1".encode(), Base.XPTitle: b"a\0\0\xd8b\0"})
    assert found.caption == "a\ufffdb\ncafé"


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF"])
@pytest.mark.parametrize(
    "junk", [b"II*\0\xff\xff\xff\x7f", b"II*\0\x08\0\0\0\xff\xff", b"nonsense"]
)
def test_broken_exif_does_not_cost_the_picture(file_format, junk):
    data = encode(scene(), file_format, exif=EXIF)
    start = data.index(b"II*\0")
    if file_format == "PNG":
        end = start + len(EXIF) - 6 + 4
        data = data[: start - 8] + png_chunk(b"eXIf", junk) + data[end:]
    else:
        data = data[:start] + junk + data[start + len(junk) :]
    assert difference(pixels(data), scene()) < 6
    assert metadata(data) in (Metadata(), FACTS)


@pytest.mark.parametrize("position", [33, -12], ids=["before pixels", "after pixels"])
@pytest.mark.parametrize(
    "chunk",
    [png_chunk(b"tEXt", b"Title\0Dusk")[:-4] + bytes(4), png_chunk(b"zTXt", b"Title\0\7junk")],
    ids=["checksum", "compression"],
)
def test_a_broken_png_chunk_does_not_cost_the_picture(position, chunk):
    plain = encode(scene(), "PNG")
    assert difference(pixels(plain[:position] + chunk + plain[position:]), scene()) == 0


def test_broken_xmp_does_not_cost_the_exif():
    assert metadata(encode(scene(), "JPEG", exif=EXIF, xmp=XMP[:-30])) == FACTS
