"""Decoded pixels of any kind to small, upright, 8-bit sRGB."""

import math

import numpy as np
from PIL import Image

from lookalike.errors import UnreadableError
from lookalike.media import color, limits
from lookalike.media.picture import Resolution

Size = tuple[int, int]

MAX_PIXELS = limits.MEGAPIXELS * 10**6
TOO_MANY_PIXELS = f"too many pixels (the limit is {limits.MEGAPIXELS} megapixels)"

_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_DEEP_GREY_MODES = {"I;16", "I;16B", "I;16L", "I;16N", "I", "F"}
_COPIED_PIXELS, _BAND_ROWS = 16 * 10**6, 256
_NEARLY_WHITE = 235
_SENSOR_BITS = (8, 10, 12, 14, 16)
_FLOAT_OVERSHOOT = 0.5  # sharpening and resampling ring beyond black and white


def check_size(size: Size) -> None:
    if math.prod(size) > MAX_PIXELS:
        raise UnreadableError(TOO_MANY_PIXELS)
    limits.check(max(size), limits.SIDE, "pixels along a side")


def turned(size: Size, orientation: int) -> Size:
    """The size as displayed under an EXIF orientation."""
    return (size[1], size[0]) if 5 <= orientation <= 8 else size


def wanted_size(size: Size, resolution: Resolution) -> Size:
    """The smallest size, in the same proportions, that serves the resolution."""
    scale = resolution.scale(size)
    # Rounding first keeps 224.00000000000003 from becoming 225.
    width, height = (max(1, math.ceil(round(side * scale, 6))) for side in size)
    return width, height


def render(
    image: Image.Image, wanted: Size, orientation: int = 1, *, reuse: bool = False
) -> Image.Image:
    """A new image: reduced to no less than `wanted` (as stored), opaque, in sRGB, upright.

    With `reuse`, a large one may be the given image, changed, which saves a copy of its pixels.
    """
    stated = image.info.get("icc_profile")
    profile = stated if isinstance(stated, bytes) else b""
    image = _flattened(_reduced(_averageable(image), wanted))
    if reuse and image.mode == "RGB" and math.prod(image.size) > _COPIED_PIXELS:
        _to_srgb_in_place(image, profile)
    else:
        image = color.from_profile(image, profile)
    if orientation in _TO_UPRIGHT:
        image = image.transpose(_TO_UPRIGHT[orientation])
    image.info = {}  # or a saved copy would be turned and converted again
    return image


def render_memory(image: Image.Image, decoded: Size, wanted: Size) -> int:
    """Peak bytes of `render`, the decoded pixels included, for an image that is not yet loaded."""
    if image.mode in _DEEP_GREY_MODES:
        bytes_per_pixel = 14
    elif image.has_transparency_data or image.mode == "LAB":
        bytes_per_pixel = 12
    else:
        bytes_per_pixel = {"L": 1, "1": 2, "P": 5}.get(image.mode, 4)
    result = math.prod(decoded) // reduction(decoded, wanted) ** 2
    return bytes_per_pixel * math.prod(decoded) + 12 * result


def _to_srgb_in_place(image: Image.Image, profile: bytes) -> None:
    for top in range(0, image.height, _BAND_ROWS) if profile else ():
        band = 0, top, image.width, min(top + _BAND_ROWS, image.height)
        image.paste(color.from_profile(image.crop(band), profile), band)


def _averageable(image: Image.Image) -> Image.Image:
    """The image in a mode of 8-bit channels, in which neighbouring pixels can be averaged."""
    if image.mode in _DEEP_GREY_MODES:
        return _eight_bit_grey(image)
    if image.mode == "LAB":
        return image.convert("RGB")
    if image.has_transparency_data:
        mode = "LA" if image.mode in {"1", "L", "LA"} else "RGBA"
    else:
        mode = {"1": "L", "L": "L", "CMYK": "CMYK"}.get(image.mode, "RGB")
    return image if image.mode == mode else image.convert(mode)


def _eight_bit_grey(image: Image.Image) -> Image.Image:
    samples = np.array(image, dtype=np.float32)
    np.nan_to_num(samples, copy=False, posinf=0, neginf=0)
    black, white = _black_and_white(float(samples.min()), float(samples.max()), image.mode == "F")
    if "transparency" in image.info:
        samples[samples == image.info["transparency"]] = white
    samples *= 255 / (white - black)
    samples += 0.5 - black * 255 / (white - black)
    return Image.fromarray(samples.clip(0, 255, out=samples).astype(np.uint8))


def _black_and_white(low: float, high: float, is_float: bool) -> tuple[float, float]:
    """The range that samples were meant to fill: files rarely say that 16 bits hold only 12."""
    if is_float and low >= -_FLOAT_OVERSHOOT and high <= 1 + _FLOAT_OVERSHOOT:
        return 0, 1
    if low >= 0 and high < 2 ** _SENSOR_BITS[-1]:
        return 0, next(2**bits - 1 for bits in _SENSOR_BITS if high < 2**bits)
    return low, high if high > low else math.inf


def reduction(size: Size, wanted: Size) -> int:
    """The largest whole factor by which a size can shrink and still be no less than `wanted`."""
    # A side of one pixel survives any reduction, so it must not hold the other back.
    factors = [side // least for side, least in zip(size, wanted, strict=True) if least > 1]
    return max(1, min(factors, default=max(size)))


def _reduced(image: Image.Image, wanted: Size) -> Image.Image:
    factor = reduction(image.size, wanted)
    return image.reduce(factor) if factor > 1 else image


def _flattened(image: Image.Image) -> Image.Image:
    """On white, unless all that shows is itself white, as in a logo made for dark pages."""
    if image.mode not in {"LA", "RGBA"}:
        return image
    for colour in ("white", "black"):
        flat = Image.new(image.mode[:-1], image.size, colour)
        flat.paste(image, mask=image.getchannel("A"))
        if np.asarray(flat).min() < _NEARLY_WHITE or not image.getchannel("A").getbbox():
            break
    return flat
