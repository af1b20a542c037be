"""What a picture or video file holds beyond the 8-bit pixels that are compared.

Metadata is listed and not interpreted, so that a tag or block that nothing here knows counts too.
"""

import hashlib
import io
import re
import struct
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from defusedxml.ElementTree import fromstring
from PIL import Image
from PIL.ExifTags import GPSTAGS, IFD, TAGS, Base

from lookalike.media import color, formats
from lookalike.media.chunks import iso_boxes, png_chunks
from lookalike.media.containers import open_container
from lookalike.media.image import raster, tiff
from lookalike.media.video.decoding import video_stream
from lookalike.media.video.videos import DEMUXERS

Entry = tuple[str, object]  # a name for people, and a value that is equal in a faithful copy

_OPACITY_GRID = (32, 32)
_HDR_TRANSFERS = (16, 18)  # PQ and HLG, in ITU-T H.273
_DEFAULT_DPI = (0, 1, 72, 96)
_GAIN_MAP = re.compile(rb"hdr-gain-map/1|aux:hdrgainmap|HDRGainMap|iso:ts:21496")
_ENCODER_COMMENT = re.compile(rb"Lavc[\d.]+\0?|CREATOR: gd-jpeg [^\n]*\n?")
_JPEG_MARKER = re.compile(rb"\xff([^\x00\x01\xd0-\xd8\xff])")
_LATE_GIF_EXTENSION = re.compile(rb"\0\x21[\x01\xfe\xff]")
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"

