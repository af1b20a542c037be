"""Which videos are copies."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy.signal import resample_poly

from lookalike.grouping import comparing, confirm_recordings
from lookalike.matching.orientations import ORIENTATIONS, nearest
from lookalike.store.verdicts import Verdicts
from tests.films import RATE as FPS
from tests.films import film, shot
from tests.grouping.test_duplicates import grouped
from tests.pictures import poster
from tests.sounds import RATE, melody, noise, silence, speech, tone, write_film

FRAMES = list(shot(1, 5, (25, 10)))
MUSIC = melody(5, 1)


def duplicates(library, photos):
    library.index([photos], ["fingerprint"])
    return library.duplicates()


def test_videos_are_copies_only_with_the_same_sound(library, photos):
    write_film(photos / "music.mkv", FRAMES, MUSIC, fps=FPS)
    stereo = np.outer(resample_poly(MUSIC, 441, 160), [0.4, 0.1])
    write_film(photos / "music.mp4", FRAMES, stereo, 44_100, fps=FPS)
    write_film(photos / "other.mkv", FRAMES, melody(5, 2), fps=FPS)
    remark = np.concatenate([silence(3.5), speech(1), silence(0.5)])
    write_film(photos / "commentary.mkv", FRAMES, MUSIC + remark, fps=FPS)
    write_film(photos / "breaks off.mkv", FRAMES, MUSIC[: 2 * RATE], fps=FPS)
    groups = duplicates(library, photos)
    assert grouped(groups) == [["music.mkv", "music.mp4"]]
    assert {"music.mkv", "other.mkv"} in [{p.name for p in s.paths} for s in groups.stretches]


@pytest.fixture
def found(monkeypatch):
    """The relations of each run, with the verdicts on files kept from one to the next."""
    runs, compare, confirmed = [], comparing.compare, Verdicts(None, confirm_recordings.METHOD)

    def noted(corpus, verdicts, tell, *_, **__):
        runs.append(compare(corpus, verdicts, tell, confirmed))
        return runs[-1]

    monkeypatch.setattr(comparing, "compare", noted)
    return runs


def test_mute_copies_are_linked_but_do_not_join_two_sound_tracks(library, photos, found):
    film(photos / "mute.mp4", FRAMES)
    write_film(photos / "silent.mkv", FRAMES, silence(5), fps=FPS)
    write_film(photos / "noise.mkv", FRAMES, noise(5), fps=FPS)
    write_film(photos / "tone.mkv", FRAMES, tone(5), fps=FPS)
    groups = grouped(duplicates(library, photos))
    assert {"mute.mp4", "silent.mkv"} < {name for group in groups for name in group}
    assert not any({"noise.mkv", "tone.mkv"} <= set(group) for group in groups)
    assert len(found[0].links) == 5 and set(found[0].stretches) == found[0].distinct
    assert len(found[0].distinct) == 1

    for path in photos.iterdir():  # the verdicts need no file again
        path.unlink()
    library.duplicates()
    assert found[1] == found[0]


def test_videos_against_a_library(library, photos, tmp_path):
    (card := tmp_path / "card").mkdir()
    write_film(photos / "film.mkv", FRAMES, MUSIC, fps=FPS)
    write_film(card / "version.mp4", FRAMES, MUSIC, fps=FPS)
    write_film(card / "stretch.mkv", FRAMES, speech(5), fps=FPS)
    library.index([photos], ["fingerprint"])
    assert [pairing.relation for pairing in library.against(card)] == ["stretch", "version"]


@pytest.mark.parametrize(
    "how, difference",
    [(Image.Transpose.FLIP_LEFT_RIGHT, "mirrored"), (Image.Transpose.ROTATE_90, "turned")],
)
def test_a_mirrored_or_turned_video_is_a_copy(library, photos, how, difference):
    film(photos / "a.mp4", FRAMES)
    film(photos / "b.mp4", [frame.transpose(how) for frame in FRAMES], crf=28)
    library.index([photos], ["fingerprint", "keypoints"])
    [group] = library.duplicates()
    assert group.members[1].differences == (difference,)


@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_an_orientation_moves_pixels_as_its_matrix_says(orientation):
    frame = np.zeros((1, 4, 10))
    frame[0, 1, 2] = 1
    [turned] = orientation.apply(frame)
    place = (np.argwhere(turned)[0] + 0.5) / turned.shape
    assert orientation.matrix @ [2.5 / 10, 1.5 / 4, 1] == pytest.approx([*place[::-1], 1])
    assert nearest(orientation.matrix + 0.05 * np.tri(3)) == orientation


def test_screen_recordings_that_differ_in_a_digit_are_not_copies(library, photos):
    def screen(total):
        frame = Image.new("RGB", (640, 360), "white")
        frame.paste(poster(3, (300, 360)))
        ImageDraw.Draw(frame).text((400, 90), f"Total {total}", "black", ImageFont.load_default(16))
        return [frame] * 16

    film(photos / "a.mp4", screen("1,300"), rate=4)
    film(photos / "a.mkv", screen("1,300"), rate=4, crf=32)
    film(photos / "b.mp4", screen("1,800"), rate=4)
    assert grouped(duplicates(library, photos)) == [["a.mkv", "a.mp4"]]


def test_other_hours_of_a_fixed_camera_are_not_copies(library, photos):
    def passing(y):
        for x in range(40, 40 + 2 * 5 * FPS, 2):
            frame = scene.copy()
            ImageDraw.Draw(frame).rectangle((x, y, x + 4, y + 9), "black", "white")
            yield frame

    scene = poster(4, (320, 180))
    film(photos / "noon.mp4", passing(60))
    film(photos / "noon.mkv", list(passing(60))[::2], rate=FPS / 2, crf=30)
    film(photos / "one.mp4", passing(120))
    assert grouped(duplicates(library, photos)) == [["noon.mkv", "noon.mp4"]]
