"""Pictures in memory, as the bytes of a lossless file that the usual readers decode."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING

import numpy as np

from lookalike.arrays import Array
from lookalike.errors import UsageError

if TYPE_CHECKING:
    from PIL.Image import Image

PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")
ROUNDING = 1e-3  # by which arithmetic may take a float past its range


def encode_image(image: Image) -> bytes:
    """A Pillow image as a PNG, turned upright as its file would be."""
    from PIL import ImageOps

    file = io.BytesIO()
    try:
        image = ImageOps.exif_transpose(image)  # a copy, also if it is upright
        if image.mode not in PNG_MODES and len(image.getbands()) == 1:
            return encode_array(np.asarray(image))
        if image.mode not in PNG_MODES:
            image = image.convert("RGBA")
            image.info.pop("icc_profile", None)  # which describes the colours as they were
        image.save(file, "PNG", compress_level=0)
    except (OSError, ValueError) as error:
        raise UsageError(f"The picture can't be used: {error}") from error
    return file.getvalue()


def encode_array(array: Array) -> bytes:
    """Rows of grey, RGB or RGBA pixels as a PNG."""
    from PIL import Image

    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)) or min(array.shape[:2]) < 2:
        raise UsageError(
            f"An array of shape {array.shape} is no example. A vector is one row of real numbers, "
            "and a picture is (height, width), or (height, width, 3 or 4)."
        )
    return encode_image(Image.fromarray(_eight_bits(array)))


def _eight_bits(array: Array) -> Array:
    if array.dtype.kind not in "biuf":
        raise UsageError(f"Pixels are real numbers, not {array.dtype}.")
    is_16_bit = array.dtype.kind == "u" and array.itemsize == 2
    white = 65535 if is_16_bit else 1 if array.dtype.kind in "bf" else 255
    low, high = float(array.min()), float(array.max())
    if not (low >= -ROUNDING and high <= white + ROUNDING):  # NaN fails too
        raise UsageError(
            f"Pixels of type {array.dtype} go from 0 to {white}, but these go from {low:g} to "
            f"{high:g}. Scale them, or convert them to uint8. A vector is one row."
        )
    return np.asarray(np.rint(array.astype(np.float32) * (255 / white)).clip(0, 255), np.uint8)
