"""Metadata from an XMP packet, embedded in a picture or kept beside it."""

import math
import re
from collections import defaultdict
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from lookalike.errors import UnreadableError
from lookalike.media import limits
from lookalike.media.metadata import fields
from lookalike.media.metadata.record import Metadata

_DC = "{http://purl.org/dc/elements/1.1/}"
_EXIF = "{http://ns.adobe.com/exif/1.0/}"
_EXIF_EX = "{http://cipa.jp/exif/1.0/}"
_LIGHTROOM = "{http://ns.adobe.com/lightroom/1.0/}"
_PHOTOSHOP = "{http://ns.adobe.com/photoshop/1.0/}"
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_TIFF = "{http://ns.adobe.com/tiff/1.0/}"
_FIRED = _EXIF + "Fired"

_NUMBER = r"\d+(?:\.\d*)?"
_COORDINATE = re.compile(rf"([-+]?{_NUMBER}(?:,{_NUMBER})*) ?([NSEW]?)", re.IGNORECASE)


def read_xmp(packet: bytes) -> Metadata:
    """The metadata in an XMP document. Raises `UnreadableError` if it is not well-formed XML."""
    limits.check_sidecar(packet)
    try:
        properties = _properties(fromstring(packet))
    except DefusedXmlException as error:
        raise UnreadableError("malformed XMP: entity declarations are not allowed") from error
    except (ParseError, LookupError, ValueError) as error:
        raise UnreadableError(f"malformed XMP, or not saved as UTF-8: {error}") from error

    def first(name: str) -> str:
        return next(iter(properties[name]), "")

    def number(name: str) -> float:
        return _rational(first(_EXIF + name))

    hierarchies = properties[_LIGHTROOM + "hierarchicalSubject"]
    levels = [level for hierarchy in hierarchies for level in hierarchy.split("|")]
    return Metadata(
        # Not xmp:CreateDate, which editors set to when the file was made.
        taken=fields.parse_date(
            first(_EXIF + "DateTimeOriginal"), first(_PHOTOSHOP + "DateCreated")
        ),
        place=fields.place(
            _coordinate(first(_EXIF + "GPSLatitude")), _coordinate(first(_EXIF + "GPSLongitude"))
        ),
        camera=fields.camera(first(_TIFF + "Make"), first(_TIFF + "Model")),
        caption=fields.caption(
            *properties[_DC + "title"],
            *properties[_PHOTOSHOP + "Headline"],
            *properties[_DC + "description"],
        ),
        keywords=fields.distinct(properties[_DC + "subject"] + levels),
        exposure=fields.exposure(number("ExposureTime"), number("ShutterSpeedValue")),
        aperture=fields.aperture(number("FNumber"), number("ApertureValue")),
        flash={"true": True, "false": False}.get(first(_FIRED).lower()),
        iso=fields.iso(number("ISOSpeedRatings"))
        or fields.iso(_rational(first(_EXIF_EX + "PhotographicSensitivity"))),
        focal_length=fields.positive(number("FocalLength")),
    )


def _properties(root: Element) -> defaultdict[str, list[str]]:
    """Each property's values, whether written as an attribute, an element or a list."""
    properties: defaultdict[str, list[str]] = defaultdict(list)
    # Only the top level: nested descriptions are of other things, such as a collage's sources.
    for rdf in root.iter(_RDF + "RDF"):
        for description in rdf:
            for name, value in description.items():
                properties[name] += fields.distinct([value])
            for element in description:
                properties[element.tag] += fields.distinct(element.itertext())
            for flash in description.iterfind(_EXIF + "Flash"):  # a structure, in either form
                for part in flash.iter():
                    fired = part.text if part.tag == _FIRED else part.get(_FIRED)
                    properties[_FIRED] += fields.distinct([fired or ""])
    return properties


def _rational(text: str) -> float:
    """The value of "1/60" or "2.8"; else NaN."""
    numerator, _, denominator = text.partition("/")
    try:
        return float(numerator) / float(denominator or 1)
    except (ValueError, ZeroDivisionError):
        return math.nan


def _coordinate(text: str) -> float:
    """Degrees from "48,49.325N", "48,49,19N" or "-48.82"; else NaN."""
    match = _COORDINATE.fullmatch(text)
    if not match:
        return math.nan
    return fields.degrees([float(part) for part in match[1].split(",")[:3]], match[2])
