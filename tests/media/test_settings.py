"""Exposure, aperture, flash, ISO and focal length."""

from dataclasses import replace

import pytest
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import IFDRational

from lookalike.media.metadata.record import Metadata
from lookalike.media.metadata.xmp import read_xmp
from tests.media.samples import dng, metadata, xmp_packet
from tests.media.test_embedded import from_exif
from tests.media.test_raw import GREEN, SENSOR

FACTS = Metadata(exposure=1 / 64, aperture=2.8, flash=True, iso=400, focal_length=50)
TAGS = {
    Base.ExposureTime: IFDRational(1, 64),
    Base.FNumber: IFDRational(28, 10),
    Base.Flash: 0x19,
    Base.ISOSpeedRatings: (400, 0),
    Base.FocalLength: IFDRational(50),
}


def test_exif_and_raw():
    assert from_exif({}, TAGS) == FACTS
    assert metadata(dng(SENSOR, GREEN, {IFD.Exif: TAGS})) == replace(FACTS, camera="Acme One")


def test_apex_values_and_unknowns():
    apex = from_exif({}, {Base.ShutterSpeedValue: 3.0, Base.ApertureValue: 3.0, Base.Flash: 0x18})
    assert apex == Metadata(exposure=1 / 8, aperture=2.8, flash=False)
    assert apex.over(FACTS).flash is False
    assert from_exif({}, {Base.FNumber: IFDRational(0, 0), Base.FocalLength: 0.0}) == Metadata()


@pytest.mark.parametrize(
    "flash",
    [
        '<exif:Flash exif:Mode="3" exif:Fired="True"/>',
        """<exif:Flash rdf:parseType="Resource">
           <exif:Function>False</exif:Function><exif:Fired>True</exif:Fired></exif:Flash>""",
    ],
)
def test_xmp(flash):
    iso = "<exif:ISOSpeedRatings><rdf:Seq><rdf:li>400</rdf:li></rdf:Seq></exif:ISOSpeedRatings>"
    attributes = 'exif:ExposureTime="1/64" exif:FNumber="28/10" exif:FocalLength="50"'
    assert read_xmp(xmp_packet(flash + iso, attributes).encode()) == FACTS
