"""Readers for the formats that Pillow decodes."""

import io
import logging
import math
import re
import struct
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, cast

from PIL import AvifImagePlugin, Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.ExifTags import Base
from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile, PngStream
from PIL.TgaImagePlugin import TgaImageFile
from PIL.WebPImagePlugin import WebPImageFile

from lookalike.media import color
from lookalike.media.image import jpeg, pixels
from lookalike.media.image.pixels import Size
from lookalike.media.metadata.embedded import header_exif, read_embedded
from lookalike.media.metadata.record import Metadata
from lookalike.media.picture import Picture, Resolution

# Pillow takes these settings only as globals.
Image.MAX_IMAGE_PIXELS = pixels.MAX_PIXELS
AvifImagePlugin.DEFAULT_MAX_THREADS = 1
logging.getLogger("PIL").addHandler(logging.NullHandler())


def metadata_in(exif: bytes | None, xmp: bytes | None) -> Metadata:
    """The metadata in the EXIF and XMP blocks of a file that Pillow does not open."""
    carrier = Image.Image()
    carrier.info = {name: block for name, block in (("exif", exif), ("xmp", xmp)) if block}
    return read_embedded(cast(ImageFile, carrier))


class RasterReader:
    """The first frame of a file. Each subclass names one Pillow plugin, so no other can run."""

    plugin: type[ImageFile]
    decoder_bytes_per_pixel = 0  # held by the codec, beside Pillow's own copy
    lost_pages = False

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._file_size = file.seek(0, io.SEEK_END)
        self._header = self._open()  # never loaded, so it holds no pixels
        pixels.check_size(self._header.size)
        self._orientation = self._read_orientation()
        self.size = pixels.turned(self._header.size, self._orientation)

    def memory(self, resolution: Resolution) -> int:
        stored = self._header.size
        decoder = 2 * self._file_size + self.decoder_bytes_per_pixel * math.prod(stored)
        wanted = pixels.wanted_size(stored, resolution)
        return decoder + pixels.render_memory(self._header, stored, wanted)

    def pictures(self, resolution: Resolution) -> Iterator[Picture]:
        yield Picture(self._decode(pixels.wanted_size(self._header.size, resolution)), self.size)

    def metadata(self) -> Metadata:
        return read_embedded(self._header)

    def _open(self) -> ImageFile:
        self._file.seek(0)
        return self.plugin(self._file)

    def _decode(self, wanted: Size) -> Image.Image:
        image = self._open()
        image.draft(None, wanted)
        image.load()
        return pixels.render(image, wanted, self._orientation, reuse=True)

    def _read_orientation(self) -> int:
        try:
            return int(header_exif(self._header).get(Base.Orientation, 1))
        except Exception:  # broken EXIF must not cost the picture
            return 1


class BmpReader(RasterReader):
    plugin = BmpImageFile


class GifReader(RasterReader):
    plugin = GifImageFile


class _Tga(TgaImageFile):
    def load_end(self) -> None:
        super().load_end()
        # Many writers leave the fourth byte of a pixel at zero, and mean no transparency.
        if self.mode == "RGBA" and not self.im.getband(3).getbbox():
            self.im.fillband(3, 255)


class TgaReader(RasterReader):
    plugin = _Tga


class WebpReader(RasterReader):
    plugin = WebPImageFile
    decoder_bytes_per_pixel = 12


class _CutOffJpeg(JpegImageFile):
    """Ends a JPEG that lacks its end. `LOAD_TRUNCATED_IMAGES` would blank other formats."""

    _end_marker = jpeg.END

    def load_read(self, read_bytes: int) -> bytes:
        data = super().load_read(read_bytes)
        if not data:
            data, self._end_marker = self._end_marker, b""
        return data


class JpegReader(RasterReader):
    """Stereo partners, gain maps and motion clips follow the first picture, and are not read."""

    plugin = _CutOffJpeg

    def memory(self, resolution: Resolution) -> int:
        stored, draft = self._header.size, self._open()
        wanted = pixels.wanted_size(stored, resolution)
        draft.draft(None, wanted)
        # A progressive file keeps every 16-bit coefficient until its last scan.
        coefficients = (
            math.prod(stored) * len(draft.getbands()) if "progressive" in draft.info else 0
        )
        return 2 * coefficients + pixels.render_memory(draft, draft.size, wanted)


class PngReader(RasterReader):
    """Pillow finds late metadata only by decoding, and gives up at a broken chunk of it."""

    plugin = PngImageFile

    def __init__(self, file: BinaryIO) -> None:
        self._chunks = PngStream(file)
        if broken := self._skim(file):
            file.seek(0)
            data = bytearray(file.read())
            for span in reversed(broken):
                del data[span]
            file = io.BytesIO(data)
        super().__init__(file)

    def _skim(self, file: BinaryIO) -> list[slice]:
        """Read the metadata chunks, stepping over the others, and return where broken ones lie."""
        broken = []
        file.seek(8)
        with suppress(struct.error, SyntaxError):  # a cut or damage, for decoding to judge
            while (chunk := self._chunks.read())[0] != b"IEND":
                kind, start, length = chunk
                span = slice(start - 8, start + length + 4)  # with length, type and checksum
                if kind in {b"eXIf", b"iCCP", b"iTXt", b"tEXt", b"zTXt"}:
                    try:
                        self._chunks.crc(kind, self._chunks.call(kind, start, length))
                    except Exception:
                        broken.append(span)
                file.seek(span.stop)
        return broken

    def _open(self) -> ImageFile:
        image = super()._open()
        image.info = self._chunks.im_info | image.info
        return image


class _CodePointReader(RasterReader, ABC):
    """A format that may name its colours by H.273 code points instead of an ICC profile."""

    @abstractmethod
    def _code_points(self) -> tuple[int, int] | None:
        """The colour primaries and the transfer function."""

    def _decode(self, wanted: Size) -> Image.Image:
        image = super()._decode(wanted)
        code_points = None if self._header.info.get("icc_profile") else self._code_points()
        return color.from_code_points(image, *code_points) if code_points else image


class AvifReader(_CodePointReader):
    plugin = AvifImagePlugin.AvifImageFile
    decoder_bytes_per_pixel = 12

    def __init__(self, file: BinaryIO) -> None:
        try:
            super().__init__(file)
        except (SyntaxError, ValueError):
            # libavif refuses a file for broken EXIF, but passes over items of unknown type.
            file.seek(0)
            super().__init__(io.BytesIO(file.read().replace(b"Exif", b"skip", 1)))

    def _code_points(self) -> tuple[int, int] | None:
        # Pillow does not pass on the colour box. The first one is the main picture's.
        self._file.seek(0)
        box = re.search(rb"colrnclx(....)", self._file.read(16_384), re.DOTALL)
        return struct.unpack(">HH", box[1]) if box else None


class HeicReader(_CodePointReader):
    """The primary picture, upright from libheif. `draft` picks a large enough thumbnail."""

    decoder_bytes_per_pixel = 5

    def __init__(self, file: BinaryIO) -> None:
        from pillow_heif import options
        from pillow_heif.as_plugin import HeifImageFile

        options.DECODE_THREADS = 1
        self.plugin = HeifImageFile
        super().__init__(file)

    def _read_orientation(self) -> int:
        return 1

    def _code_points(self) -> tuple[int, int] | None:
        box = self._header.info.get("nclx_profile")
        return (box["color_primaries"], box["transfer_characteristics"]) if box else None
