import struct
from datetime import datetime

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from lookalike.errors import UnreadableError
from lookalike.media.image.raw import read_cr3
from lookalike.media.metadata.record import Metadata
from lookalike.media.picture import Resolution
from tests.media.samples import difference, dng, exif_block, metadata, pictures, pixels, scene

SENSOR = scene((300, 200))
GREEN = Image.new("RGB", (90, 60), "green")
TAKEN = {Base.DateTimeOriginal: "2021:03:04 05:06:07"}


def looks_like(image, source):
    """Developing chooses its own exposure, so compare by correlation."""
    return np.corrcoef(np.ravel(image), np.ravel(source.resize(image.size)))[0, 1] > 0.95


def test_a_large_enough_preview_is_used():
    (picture,) = pictures(dng(SENSOR, GREEN), Resolution(80))
    assert picture.size == (300, 200)
    assert difference(picture.image, GREEN) < 2


@pytest.mark.parametrize("name", ["a.dng", "a.tif"])
@pytest.mark.parametrize(("asked", "width"), [(100, 150), (200, 300)])
def test_a_small_preview_is_not(name, asked, width):
    (picture,) = pictures(dng(SENSOR, GREEN), Resolution(asked), name)
    assert picture.image.width == width
    assert looks_like(picture.image, SENSOR)


def test_a_preview_of_another_shape_is_not():
    assert looks_like(pixels(dng(SENSOR, GREEN.resize((90, 90))), Resolution(50)), SENSOR)


def test_a_developed_picture_is_turned_upright():
    data = dng(SENSOR.rotate(90, expand=True), GREEN, {Base.Orientation: 6})
    assert looks_like(pixels(data), SENSOR)


def test_a_damaged_raw_is_not_read_as_its_thumbnail():
    data = dng(SENSOR, GREEN)
    with pytest.raises(UnreadableError, match="RAW"):
        pictures(data[:8] + bytes(200) + data[208:])


def test_metadata():
    assert metadata(dng(SENSOR, GREEN)) == Metadata(camera="Acme One")
    assert metadata(dng(SENSOR, GREEN, {IFD.Exif: TAKEN})).taken == datetime(2021, 3, 4, 5, 6, 7)


def test_cr3_boxes():
    def box(kind, tags):
        body = exif_block(tags).removeprefix(b"Exif\0\0")
        return struct.pack(">I", 8 + len(body)) + kind + body

    gps = {GPS.GPSLatitude: (1.0, 30.0, 0.0), GPS.GPSLongitude: (2.0, 15.0, 0.0)}
    data = box(b"CMT1", {Base.Model: "Canon EOS R6"}) + box(b"CMT2", TAKEN) + box(b"CMT4", gps)
    assert read_cr3(data) == Metadata(datetime(2021, 3, 4, 5, 6, 7), (1.5, 2.25), "Canon EOS R6")
