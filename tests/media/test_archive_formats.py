"""JPEG XL, JPEG 2000, Photoshop, TGA and OpenEXR."""

import io
import struct
from datetime import datetime

import numpy as np
import OpenEXR
import pylibjxl
import pytest
from PIL import Image, ImageCms
from PIL.ExifTags import Base

from lookalike.errors import UnreadableError
from lookalike.media import inventory
from lookalike.media.image.stills import open_still
from lookalike.media.picture import Resolution
from tests.media.samples import (
    FULL,
    difference,
    encode,
    exif_block,
    metadata,
    pictures,
    pixels,
    scene,
    xmp_packet,
)

EXIF = exif_block({Base.Make: "Acme"})[6:]
XMP = xmp_packet("<dc:subject><rdf:Bag><rdf:li>heron</rdf:li></rdf:Bag></dc:subject>").encode()


def red_for_green():
    """sRGB's profile, with its red and green primaries exchanged."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"?XYZ").replace(b"gXYZ", b"rXYZ").replace(b"?XYZ", b"gXYZ")


def linear(image):
    signal = np.asarray(image) / 255
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def box(kind, body):
    return struct.pack(">I4s", 8 + len(body), kind) + body


def jxl(image, profile=None, exif=None, xmp=None):
    return pylibjxl.encode(np.asarray(image), 1, lossless=True, icc=profile, exif=exif, xmp=xmp)


def jp2(image, profile=None, exif=b"", xmp=b""):
    data = encode(image, "JPEG2000")
    start, end = data.index(b"jp2h") - 4, data.index(b"jp2c") - 4
    header = data[start + 8 : end]
    if profile:
        header = header[: header.index(b"colr") - 4] + box(b"colr", b"\2\0\0" + profile)
    uuids = b"JpgTiffExif->JP2" + exif, bytes.fromhex("be7acfcb97a942e89c71999491e3afac") + xmp
    boxes = box(b"jp2h", header) + b"".join(box(b"uuid", body) for body in uuids)
    return data[:start] + boxes + data[end:]


def psd(image, profile=b"", exif=b"", xmp=b"", *, bits=8, version=1, packed=True, merged=1):
    planes = np.atleast_3d(image).transpose(2, 0, 1)
    if image.mode == "CMYK":
        planes = 255 - planes
    stored = {8: planes, 16: (planes * 257.0).astype(">u2"), 32: linear(planes).astype(">f4")}[bits]
    rows = [row.tobytes() for plane in stored for row in plane]
    table = b""
    if packed:
        runs = [[row[i : i + 128] for i in range(0, len(row), 128)] for row in rows]
        rows = [b"".join(bytes([len(run) - 1]) + run for run in row) for row in runs]
        table = b"".join(len(row).to_bytes(2 * version) for row in rows)
    blocks = {1039: profile, 1057: bytes([0, 0, 0, 1, merged]), 1058: exif, 1060: xmp}
    resources = b"".join(
        struct.pack(">4sHHI", b"8BIM", number, 0, len(body)) + body + bytes(len(body) % 2)
        for number, body in blocks.items()
    )
    layers = (2).to_bytes(4 * version) + b"\xff\xff" if image.mode == "RGBA" else b""
    mode = {"L": 1, "CMYK": 4}.get(image.mode, 3)
    header = struct.pack(
        ">4sH6xHIIHH", b"8BPS", version, len(planes), *image.size[::-1], bits, mode
    )
    sections = bytes(4), len(resources).to_bytes(4), resources, len(layers).to_bytes(4 * version)
    return b"".join([header, *sections, layers, int(packed).to_bytes(2), table, *rows])


def exr_of(channels, **header):
    buffer = io.BytesIO()
    channels = {name: np.ascontiguousarray(plane, np.float32) for name, plane in channels.items()}
    OpenEXR.File({"type": OpenEXR.scanlineimage, **header}, channels).write(buffer)
    return buffer.getvalue()


def exr(image):
    opacity = np.asarray(image.convert("RGBA"))[..., 3] / 255
    light = linear(image.convert("RGB")) * opacity[..., None]
    return exr_of({"R": light[..., 0], "G": light[..., 1], "B": light[..., 2], "A": opacity})


WRITERS = {
    "a.jxl": jxl,
    "a.jp2": jp2,
    "a.j2k": lambda image: encode(image, "JPEG2000", no_jp2=True),
    "a.psd": psd,
    "deep.psd": lambda image: psd(image, bits=16, packed=False),
    "float.psd": lambda image: psd(image, bits=32),
    "a.psb": lambda image: psd(image, version=2),
    "a.tga": lambda image: encode(image, "TGA", rle=True),
    "a.exr": exr,
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("mode", ["RGB", "L", "RGBA"])
def test_pixels_come_back_on_white(name, mode):
    image = scene().convert(mode)
    expected = image.convert("RGB")
    if mode == "RGBA":
        image.paste((0, 0, 0, 0), (0, 0, 40, 64))
        expected.paste("white", (0, 0, 40, 64))
    (picture,) = pictures(WRITERS[name](image), name=name)
    assert picture.size == (96, 64) and difference(picture.image, expected) < 1


@pytest.mark.parametrize("name", WRITERS)
def test_a_small_resolution_is_served_by_a_small_picture(name):
    image = scene((403, 261))
    with open_still(io.BytesIO(WRITERS[name](image)), name) as still:
        (picture,) = still.pictures(Resolution(long=40))
        assert 0 < still.memory(Resolution(long=40)) <= still.memory(FULL)
    assert picture.size == (403, 261) and 40 <= picture.image.width <= 80
    assert difference(picture.image, image.resize(picture.image.size)) < 6


@pytest.mark.parametrize("name", WRITERS)
def test_a_cut_file_is_refused_in_silence_and_none_is_listed(name, tmp_path, capfd):
    data = WRITERS[name](scene())
    with pytest.raises(UnreadableError, match="damaged"):
        pictures(data[: len(data) // 2], name=name)
    assert not capfd.readouterr().out
    (tmp_path / name).write_bytes(data)
    assert not inventory.of_still(tmp_path / name).listed


@pytest.mark.parametrize("write", [jxl, jp2, psd])
def test_the_profile_and_the_metadata_are_read(write):
    data = write(Image.new("RGB", (16, 16), (200, 60, 30)), red_for_green(), EXIF, XMP)
    assert pixels(data).getpixel((8, 8)) == pytest.approx((60, 200, 30), abs=2)
    assert (metadata(data).camera, metadata(data).keywords) == ("Acme", ("heron",))


def test_orientation_is_applied_once():
    stored, exif = scene().transpose(Image.Transpose.ROTATE_90), exif_block({Base.Orientation: 6})
    repacked = pylibjxl.jpeg_to_jxl(encode(stored, "JPEG", exif=exif))
    for data in (repacked, jp2(stored, exif=exif[6:])):
        (picture,) = pictures(data)
        assert picture.size == (96, 64) and difference(picture.image, scene()) < 3


def test_a_colour_space_named_in_a_jpeg_xl_header_is_converted():
    """Both hold (200, 60, 30). The answers are those of libjxl's own profiles for them."""
    display_p3 = bytes.fromhex(
        "ff0ae8008a800599dc080808100088004b12a542055260c3c618ccd91837c6b8710f00e84000805f"
        "b003a8a5da559b2fda07"
    )
    linear_light = bytes.fromhex(
        "ff0ae8008ae047f00340d1220808100098004b12a5420552a0838d31b87363dc18e3c63d00a00701"
        "007ec5fc0e20d7846a77ed6e245bfc1f"
    )
    assert pixels(display_p3).getpixel((3, 3)) == pytest.approx((217, 42, 0), abs=1)
    assert pixels(linear_light).getpixel((3, 3)) == pytest.approx((229, 133, 95), abs=1)


