"""OpenEXR files: the colours of the first part, tone-mapped."""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from typing import Any, BinaryIO

import numpy as np
import OpenEXR
from PIL import Image

from lookalike.arrays import Array, Floats
from lookalike.errors import UnreadableError
from lookalike.media import color, limits
from lookalike.media.image import pixels
from lookalike.media.image.pixels import Size
from lookalike.media.metadata import fields
from lookalike.media.metadata.record import Metadata
from lookalike.media.picture import Picture, Resolution

_BRIGHTEST = 65_504  # that half precision holds


class ExrReader:
    lost_pages = False

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        headers = [dict(part.header) for part in self._open(header_only=True).parts]
        if any(h.get("type") in (OpenEXR.deepscanline, OpenEXR.deeptile) for h in headers):
            raise UnreadableError("unsupported format: deep OpenEXR")
        self._header = headers[0]
        self.size = _size(self._header["displayWindow"])
        pixels.check_size(self.size)
        self._samples = sum(math.prod(_size(h["dataWindow"])) * len(h["channels"]) for h in headers)
        most = max(self._samples, math.prod(self.size))
        limits.check(most, limits.EXR_MEGASAMPLES * 10**6, "samples in its channels")

    def memory(self, resolution: Resolution) -> int:
        factor = pixels.reduction(self.size, pixels.wanted_size(self.size, resolution))
        return 4 * self._samples + math.prod(self.size) * (12 + 100 // factor**2)

    def pictures(self, resolution: Resolution) -> Iterator[Picture]:
        wanted = pixels.wanted_size(self.size, resolution)
        factor = pixels.reduction(self.size, wanted)
        channels = self._open(header_only=False).channels()
        colors, alpha = _chosen(list(channels))
        light = np.dstack([self._reduced(channels[name].pixels, factor) for name in colors])
        opacity = self._reduced(channels[alpha].pixels, factor).clip(0, 1) if alpha else None
        if opacity is not None and not opacity.any():  # a render's pass of light alone
            opacity = None
        if opacity is not None:  # the colours are stored multiplied by it
            light /= np.maximum(opacity, 1 / 255)[..., None]
        image = color.from_light(light, self._header.get("chromaticities"))
        if opacity is not None:
            image.putalpha(Image.fromarray(np.rint(255 * opacity).astype(np.uint8)))
        yield Picture(pixels.render(image, wanted), self.size)

    def metadata(self) -> Metadata:
        return Metadata(
            taken=fields.parse_date(self._header.get("capDate", "")),
            taken_from="the header",
            caption=fields.caption(self._header.get("comments", "")),
        )

    def _open(self, header_only: bool) -> Any:
        self._file.seek(0)
        with redirect_stdout(io.StringIO()):  # it prints a warning of a part that it can't read
            return OpenEXR.File(
                self._file, separate_channels=True, header_only=header_only, num_threads=0
            )

    def _reduced(self, samples: Array, factor: int) -> Floats:
        """A channel as it lies in the display window, of which it may cover only a part."""
        finite = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=_BRIGHTEST)
        channel = Image.fromarray(finite.clip(0, _BRIGHTEST, out=finite))
        left, top = (self._header["displayWindow"][0] - self._header["dataWindow"][0]).tolist()
        shown = channel.crop((left, top, left + self.size[0], top + self.size[1]))
        return np.asarray(shown.reduce(factor))


def _size(window: Sequence[Array]) -> Size:
    (left, top), (right, bottom) = (corner.tolist() for corner in window)
    return right - left + 1, bottom - top + 1


def _chosen(names: list[str]) -> tuple[list[str], str | None]:
    """The channels to show as red, green and blue, and that of their opacity."""
    layers = [n[:-1] for n in names if n[-1] == "R" and {n[:-1] + "G", n[:-1] + "B"} <= {*names}]
    # The main layer has no name, except in Blender's files.
    layer = min(layers, key=lambda each: (each != "", "Combined" not in each), default="")
    grey = "Y" if "Y" in names else names[0]
    colors = [layer + band for band in "RGB"] if layers else [grey] * 3
    return colors, layer + "A" if layer + "A" in names and colors[0] != "A" else None
