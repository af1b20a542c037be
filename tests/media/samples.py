"""Picture files made from scratch, with known pixels and metadata."""

import io
import struct
import zlib

import numpy as np
import pillow_heif
from PIL import Image
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import IFDRational, ImageFileDirectory_v2

from lookalike.media.image.stills import open_still
from lookalike.media.picture import Resolution

FULL = Resolution(long=10**6)
FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "GIF", "BMP"]
WITH_METADATA = FORMATS[:6]
CFA_PATTERN = 33422  # the TIFF/EP tag; Pillow names only its EXIF twin


def scene(size=(96, 64)):
    """Smooth colours with no symmetry, so that any turn or mirroring shows."""
    cells = np.random.default_rng(7).integers(0, 256, (3, 4, 3), dtype=np.uint8)
    return Image.fromarray(cells).resize(size, Image.Resampling.BILINEAR)


def encode(image, file_format, **options):
    if file_format == "HEIF":
        pillow_heif.register_heif_opener()
        options["enc_params"] = {"preset": "ultrafast"}
    if file_format == "AVIF":
        options |= {"speed": 10, "max_threads": 1}
    buffer = io.BytesIO()
    image.save(buffer, file_format, **options)
    return buffer.getvalue()


def pictures(data, resolution=FULL, name="photo"):
    with open_still(io.BytesIO(data), name) as still:
        return list(still.pictures(resolution))


def pixels(data, resolution=FULL):
    (picture,) = pictures(data, resolution)
    return picture.image


def metadata(data):
    with open_still(io.BytesIO(data), "photo") as still:
        return still.metadata()


def difference(image, expected):
    """The mean error per channel, from 0 to 255."""
    return np.abs(np.asarray(image, float) - np.asarray(expected.convert("RGB"))).mean()


def exif_block(main=(), exif=None, gps=None, endian="<"):
    block = Image.Exif()
    block.endian = endian
    block.update(main)
    block.update({tag: ifd for tag, ifd in [(IFD.Exif, exif), (IFD.GPSInfo, gps)] if ifd})
    return block.tobytes()


def xmp_packet(elements="", attributes=""):
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
      <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
        <rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"
          xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:tiff="http://ns.adobe.com/tiff/1.0/"
          xmlns:lr="http://ns.adobe.com/lightroom/1.0/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
          xmlns:digiKam="http://www.digikam.org/ns/1.0/"
          xmlns:ext="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
          xmlns:mwg="http://www.metadataworkinggroup.com/schemas/regions/"
          xmlns:MP="http://ns.microsoft.com/photo/1.2/"
          xmlns:MPReg="http://ns.microsoft.com/photo/1.2/t/Region#"
          xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" {attributes}>{elements}
        </rdf:Description>
      </rdf:RDF>
    </x:xmpmeta>"""


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def dng(sensor_view, preview, tags=()):
    """A RAW file as cameras lay them out: a preview first, the mosaic in a sub-directory."""
    light = (np.asarray(sensor_view) / 255) ** 2.2 * 65535
    rows, columns = np.indices(light.shape[:2])
    mosaic = light[rows, columns, rows % 2 + columns % 2].astype("<u2").tobytes()
    thumbnail = encode(preview, "JPEG")

    def directory(image, strip, entries):
        ifd = ImageFileDirectory_v2()
        ifd.tagtype[CFA_PATTERN] = 1
        ifd.update({Base.ImageWidth: image.width, Base.ImageLength: image.height})
        # Pillow counts strip offsets from the end of the directory.
        ifd.update({Base.StripOffsets: 0, Base.StripByteCounts: len(strip), **entries})
        return ifd

    mosaic_tags = {
        Base.NewSubfileType: 0,
        Base.BitsPerSample: 16,
        Base.Compression: 1,
        Base.PhotometricInterpretation: 32803,
        Base.SamplesPerPixel: 1,
        Base.CFARepeatPatternDim: (2, 2),
        CFA_PATTERN: b"\0\1\1\2",
    }
    preview_tags = {
        Base.NewSubfileType: 1,
        Base.BitsPerSample: (8, 8, 8),
        Base.Compression: 7,
        Base.PhotometricInterpretation: 6,
        Base.SamplesPerPixel: 3,
        Base.Make: "Acme",
        Base.Model: "One",
        Base.SubIFDs: 8,
        Base.AsShotNeutral: (IFDRational(1),) * 3,
        Base.DNGVersion: b"\1\4\0\0",
        **dict(tags),
    }
    body = directory(sensor_view, mosaic, mosaic_tags).tobytes(8) + mosaic
    first = 8 + len(body)
    body += directory(preview, thumbnail, preview_tags).tobytes(first) + thumbnail
    return b"II*\0" + struct.pack("<I", first) + body
