"""Other colour spaces to sRGB."""

import io
import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from lookalike.arrays import Floats

# Code points of ITU-T H.273, by which AVIF and HEIC name their colours.
_PQ, _HLG = 16, 18
_BT2020, _DISPLAY_P3 = 9, 12
_TO_SRGB_PRIMARIES = {
    _BT2020: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    _DISPLAY_P3: [[1.2249, -0.2249, 0.0], [-0.0421, 1.0421, 0.0], [-0.0196, -0.0786, 1.0983]],
}
SRGB_CHROMATICITIES = (0.64, 0.33, 0.30, 0.60, 0.15, 0.06, 0.3127, 0.3290)
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)
_HDR_WHITE_NITS = 203  # ITU-R BT.2408
_HIGHLIGHT_KNEE = 0.25


def from_profile(image: Image.Image, profile: bytes) -> Image.Image:
    """An L, RGB or CMYK image in sRGB. A broken or mismatched ICC profile is ignored."""
    transform = _transform(profile, image.mode) if profile else None
    return transform.apply(image) if transform else image.convert("RGB")


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """The transform to sRGB, or None if there is none or it would change nothing."""
    try:
        source = ImageCms.getOpenProfile(io.BytesIO(profile))
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    # sRGB profiles go by many names, and linear ones borrow them, so judge by the effect.
    cube = np.indices((6, 6, 6)).reshape(3, 1, -1).T * 51
    probe = Image.fromarray(cube.astype(np.uint8)).convert(mode)
    change = np.asarray(transform.apply(probe), np.int16) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > 3 else None


def from_code_points(image: Image.Image, primaries: int, transfer: int) -> Image.Image:
    """An RGB image with H.273 primaries and transfer function in sRGB, HDR tone-mapped."""
    is_hdr = transfer in (_PQ, _HLG)
    if not is_hdr and primaries not in _TO_SRGB_PRIMARIES:
        return image
    to_light = {_PQ: _pq_light, _HLG: _hlg_light}.get(transfer, _srgb_light)
    light = to_light(np.linspace(0, 1, 256, dtype=np.float32))[np.asarray(image)]
    if primaries in _TO_SRGB_PRIMARIES:
        light = light @ np.array(_TO_SRGB_PRIMARIES[primaries], np.float32).T
    return _encoded(_compress_highlights(light) if is_hdr else light)


def from_light(light: Floats, chromaticities: Sequence[float] | None = None) -> Image.Image:
    """(h, w, 3) linear light, with diffuse white near 1, in sRGB. What is brighter is tone-mapped.

    `chromaticities` are the x and y of red, green, blue and white, if they are not sRGB's.
    """
    if chromaticities is not None:
        light = _on_srgb_primaries(light, chromaticities)
    light = light / max(1, float(np.median(light)))  # some files count in nits
    return _encoded(_compress_highlights(light, max(1, float(light.max()))))


def from_gamma(
    image: Image.Image, gamma: float | None, chromaticities: Sequence[float]
) -> Image.Image:
    """An RGB image with this gamma, or else sRGB's curve, and these chromaticities, in sRGB."""
    if gamma is None and tuple(chromaticities) == SRGB_CHROMATICITIES:
        return image
    signal = np.linspace(0, 1, 256, dtype=np.float32)
    curve = _srgb_light(signal) if gamma is None else np.asarray(signal**gamma, np.float32)
    return _encoded(_on_srgb_primaries(curve[np.asarray(image)], chromaticities))


def _on_srgb_primaries(light: Floats, chromaticities: Sequence[float]) -> Floats:
    matrix = np.linalg.inv(_to_cones(SRGB_CHROMATICITIES)) @ _to_cones(chromaticities)
    return np.asarray(light @ matrix.T, np.float32)


def _to_cones(chromaticities: Sequence[float]) -> Floats:
    """The matrix from RGB to Bradford's cone responses, scaled so that white gives ones."""
    x, y = np.reshape(chromaticities, (4, 2)).T
    cones = _BRADFORD @ np.array([x, y, 1 - x - y])
    primaries, white = cones[:, :3], cones[:, 3]
    return np.asarray(primaries * np.linalg.solve(primaries, white) / white[:, None], np.float32)


def _encoded(light: Floats) -> Image.Image:
    light = light.clip(0, 1)
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return Image.fromarray(np.rint(255 * signal).astype(np.uint8))


def _srgb_light(signal: Floats) -> Floats:
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _pq_light(signal: Floats) -> Floats:
    """The EOTF of SMPTE ST 2084, with diffuse white at 1."""
    root = signal ** (1 / 78.84375)
    ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
    return np.asarray(ratio ** (1 / 0.1593017578125) * 10_000 / _HDR_WHITE_NITS, np.float32)


def _hlg_light(signal: Floats) -> Floats:
    """The HLG EOTF of ITU-R BT.2100 at 1,000 nits, taken per channel, with diffuse white at 1."""
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(signal <= 0.5, signal**2 / 3, bright)
    return np.asarray(scene**1.2 * 1_000 / _HDR_WHITE_NITS, np.float32)


def _compress_highlights(light: Floats, peak: float = math.inf) -> Floats:
    """Leave shadows and midtones alone, and bring `peak` down to 1 with Reinhard's curve."""
    room = 1 - _HIGHLIGHT_KNEE
    excess = np.maximum(light - _HIGHLIGHT_KNEE, 0)
    stretch = 1 + room * excess / (peak - _HIGHLIGHT_KNEE) ** 2
    return np.asarray(light - excess + room * excess / (room + excess) * stretch, np.float32)
