import io
from datetime import UTC, datetime

import pytest
from PIL.ExifTags import GPS, Base

from lookalike.media.metadata.avchd import read_avchd
from lookalike.media.metadata.dated_names import read_name
from lookalike.media.metadata.exif import read_tags
from lookalike.media.metadata.merging import merge
from lookalike.media.metadata.record import Metadata

DAY, CLOCK = datetime(2019, 7, 14), datetime(2019, 7, 14, 10, 15)
IN_UTC = CLOCK.replace(tzinfo=UTC)
NAMES = {
    DAY: ["IMG-20190714-WA0003", "20190714 picnic", "2019-07-14 (2)", "trip 2019.07.14_0001"],
    CLOCK: [
        *("Screenshot_20190714-101500", "IMG20190714101500", "20190714_101500(1)"),
        *("WhatsApp Image 2019-07-14 at 10.15.00 (1)", "signal-2019-07-14-101500_002"),
        *("Bildschirmfoto 2019-07-14 um 10.15.00", "photo_12@14-07-2019_10-15-00"),
        *("vlcsnap-2019-07-14-10h15m00s123", "WIN_20190714_10_15_00_Pro"),
        *("Screenshot_2019-07-14-10-15-00-123_com.app", "2019-07-14 10.15.00 amsterdam"),
    ],
    datetime(2019, 7, 14, 21, 15): ["Screenshot 2019-07-14 at 9.15.00\u202fPM"],
    datetime(2019, 7, 14, 0, 15): ["Screen Shot 2019-07-14 at 12.15.00 AM"],
    IN_UTC: ["PXL_20190714_101500123.MP", "20190714_101500000_iOS", "FB_IMG_1563099300123"],
    None: [
        *("invoice-720190714553", "MS-20190714", "1563099300123", "IMG_20191314", "IMG_2019"),
        *("20190714_5f3a9c01de_o", "20120714_10153456789012345_n", "04-07-2019", "2019-00-00"),
        *("20190714e3b0c442", "000020190714", "IMG_20990714"),
    ],
}


@pytest.mark.parametrize("taken", NAMES)
def test_dates_in_names(taken):
    found = {name: read_name(f"{name}.jpg").taken for name in NAMES[taken]}
    assert found == dict.fromkeys(NAMES[taken], taken)


def test_lesser_dates_yield_to_any_date_taken():
    gps = {GPS.GPSDateStamp: "2019:07:14", GPS.GPSTimeStamp: (10, 15, 0.5)}
    fix, scanned = read_tags({}, gps), read_tags({Base.DateTimeDigitized: "2020:01:02"}, gps)
    assert (fix.taken, fix.taken_from) == (IN_UTC, "GPS time")
    assert (scanned.taken, scanned.taken_from) == (datetime(2020, 1, 2), "the time of digitizing")
    assert read_tags({}, gps | {GPS.GPSStatus: "V"}).taken is None
    assert scanned.over(Metadata(DAY, taken_from="XMP")).taken == DAY


@pytest.mark.parametrize(
    ("other", "name", "expected"),
    [
        (Metadata(), "a.jpg", (CLOCK, "Takeout, in UTC")),
        (Metadata(), "IMG-20190714-WA0001.jpg", (CLOCK, "Takeout, in UTC")),
        (Metadata(), "VID_20190714_031500.mp4", (datetime(2019, 7, 14, 3, 15), "the name")),
        (Metadata(place=(40.71, -74.0)), "a.jpg", (datetime(2019, 7, 14, 6, 15), "Takeout")),
        (Metadata(DAY, taken_from="EXIF"), "a.jpg", (DAY, "EXIF")),
        (Metadata(datetime(2001, 1, 1), taken_from="EXIF"), "a.jpg", (CLOCK, "Takeout, in UTC")),
    ],
)
def test_utc_becomes_the_local_clock(other, name, expected):
    merged, _ = merge([Metadata(IN_UTC, taken_from="Takeout"), other], name)
    assert (merged.taken, merged.taken_from) == expected


@pytest.mark.parametrize("timecode", [b"", b"1234"])
def test_avchd_date_across_two_packets(timecode):
    mark = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM"
    packs = bytes.fromhex("03 1802201907 1914000003 00 7000000300")  # midnight needs an escape
    payload = (b"x" * 160 + mark + packs).ljust(2 * 184, b"x")
    first, second = (timecode + b"G\x10\x11\x10" + payload[at : at + 184] for at in (0, 184))
    sound = timecode + b"G\x11\x00\x10" + bytes(184)
    assert read_avchd(io.BytesIO(first + sound + second)).taken == DAY
    assert read_avchd(io.BytesIO(first + sound)).taken is None
    assert read_avchd(io.BytesIO(b"not a transport stream" + payload)).taken is None