def test_sizes_are_judged_from_the_headers():
    huge = struct.pack(">II", 20_000, 20_000)
    photoshop, j2k, tga = (WRITERS[name](scene()) for name in ("a.psd", "a.j2k", "a.tga"))
    files = {
        "a.psd": photoshop[:14] + huge + photoshop[22:],
        "a.j2k": j2k[:8] + huge + j2k[16:],
        "a.tga": tga[:12] + b"\xff" * 4 + tga[16:],
        "a.exr": exr(scene()).replace(struct.pack("<ii", 95, 63), struct.pack("<ii", 20000, 20000)),
    }
    for name, data in files.items():
        with pytest.raises(UnreadableError, match="too many pixels"):
            open_still(io.BytesIO(data), name)


def test_photoshop_files_are_read_as_pillow_reads_them():
    data = psd(scene().convert("CMYK"))
    assert difference(pixels(data), Image.open(io.BytesIO(data))) == 0
    with pytest.raises(UnreadableError, match="Maximize Compatibility"):
        pixels(psd(scene(), merged=0))


def test_an_unused_fourth_byte_does_not_hide_a_tga():
    image = scene()
    image.putalpha(0)
    assert difference(pictures(encode(image, "TGA"), name="a.tga")[0].image, scene()) == 0


def test_exr_highlights_stay_apart_and_shadows_stay_put():
    ramp = np.tile([0.05, 0.05, 0.18, np.nan, 1, 4, 16], (4, 1))
    data = exr_of({"Y": ramp}, capDate="2020:01:02 03:04:05", comments="Dawn")
    greys = np.asarray(pixels(data))[0, :, 0].tolist()
    assert greys[:4] == [63, 63, 118, 0] and 118 < greys[4] < greys[5] < greys[6] == 255
    assert (metadata(data).taken, metadata(data).caption) == (datetime(2020, 1, 2, 3, 4, 5), "Dawn")


def test_exr_layers_windows_and_primaries():
    on, off = np.full((2, 2), 0.2), np.zeros((2, 2))
    channels = {f"View.Combined.{band}": on if band == "R" else off for band in "RGB"}
    channels |= {f"View.AO.{band}": on for band in "RGB"}
    image = pixels(
        exr_of(
            channels,
            dataWindow=(np.int32([2, 1]), np.int32([3, 2])),
            displayWindow=(np.int32([0, 0]), np.int32([4, 3])),
            chromaticities=(0.30, 0.60, 0.64, 0.33, 0.15, 0.06, 0.3127, 0.3290),
        )
    )
    assert (image.size, image.getbbox()) == ((5, 4), (2, 1, 4, 3))
    assert image.getpixel((2, 1)) == (0, 124, 0)
