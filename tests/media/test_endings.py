"""Files that are cut off, and files that only look so."""

import io
import random

import pytest

from lookalike.media.image.stills import open_still
from lookalike.media.picture import Resolution
from tests.media.samples import dng, encode, scene
from tests.sounds import melody, write_sound
from tests.videos import write_video

JPEGS = [
    {},
    {"optimize": True, "subsampling": 0},
    {"restart_marker_blocks": 2},
    {"progressive": True},
    {"progressive": True, "restart_marker_rows": 1},
]


def is_damaged(data, name="a"):
    with open_still(io.BytesIO(data), name) as still:
        list(still.pictures(Resolution(16)))
        return still.damaged


@pytest.mark.parametrize("options", JPEGS)
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_jpeg_is_damaged_only_if_it_lacks_pixels(options, mode):
    noise = random.Random(0).randbytes(64 * 48 * 3)
    picture = scene((64, 48))
    picture.frombytes(noise)
    whole = encode(picture.convert(mode), "JPEG", **options)
    for data in (whole, whole[:-1], whole[:-2], whole + b"trailer", whole + whole[:900]):
        assert not is_damaged(data)
    markers = [at for at in range(len(whole) - 2) if whole[at] == 255 and whole[at + 1]]
    start = whole.index(b"\xff\xda") + 20
    between = [at for at in markers if at > start and whole[at + 1] != 0xDA]
    for length in (*between, len(whole) - 6, len(whole) - 30):
        assert is_damaged(whole[:length]), length
    assert is_damaged(whole[:-30] + bytes(5000))


def test_a_cut_is_seen_though_the_part_that_is_read_is_whole():
    frames = {"save_all": True, "append_images": [scene().rotate(180), scene().rotate(90)]}
    files = {kind: encode(scene(), kind, **frames) for kind in ("PNG", "GIF", "TIFF")}
    files["a.dng"] = dng(scene(), scene((24, 16)))
    for name, whole in files.items():
        assert not is_damaged(whole, name) and not is_damaged(whole + b"trailer", name)
        assert is_damaged(whole[:-60], name), name


def test_cut_files_of_each_kind_are_listed(library, photos):
    frames = [scene((64, 48)).rotate(n) for n in range(24)]
    wholes = [photos / "a.jpg", photos / "a.gif", photos / "a.tif"]
    scene().save(wholes[0])
    for path in wholes[1:]:
        frames[0].save(path, save_all=True, append_images=frames[1:4], duration=200)
    wholes += [write_video(photos / f"a.{x}", frames) for x in ("mkv", "avi", "ts", "mts")]
    sounds = ("wav", "aiff", "mp3", "flac", "mka", "opus", "aac")
    wholes += [write_sound(photos / f"a.{x}", melody(3)) for x in sounds]
    wholes.append(write_sound(photos / "a.m4a", melody(3), movflags="faststart"))
    cuts = [path.with_stem("cut") for path in wholes]
    for whole, cut in zip(wholes, cuts, strict=True):
        cut.write_bytes(whole.read_bytes()[: whole.stat().st_size * 9 // 10])
    report = library.index([photos], ["color", "fingerprint"])
    assert report.skipped == []
    assert report.damaged == library.status().damaged == sorted(cuts)