# What only says how the pixels are stored, or is listed from Pillow's reading of it.
_STORAGE_TAGS = {
    *(Base.NewSubfileType, Base.ImageWidth, Base.ImageLength, Base.BitsPerSample, Base.Compression),
    *(Base.PhotometricInterpretation, Base.FillOrder, Base.StripOffsets, Base.Orientation),
    *(Base.SamplesPerPixel, Base.RowsPerStrip, Base.StripByteCounts, Base.PlanarConfiguration),
    *(Base.XResolution, Base.YResolution, Base.ResolutionUnit, Base.Predictor, Base.ColorMap),
    *(Base.TileWidth, Base.TileLength, Base.TileOffsets, Base.TileByteCounts, Base.ExtraSamples),
    *(Base.SampleFormat, Base.JPEGTables, Base.YCbCrSubSampling, Base.YCbCrPositioning),
    *(Base.ReferenceBlackWhite, Base.XMLPacket, Base.InterColorProfile, Base.ColorSpace),
    *(Base.ExifVersion, Base.FlashPixVersion, Base.ComponentsConfiguration),
    *(Base.ExifImageWidth, Base.ExifImageHeight, IFD.Exif, IFD.GPSInfo, IFD.Interop),
}
_STORAGE_SEGMENTS = (b"JFIF\0", b"Adobe", b"ICC_PROFILE\0")
_STORAGE_CHUNKS = {
    *(b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"pHYs", b"sRGB", b"gAMA", b"cHRM", b"bKGD"),
    *(b"iCCP", b"eXIf", b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ICCP", b"EXIF", b"XMP "),
}
_STORAGE_BOXES = {b"ftyp", b"meta", b"mdat", b"free"}
_STORAGE_ITEMS = {b"hvc1", b"av01", b"grid", b"Exif"}


@dataclass(frozen=True)
class Inventory:
    listed: bool = False  # whether `metadata` is all that it has, which is never so of RAW or video
    metadata: frozenset[Entry] = frozenset()
    bits: int = 8  # of a sample
    hdr: bool = False
    lossless: bool = False
    opacity: bytes | None = None  # on a coarse grid, if anything is transparent
    is_document: bool = False  # it may show a picture, but is not a copy of one


def of_still(path: Path) -> Inventory:
    """A still's inventory. It is not `listed` if any part of the file can't be accounted for."""
    if path.suffix.lower() in (*formats.RAW_SUFFIXES, ".insp"):  # only its maker can stitch one
        return Inventory()
    try:
        with path.open("rb") as file:
            head = file.read(formats.SIGNATURE_LENGTH)
        if (formats.identify(head) or formats.WITHOUT_SIGNATURE.get(path.suffix.lower())) == "PDF":
            return Inventory(is_document=True)
        data = path.read_bytes()
        with warnings.catch_warnings(record=True, action="always") as dropped, _open(data) as image:
            return replace(_still(image, data), listed=not dropped)  # Pillow warns of broken tags
    except Exception:  # decoders raise anything
        return Inventory()


def of_video(path: Path) -> Inventory:
    """A video's depth and range."""
    try:
        with path.open("rb") as file, open_container(file, DEMUXERS) as container:
            codec = video_stream(container).codec_context
            return Inventory(
                bits=codec.format.components[0].bits if codec.format else 8,
                hdr=codec.color_trc in _HDR_TRANSFERS,
            )
    except Exception:
        return Inventory()


def pixel_digest(path: Path) -> bytes | None:
    """The SHA-256 of a still's decoded pixels, with their opacity. None if it can't be decoded."""
    try:
        with warnings.catch_warnings(action="ignore"), _open(path.read_bytes()) as image:
            return hashlib.sha256(image.convert("RGBA").tobytes()).digest()
    except Exception:
        return None


def _open(data: bytes) -> Image.Image:
    if formats.identify(data[: formats.SIGNATURE_LENGTH]) == "HEIC":
        return raster.HeicReader(io.BytesIO(data)).plugin(io.BytesIO(data))
    return Image.open(
        io.BytesIO(data), formats=["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF"]
    )


def _still(image: Image.Image, data: bytes) -> Inventory:
    name = formats.identify(data[: formats.SIGNATURE_LENGTH])
    stored = _BY_FORMAT[name or ""](image, data)
    entries = {*stored.metadata, *_exif(image), *_appearance(image)}
    if packet := image.info.get("xmp"):
        entries.update(_xmp(fromstring(packet.rstrip(b"\0")), ()))
    if getattr(image, "n_frames", 1) > 1:
        entries.add(_block("further frames", data))
    return replace(stored, metadata=frozenset(entries), opacity=_opacity(image))


def _block(name: str, data: bytes) -> Entry:
    return name, hashlib.sha256(data).digest()


def _trailer(data: bytes) -> list[Entry]:
    """What follows the picture, such as a motion photo's clip."""
    return [_block("data after the picture", data)] if data.strip(b"\0") else []


def _exif(image: Image.Image) -> Iterator[Entry]:
    exif = image.getexif()
    for tag, value in {**exif, **exif.get_ifd(IFD.Exif)}.items():
        if tag not in _STORAGE_TAGS:
            yield TAGS.get(tag, f"tag {tag}"), repr(value)
    for tag, value in exif.get_ifd(IFD.GPSInfo).items():
        yield GPSTAGS.get(tag, f"GPS tag {tag}"), repr(value)


def _xmp(element: Element, above: tuple[str, ...]) -> Iterator[Entry]:
    """Each value under its path of properties, whether it is an attribute or an element."""
    is_syntax = element.tag.startswith((_RDF, "{adobe:ns:meta/}"))
    path = above if is_syntax else (*above, element.tag)
    values = [(path, element.text or "")]
    values += [((*path, name), text) for name, text in element.items() if "xmptk" not in name]
    for names, text in values:
        if names and text.strip() and names[-1] != _RDF + "parseType":
            yield "XMP " + names[0].rpartition("}")[2], (names, text.strip())
    for child in element:
        yield from _xmp(child, path)


def _appearance(image: Image.Image) -> Iterator[Entry]:
    """What says how to show or print the pixels, unless it is what would be assumed anyway."""
    if image.mode in ("CMYK", "LAB"):
        yield f"{image.mode} colours", None
    profile = image.info.get("icc_profile")
    if profile and not _shows_as_srgb(profile):
        yield _block("a colour profile", profile)
    if (dpi := round(image.info.get("dpi", [0])[0])) not in _DEFAULT_DPI:
        yield "a print size", dpi


def _shows_as_srgb(profile: bytes) -> bool:
    primaries = Image.frombytes("RGB", (4, 1), bytes.fromhex("c04040 40c040 4040c0 606060"))
    is_rgb = profile[16:20] == b"RGB "
    return is_rgb and color.from_profile(primaries, profile).tobytes() == primaries.tobytes()


def _opacity(image: Image.Image) -> bytes | None:
    if not image.has_transparency_data:
        return None
    alpha = image.convert("RGBA").getchannel("A")
    is_opaque = alpha.getextrema()[0] == 255
    return None if is_opaque else alpha.resize(_OPACITY_GRID, Image.Resampling.BOX).tobytes()


def _jpeg(image: Image.Image, data: bytes) -> Inventory:
    entries: list[Entry] = []
    read = {image.info.get("exif"), b"http://ns.adobe.com/xap/1.0/\0" + image.info.get("xmp", b"")}
    position = 2
    while (marker := _JPEG_MARKER.search(data, position)) and marker[1] != b"\xd9":
        position = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2])
        code, body = marker[1][0], data[marker.end() + 2 : position]
        if code == 0xFE and not _ENCODER_COMMENT.fullmatch(body):
            entries.append(_block("a comment", body))
        elif code >> 4 == 0xE and body not in read and not body.startswith(_STORAGE_SEGMENTS):
            entries.append(_block("IPTC" if code == 0xED else f"an APP{code & 15} block", body))
    entries += _trailer(data[marker.end() :] if marker else b"")
    return Inventory(metadata=frozenset(entries), hdr=bool(_GAIN_MAP.search(data)))


