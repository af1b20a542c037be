"""The merged picture in a PSD or PSB file. Pillow reads only PSD of 8 bits."""

import io
import math
import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageChops

from lookalike.errors import UnreadableError
from lookalike.media import color
from lookalike.media.chunks import read_at
from lookalike.media.image import pixels
from lookalike.media.image.raster import metadata_in
from lookalike.media.metadata.record import Metadata
from lookalike.media.picture import Picture, Resolution

_HEADER = struct.Struct(">4sH6xHIIHH")
_MODES = {0: "L", 1: "L", 2: "P", 3: "RGB", 4: "CMYK", 7: "L", 8: "L", 9: "LAB"}
_PROFILE, _VERSION_INFO, _EXIF, _XMP = 1039, 1057, 1058, 1060  # ids of resources
_RAW, _PACKBITS = 0, 1


class PhotoshopReader:
    lost_pages = False

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._file_size = file, file.seek(0, io.SEEK_END)
        header = _HEADER.unpack(read_at(file, 0, _HEADER.size))
        _, self._version, self._channels, height, width, self._bits, mode = header
        if self._version not in (1, 2) or self._bits not in (1, 8, 16, 32) or not width * height:
            raise ValueError("not a Photoshop header")
        self.size, self._mode = (width, height), _MODES[mode]
        pixels.check_size(self.size)
        self._palette = self._read(self._number(4))
        self._resources = dict(_resources(self._read(self._number(4))))
        if self._resources.get(_VERSION_INFO, b"")[4:5] == b"\0":
            raise UnreadableError("it has only layers; save it with Maximize Compatibility")
        length = self._number(4 * self._version)  # PSB, version 2, has lengths twice as wide
        self._start = file.tell() + length
        # A negative count of layers says that the channel after the colours is transparency.
        is_marked = length > 0 and self._number(4 * self._version) > 0 and self._number(2) >= 0x8000
        self._colors = Image.getmodebands(self._mode)
        self._has_alpha = is_marked and self._channels > self._colors

    def memory(self, resolution: Resolution) -> int:
        per_pixel = 72 if self._bits == 32 else 8 + 4 * self._bits // 8 + 12 * self._has_alpha
        reduced = pixels.wanted_size(self.size, resolution)
        return per_pixel * math.prod(self.size) + 48 * math.prod(reduced)

    def pictures(self, resolution: Resolution) -> Iterator[Picture]:
        bands = list(self._bands())
        alpha = bands.pop() if self._has_alpha else None
        if self._bits == 32:
            light = np.dstack([np.asarray(band) for band in bands])
            np.nan_to_num(light, copy=False, posinf=1, neginf=0)
            image = color.from_light(np.broadcast_to(light, (*light.shape[:2], 3)))
            alpha = alpha and alpha.point(lambda value: value * 255).convert("L")
        else:
            image = self._merged(bands)
        del bands
        if alpha and image.mode in ("L", "RGB"):
            image.putalpha(alpha)
        yield Picture(pixels.render(image, pixels.wanted_size(self.size, resolution)), self.size)

    def metadata(self) -> Metadata:
        return metadata_in(self._resources.get(_EXIF), self._resources.get(_XMP))

    def _merged(self, bands: list[Image.Image]) -> Image.Image:
        if self._mode == "P":
            bands[0].putpalette(self._palette, "RGB;L")
            return bands[0]
        image = Image.merge(self._mode, bands)
        if self._mode == "CMYK":  # stored as the absence of ink
            image = ImageChops.invert(image)
        image.info["icc_profile"] = self._resources.get(_PROFILE)
        return image

    def _bands(self) -> Iterator[Image.Image]:
        """The channels of colour and any of transparency, in 8 bits or in floating point."""
        width, height = self.size
        row_bytes = math.ceil(width * self._bits / 8)
        self._file.seek(self._start)
        if (compression := self._number(2)) == _PACKBITS:
            count_bytes = 2 * self._version
            table = self._read(count_bytes * height * self._channels)
            lengths = np.frombuffer(table, f">u{count_bytes}").reshape(-1, height).sum(axis=1)
        elif compression != _RAW:
            raise ValueError("unknown compression")
        for channel in range(self._colors + self._has_alpha):
            if compression == _PACKBITS:
                packed = self._read(int(lengths[channel]))
                data = Image.frombytes("L", (row_bytes, height), packed, "packbits", "L").tobytes()
            else:
                data = self._read(row_bytes * height)
            if self._bits == 1:
                yield Image.frombytes("1", self.size, data, "raw", "1;I").convert("L")
            elif self._bits == 32:
                yield Image.frombytes("F", self.size, data, "raw", "F;32BF")
            else:
                yield Image.frombytes("L", self.size, data[:: self._bits // 8])  # the high bytes

    def _read(self, count: int) -> bytes:
        if self._file.tell() + count > self._file_size:
            raise EOFError
        return self._file.read(count)

    def _number(self, count: int) -> int:
        return int.from_bytes(self._read(count))


def _resources(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The id and content of each resource. Its name and content are padded to even lengths."""
    position = 0
    while position + 12 <= len(data):
        number, name_length = struct.unpack_from(">HB", data, position + 4)
        start = position + 12 + name_length // 2 * 2
        length = int.from_bytes(data[start - 4 : start])
        if number in (_PROFILE, _VERSION_INFO, _EXIF, _XMP):
            yield number, data[start : start + length]
        position = start + length + length % 2
