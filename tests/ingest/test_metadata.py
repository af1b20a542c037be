"""Metadata from sidecars and names, its refreshing, and the count of ignored files."""

import json
import shutil
from datetime import datetime

import pytest

from lookalike import UsageError
from lookalike.ingest.workers import extract
from lookalike.media.metadata.record import Metadata
from lookalike.store import contents
from tests.media.samples import xmp_packet
from tests.pictures import counts, names, picture, sidecar, write
from tests.videos import write_video

CHEAP = ["color"]
LONG = "A very long name that some other program gave to "


def takeout(path, **fields):
    taken = {"timestamp": "1563099300", "formatted": "14 Jul 2019, 10:15:00 UTC"}
    path.write_text(json.dumps({"photoTakenTime": taken} | fields))


def metadata(library):
    return {hit.path.name: hit.metadata for hit in library.browse().hits}


def test_takeouts_json_is_found_under_all_its_names(library, photos):
    described = {
        "a.jpg.supplemental-metadata.json": ["a.jpg", "a-edited.jpg", "a.mp4"],
        "a.jpg.supplemental-metadata(1).json": ["a(1).jpg", "a(1).mp4"],
        "b(1).jpg.suppl.json": ["b(1).jpg"],
        "c.png.json": ["c.png", "c-bearbeitet.jpg"],
        "c.mp4.json": ["c.mp4"],
        "d.json": ["d.jpg"],
        f"{LONG[:46]}.json": [f"{LONG}one.jpg"],
        f"{LONG[:46]}(1).json": [f"{LONG}two.jpg"],
    }
    expected = {name: file for file, media in described.items() for name in media}
    expected |= {"a(2).jpg": "", "b.jpg": "", f"{LONG}six.jpg": ""}
    for file, media in described.items():
        takeout(photos / file, title=media[0], description=file)
    for seed, name in enumerate(expected):
        if name.endswith(".mp4"):
            write_video(photos / name, [picture(0)] * 2)
        else:
            write(photos / name, seed)
    report = library.index([photos], CHEAP)
    assert {name: found.caption for name, found in metadata(library).items()} == expected
    assert not report.skipped and not report.ignored


def test_takeouts_facts_and_their_filters(library, photos):
    for seed, name in enumerate("abcd"):
        write(photos / f"{name}.jpg", seed)
    takeout(
        photos / "a.jpg.json",
        people=[{"name": "Zoë Ash"}, {"name": "Adam"}],
        favorited=True,
        geoData={"latitude": 0.0, "longitude": 0.0},
        geoDataExif={"latitude": 48.8584, "longitude": 2.2945},
    )
    takeout(photos / "b.jpg.json", people=[{"name": "Ada Ash"}])
    (photos / "c.xmp").write_text(xmp_packet(attributes='xmp:Rating="-1"'))
    (photos / "d.json").write_text('{"description": "from another program"}')
    (photos / "metadata.json").write_text('{"title": "Bastille Day", "access": "protected"}')
    library.index([photos], CHEAP)
    found = metadata(library)
    assert (found["a.jpg"].taken, found["a.jpg"].taken_from) == (
        datetime(2019, 7, 14, 12, 15),
        "Takeout",
    )
    assert found["a.jpg"].location[-1] == "France"
    assert found["d.jpg"] == Metadata(albums=("Bastille Day",))

    def passing(**query):
        return "".join(sorted(name[0] for name in names(library.search(**query))))

    people = ("ada", "zoe", "ash", "Ash AND NOT Adam", "Zoë Adam", "nobody")
    assert [passing(person=name) for name in people] == ["b", "a", "ab", "b", "", ""]
    assert [passing(rating=stars) for stars in (0, 1, 5)] == ["abd", "a", "a"]
    assert [passing(words=w) for w in ("zoe", "france", "bastille")] == ["a", "a", "abcd"]
    tests = ("person ~ ash", "person != adam", 'person = ""', "rating < 0", "taken_from = takeout")
    assert [passing(where=test) for test in tests] == ["ab", "bcd", "cd", "c", "a"]
    library.tag([photos / "a.jpg"], ["kept"])
    assert passing(words="kept paris adam") == "a"
    with pytest.raises(UsageError, match="0 to 5"):
        library.search(rating=6)


def test_a_broken_json_costs_only_itself_until_it_is_mended(library, photos):
    write(photos / "a.jpg", 0, camera="One")
    sidecar(photos / "a.xmp", "owl")
    (photos / "a.jpg.json").write_text('{"photoTakenTime": ')
    for _ in range(2):
        [skipped] = library.index([photos], CHEAP).skipped
        assert skipped.path.name == "a.jpg.json" and "malformed JSON" in skipped.reason
    assert metadata(library)["a.jpg"].keywords == ("owl",)
    takeout(photos / "a.jpg.json", description="mended")
    assert not library.index().skipped and metadata(library)["a.jpg"].caption == "mended"


def test_names_and_sidecars_stay_out_of_the_contents_metadata(library, photos):
    write(photos / "IMG-20190714-WA0003.jpg", 0)
    library.index([photos], CHEAP)
    assert metadata(library)["IMG-20190714-WA0003.jpg"].taken == datetime(2019, 7, 14)
    (photos / "IMG-20190714-WA0003.jpg").rename(photos / "a.jpg")
    library.index()
    assert metadata(library)["a.jpg"].taken is None


def test_older_metadata_is_read_again_without_extracting(library, photos, tmp_path, monkeypatch):
    write(photos / "a.jpg", 0, taken="2020:01:02 03:04:05")
    shutil.copy(photos / "a.jpg", photos / "copy.jpg")
    sidecar(photos / "a.xmp", "owl")
    tags = {"creation_time": "2022-08-07T03:30:00Z", "utc_offset": "-0700"}
    write_video(photos / "b.mkv", [picture(1)] * 2, tags=tags)
    library.index([photos], CHEAP)
    right = metadata(library)
    assert right["b.mkv"].taken == datetime(2022, 8, 6, 20, 30)
    with library._catalogue.writing() as db:
        for content in contents.digests(db):
            contents.set_metadata(db, content, Metadata(caption="stale"))
        db.execute("UPDATE content SET metadata_version = 0")
        db.execute("UPDATE file SET metadata_version = 0, taken = NULL, caption = 'stale'")
    monkeypatch.setattr(extract, "run", None)
    photos.rename(tmp_path / "away")
    library.index()
    assert {found.caption for found in metadata(library).values()} == {"stale"}
    (tmp_path / "away").rename(photos)
    assert counts(library.index()) == {"unchanged": 3}
    assert metadata(library) == right
    monkeypatch.setattr(contents, "set_metadata", None)
    assert counts(library.index()) == {"unchanged": 3}


def test_ignored_files_are_counted_by_suffix(library, photos):
    write(photos / "a.jpg", 0)
    sidecar(photos / "a.xmp", "owl")
    (photos / "inner").mkdir()
    for name in ("a.DOC", "inner/b.doc", "README", "orphan.xmp", ".hidden.doc", "left.bak"):
        (photos / name).touch()
    (photos / "metadata.json").write_text("[" * 300_000)  # a data set's, too large for Takeout's
    expected = {".doc": 2, "": 1, ".json": 1, ".xmp": 1}
    assert library.index([photos], CHEAP, exclude=["*.bak"]).ignored == expected
    assert library.index([photos / "inner"]).ignored == {".doc": 1}
    assert library.status().ignored == expected
    (photos / "README").unlink()
    library.forget(photos / "inner")
    assert library.index().ignored == library.status().ignored == {".doc": 1, ".json": 1, ".xmp": 1}