def _png(image: Image.Image, data: bytes) -> Inventory:
    entries: list[Entry] = []
    chunks, hdr = list(png_chunks(io.BytesIO(data))), False
    if chunks[-1].kind != b"IEND":
        raise ValueError("the last chunk is missing")
    for kind, start, end in chunks:
        body = data[start + 8 : end - 4]
        hdr |= kind == b"cICP" and body[1] in _HDR_TRANSFERS
        if kind not in _STORAGE_CHUNKS and not body.startswith(b"XML:com.adobe.xmp\0"):
            is_text = kind in (b"tEXt", b"iTXt", b"zTXt")
            entries.append(_block("a note" if is_text else f"a {kind.decode()} chunk", body))
    image.load()  # Pillow finds the chunks behind the pixels only then
    entries += _trailer(data[chunks[-1].end :])
    return Inventory(metadata=frozenset(entries), bits=max(data[24], 8), hdr=hdr, lossless=True)


def _webp(image: Image.Image, data: bytes) -> Inventory:
    entries: list[Entry] = []
    position, end, lossless = 12, 8 + int.from_bytes(data[4:8], "little"), False
    while position < end:
        kind, length = struct.unpack_from("<4sI", data, position)
        lossless |= kind == b"VP8L"
        if kind not in _STORAGE_CHUNKS:
            entries.append(_block(f"a {kind.decode()} chunk", data[position:][: 8 + length]))
        position += 8 + length + length % 2
    return Inventory(metadata=frozenset(entries + _trailer(data[end:])), lossless=lossless)


def _tiff(image: Image.Image, data: bytes) -> Inventory:
    if tiff.holds_sensor_data(io.BytesIO(data), named_raw=False):
        return Inventory(metadata=frozenset([_block("sensor data", data)]))
    bits = int(np.max(image.getexif().get(Base.BitsPerSample, 1)))
    return Inventory(bits=max(bits, 8), lossless="jpeg" not in image.info["compression"])


def _gif(image: Image.Image, data: bytes) -> Inventory:
    # Pillow doesn't look for extensions behind the pixels.
    extended = image.info.keys() & {"comment", "extension"} or _LATE_GIF_EXTENSION.search(data)
    entries = [_block("a comment", data)] if extended or not data.endswith(b"\0;") else []
    return Inventory(metadata=frozenset(entries), lossless=True)


def _bmp(image: Image.Image, data: bytes) -> Inventory:
    entries = _trailer(data[int.from_bytes(data[2:6], "little") :])
    return Inventory(metadata=frozenset(entries), lossless=True)


def _heif(image: Image.Image, data: bytes) -> Inventory:
    """HEIC and AVIF, which share a container."""
    found = list(iso_boxes(io.BytesIO(data)))
    if found[-1].end < len(data):
        raise ValueError("some bytes are in no box")
    boxes = {kind: data[start:end] for kind, start, end in found}
    meta = boxes[b"meta"]
    items = re.findall(rb"infe\x02.{7}(....)|infe\x03.{9}(....)", meta, re.DOTALL)
    others = [kind for short, long in items if (kind := short or long) not in _STORAGE_ITEMS]
    layers = re.findall(rb"auxC.{4}([^\0]*)", meta, re.DOTALL)
    has_more = (
        boxes.keys() - _STORAGE_BOXES
        or others != ([b"mime"] if image.info.get("xmp") else [])
        or not all(urn.endswith((b":alpha", b":auxid:1")) for urn in layers)
    )
    entries = [_block("further layers or data", data)] if has_more else []
    primaries, transfer, matrix = 1, 1, 1
    if colors := re.search(rb"colrnclx(.{6})", meta, re.DOTALL):
        primaries, transfer, matrix = struct.unpack(">HHH", colors[1])
    if primaries > 2:  # neither sRGB's nor unspecified
        entries.append(("wider colours", primaries))
    return Inventory(
        metadata=frozenset(entries),
        bits=max(map(ord, re.findall(rb"pixi.{5}(.)", meta, re.DOTALL)), default=8),
        hdr=transfer in _HDR_TRANSFERS or bool(_GAIN_MAP.search(data)),
        lossless=matrix == 0,  # RGB is stored only so as to lose nothing
    )


_BY_FORMAT = {
    "AVIF": _heif,
    "BMP": _bmp,
    "GIF": _gif,
    "HEIC": _heif,
    "JPEG": _jpeg,
    "PNG": _png,
    "TIFF": _tiff,
    "WebP": _webp,
}
