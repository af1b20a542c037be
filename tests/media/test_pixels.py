import struct

import numpy as np
import pytest
from PIL import Image, ImageCms

from lookalike.media.picture import Resolution
from tests.media.samples import WITH_METADATA, difference, encode, pixels, scene

GREY = scene().convert("L")


@pytest.mark.parametrize(
    ("file_format", "dtype", "white"),
    [
        ("PNG", "<u2", 65535),
        ("TIFF", ">u2", 65535),
        ("TIFF", "<u2", 4095),
        ("TIFF", "<i4", 65535),
        ("TIFF", "<f4", 1),
        ("TIFF", "<f4", 255),
    ],
)
def test_deep_grey_keeps_its_tones(file_format, dtype, white):
    samples = (np.asarray(GREY) / 255 * white).astype(dtype)
    assert difference(pixels(encode(Image.fromarray(samples), file_format)), GREY) < 1


def test_measurements_are_stretched_and_holes_do_not_spoil_them():
    samples = np.array([[-500, 0, np.nan, 2050]], np.float32)
    image = pixels(encode(Image.fromarray(samples), "TIFF"))
    assert np.asarray(image)[0, :, 0].tolist() == [0, 50, 50, 255]


@pytest.mark.parametrize(
    ("mode", "file_format"), [("CMYK", "JPEG"), ("LAB", "TIFF"), ("1", "TIFF"), ("P", "PNG")]
)
def test_other_modes_are_averaged_as_colours(mode, file_format):
    source = GREY if mode == "1" else scene()
    image = pixels(encode(source.convert(mode), file_format), Resolution(12))
    assert difference(image, source.reduce(8)) < 4


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_line_art_shows_on_white_and_hidden_pixels_do_not(mode):
    art = scene().convert("RGBA")
    art.putalpha(0)
    art.paste((0, 0, 0, 255), (0, 0, 50, 64))
    data = encode(art.quantize() if mode == "P" else art.convert(mode), "PNG")
    row = np.asarray(pixels(data, Resolution(24)))[5]
    assert np.abs(row - np.array([0] * 12 + [127] + [255] * 11)[:, None]).max() <= 1


def profile_with_red_and_blue_swapped():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")


@pytest.mark.parametrize("file_format", WITH_METADATA)
def test_a_profile_is_applied_whatever_its_name(file_format):
    stored = Image.merge("RGB", scene().split()[::-1])
    data = encode(stored, file_format, icc_profile=profile_with_red_and_blue_swapped())
    assert difference(pixels(data), scene()) < 6


@pytest.mark.parametrize("profile", [b"nonsense", profile_with_red_and_blue_swapped()], ids=len)
def test_a_broken_or_mismatched_profile_is_ignored(profile):
    assert difference(pixels(encode(GREY, "PNG", icc_profile=profile)), GREY) == 0


def with_code_points(colour, file_format, primaries, transfer):
    data = encode(Image.new("RGB", (64, 64), colour), file_format, quality=95)
    start = data.index(b"colrnclx") + 8
    return data[:start] + struct.pack(">HH", primaries, transfer) + data[start + 4 :]


@pytest.mark.parametrize("file_format", ["AVIF", "HEIF"])
@pytest.mark.parametrize(("transfer", "grey_card", "white"), [(16, 0.38, 0.58), (18, 0.38, 0.75)])
def test_hdr_reference_levels_land_near_their_sdr_levels(file_format, transfer, grey_card, white):
    """The signal levels are those of ITU-R BT.2408 for PQ and HLG."""

    def shown(level):
        data = with_code_points((round(255 * level),) * 3, file_format, 9, transfer)
        return pixels(data).getpixel((9, 9))[1]

    assert 90 < shown(grey_card) < 125
    assert 195 < shown(white) < shown(1.0) <= 255


def test_display_p3_code_points():
    srgb_red_in_p3 = (234, 51, 35)
    red, green, blue = pixels(with_code_points(srgb_red_in_p3, "AVIF", 12, 13)).getpixel((9, 9))
    assert red > 250 and green < 15 and blue < 15
