"""What dates and albums from beside a file may decide about its copies, and what they may not."""

import json
import os
import shutil
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from PIL import ExifTags, Image, ImageOps

from lookalike import Kind, Metadata
from lookalike.grouping.best_copy import taken_apart
from lookalike.media.metadata.record import DIGITIZED, GPS_TIME
from tests.pictures import poster, save, write
from tests.sounds import melody, write_sound

NOON, ONE = datetime(2020, 5, 1, 12), datetime(2020, 5, 1, 13)


@pytest.mark.parametrize(
    ("first", "second", "source", "apart"),
    [
        (NOON, ONE, "EXIF", True),
        (NOON, NOON, "XMP", False),
        (NOON, ONE, DIGITIZED, False),
        (NOON, ONE.replace(tzinfo=UTC), GPS_TIME, False),
        (NOON, ONE.replace(tzinfo=UTC), "the file's tags", False),
        (NOON.replace(tzinfo=UTC), ONE.replace(tzinfo=UTC), "the file's tags", True),
    ],
)
def test_only_like_dates_set_files_apart(first, second, source, apart):
    hit = SimpleNamespace(kind=Kind.IMAGE)
    a = SimpleNamespace(hit=hit, embedded=Metadata(first, taken_from="EXIF"))
    b = SimpleNamespace(hit=hit, embedded=Metadata(second, taken_from=source))
    assert taken_apart(a, b) == taken_apart(b, a) == apart


def test_an_edit_with_only_a_time_of_digitizing_keeps_its_tags(library, photos):
    path = save(poster(1), photos / "a.jpg", taken="1974:06:01 10:00:00")
    library.index([photos], ["color"])
    library.tag(path, "family")
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeDigitized: "2020:05:01 12:00:00"}
    ImageOps.mirror(poster(1)).save(path, exif=exif)
    library.index([photos], ["color"])
    [hit] = library.browse().hits
    assert (hit.metadata.taken, list(hit.tags)) == (NOON, ["family"])


def test_a_date_in_a_sounds_name_is_no_tag(library, photos):
    write_sound(photos / "tune.flac", melody(6))
    write_sound(photos / "AUD-20190714-WA0001.mp3", melody(6))
    library.index([photos], ["fingerprint"])
    [group] = library.duplicates()
    assert group.members[1].differences == ("converted to MP3",)


def test_no_album_is_lost_with_a_spare_file(library, photos):
    plain = write(photos / "Photos from 2019" / "a.jpg", 1)
    os.utime(plain, (1e9, 1e9))
    for album in ("Rome", "Best of all"):
        (photos / album).mkdir()
        (photos / album / "metadata.json").write_text(json.dumps({"title": album}))
        shutil.copyfile(plain, photos / album / "a.jpg")
    library.index([photos], ["color"])
    assert library.extras() == [plain]
    [group] = library.duplicates()
    assert "album" in group.members[1].withheld


def test_an_svg_stays_as_it_may_show_the_files_beside_it(library, photos):
    for name in ("a.svg", "b.svg"):
        (photos / name).write_text(
            '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="60">'
            '<rect width="30" height="30"/><image href="logo.png" width="9" height="9"/></svg>'
        )
    library.index([photos], ["color"])
    assert len(library.duplicates()) == 1 and library.extras() == []
