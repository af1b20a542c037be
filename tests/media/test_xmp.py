from datetime import datetime

import pytest

from lookalike.errors import UnreadableError
from lookalike.media.metadata.record import Metadata
from lookalike.media.metadata.xmp import read_xmp, read_xmp_sidecar
from tests.media.samples import xmp_packet

PROPERTIES = {
    "exif:DateTimeOriginal": "2023-08-05T17:16:53.25+02:00",
    "exif:GPSLatitude": "48,45.0N",
    "exif:GPSLongitude": "2,22,30W",
    "tiff:Make": "Google",
    "tiff:Model": "Pixel 4a",
}


def test_attribute_and_element_forms_agree():
    attributes = " ".join(f'{name}="{value}"' for name, value in PROPERTIES.items())
    elements = "".join(f"<{name}>{value}</{name}>" for name, value in PROPERTIES.items())
    expected = Metadata(datetime(2023, 8, 5, 17, 16, 53), (48.75, -2.375), "Google Pixel 4a")
    assert read_xmp(xmp_packet(attributes=attributes).encode()) == expected
    assert read_xmp(xmp_packet(elements).encode()) == expected


def test_captions_and_keywords():
    elements = """
      <dc:title><rdf:Alt><rdf:li xml:lang="x-default">Dusk</rdf:li></rdf:Alt></dc:title>
      <dc:description><rdf:Alt>
        <rdf:li xml:lang="x-default">A river</rdf:li> <rdf:li xml:lang="en">A river</rdf:li>
        <rdf:li xml:lang="fr">Un fleuve</rdf:li>
      </rdf:Alt></dc:description>
      <dc:subject><rdf:Bag><rdf:li>Paris</rdf:li><rdf:li/></rdf:Bag></dc:subject>
      <lr:hierarchicalSubject><rdf:Bag><rdf:li>France|Paris</rdf:li></rdf:Bag>
      </lr:hierarchicalSubject>"""
    found = read_xmp(xmp_packet(elements).encode())
    assert found == Metadata(caption="Dusk\nA river\nUn fleuve", keywords=("Paris", "France"))


@pytest.mark.parametrize(
    ("attribute", "taken"),
    [
        ('photoshop:DateCreated="1931"', datetime(1931, 1, 1)),
        ('photoshop:DateCreated="1931-06-02T08:30"', datetime(1931, 6, 2, 8, 30)),
        ('photoshop:DateCreated="1931-13-02"', None),
        ('xmp:CreateDate="2020-01-01"', None),
    ],
)
def test_dates(attribute, taken):
    assert read_xmp(xmp_packet(attributes=attribute).encode()).taken == taken


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [("UTF-8", "utf-8-sig"), ("UTF-16", "utf-16"), ("UTF-16BE", "utf-16-be"), ("cp1252", "cp1252")],
)
def test_encodings(declared, encoding):
    text = f'<?xml version="1.0" encoding="{declared}"?>' + xmp_packet("<dc:title>Été</dc:title>")
    assert read_xmp(text.encode(encoding)).caption == "Été"
    assert read_xmp_sidecar(text.encode(encoding)).caption == "Été"
    assert read_xmp_sidecar(text.partition("?>")[2].encode(encoding)).caption == "Été"


@pytest.mark.parametrize(
    ("packet", "cause"),
    [
        (b"", "no element found"),
        (b"<a><b></a>", "mismatched tag"),
        (b'<?xml version="1.0" encoding="nope"?><a/>', "unknown encoding"),
        (b'<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', "entity declarations"),
    ],
)
def test_malformed_packets_say_why(packet, cause):
    with pytest.raises(UnreadableError, match=cause):
        read_xmp(packet)


def bag(name, *entries):
    return (
        f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{e}</rdf:li>' for e in entries)}</rdf:Bag></{name}>"
    )


def test_unsigned_degrees_take_their_reference():
    attributes = """exif:GPSLatitude="33.5" exif:GPSLatitudeRef="S"
                    exif:GPSLongitude="-70.5" exif:GPSLongitudeRef="W" """
    assert read_xmp(xmp_packet(attributes=attributes).encode()).place == (-33.5, -70.5)


def test_people_but_not_pets_groups_or_unnamed_faces():
    regions = bag(
        "mwg:RegionList",
        '<rdf:Description mwg:Name="Ada" mwg:Type="Face"/>',
        "<rdf:Description><mwg:Name>Bo</mwg:Name><mwg:Type>Face</mwg:Type></rdf:Description>",
        '<rdf:Description mwg:Name="Rex" mwg:Type="Pet"/>',
    )
    elements = (
        f'<mwg:Regions rdf:parseType="Resource">{regions}</mwg:Regions>'
        + bag("MP:RegionInfo", '<rdf:Description MPReg:PersonDisplayName="Cy"/>')
        + bag("ext:PersonInImage", "Di", "Ada")
        + bag("digiKam:TagsList", "People/Kin", "People/Kin/Ed", "People/Unknown", "Towns/Ely")
    )
    assert read_xmp(xmp_packet(elements).encode()).people == ("Ada", "Bo", "Cy", "Di", "Ed")


def test_darktables_own_tags_are_no_keywords():
    elements = bag("dc:subject", "darktable", "format", "nef", "owl", "darktable|changed")
    elements += bag("lr:hierarchicalSubject", "darktable|format|nef", "birds|owl")
    assert read_xmp(xmp_packet(elements).encode()).keywords == ("owl", "birds")


def test_rating_credits_and_place_names():
    elements = bag("dc:creator", "Ada", "Bo") + bag("dc:rights", "© Ada")
    elements += bag("ext:LocationShown", '<rdf:Description ext:City="Ely" ext:CountryName="UK"/>')
    assert read_xmp(xmp_packet(elements, 'xmp:Rating="-1"').encode()) == Metadata(
        rating=-1, creator="Ada; Bo", copyright="© Ada", location=("Ely", "UK")
    )
    assert read_xmp(xmp_packet(elements, 'photoshop:City="Rye"').encode()).location == ("Rye",)
