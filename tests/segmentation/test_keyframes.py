import numpy as np
import pytest

from lookalike import detect_shots, timecode
from lookalike.descriptors.motion import NAMES, motion
from lookalike.errors import UsageError
from lookalike.features.semantic import Semantic
from lookalike.media.picture import Picture, Resolution
from lookalike.media.video.videos import open_video
from lookalike.segmentation import shots
from lookalike.segmentation.keyframes import key_frames
from tests.films import RATE, black, dissolve, film, letterboxed, shot


def keys(path):
    with path.open("rb") as file, open_video(file, path.name) as video:
        found = shots.passages(video.frames(), keep=Resolution(320))
        return [picture for passage in found for picture in key_frames(passage, Resolution(320))]


@pytest.mark.parametrize("window", [2.0, 3.7, 20.0])
def test_shots_tile_the_video_whatever_the_window(tmp_path, monkeypatch, window):
    monkeypatch.setattr(shots, "WINDOW", window)
    path = film(
        tmp_path / "a.mp4", shot(1, 2), dissolve(shot(2, 4, (20, 0)), shot(3, 4), 1), shot(4, 1)
    )
    found = detect_shots(path)
    assert [s.start for s in found] == pytest.approx([0, 2, 5.5, 9], abs=0.25)
    assert [s.transition for s in found] == [None, "cut", "dissolve", "cut"]
    assert [s.end for s in found] == pytest.approx([*(s.start for s in found[1:]), 10])


def test_key_frames_follow_the_view_and_shun_black_and_dissolves(tmp_path):
    parts = (
        black(2),
        shot(1, 8),
        shot(2, 6, (45, 0)),
        dissolve(shot(3, 3), shot(4, 3), 2),
        shot(5, 0.25),
    )
    times = np.array([picture.moment.time for picture in keys(film(tmp_path / "a.mp4", *parts))])
    counts = np.histogram(times, [0, 2, 10, 16, 17.2, 18.8, 20, 21])[0].tolist()
    assert counts.pop(2) >= 4 and counts == [0, 1, 1, 0, 1, 1]


def test_bars_are_removed(tmp_path):
    [picture] = keys(film(tmp_path / "a.mp4", letterboxed(shot(1, 2))))
    assert picture.moment.frame_size == (320, 240)
    assert picture.moment.crop == pytest.approx((0, 30, 320, 180), abs=5)
    assert np.asarray(picture.image)[[0, -1]].mean(axis=(1, 2)).min() > 50


@pytest.mark.parametrize(
    ("how", "expected"),
    [({}, {}), ({"pan": (32, -18)}, {"pan x": 0.1, "pan y": -0.1}), ({"zoom": 0.2}, {"zoom": 0.2})],
)
def test_camera_motion(how, expected):
    greys = np.stack([frame.convert("L").resize((128, 72)) for frame in shot(1, 2, **how)])
    measured = motion(np.arange(len(greys)) / RATE, greys)
    assert measured == pytest.approx([expected.get(name, 0) for name in NAMES], abs=0.02)


def test_object_motion_before_a_fixed_camera():
    back, thing = (np.asarray(next(shot(n, 1)).convert("L").resize((128, 72))) for n in (1, 2))
    greys = np.repeat(back[None], 24, axis=0)
    for n, grey in enumerate(greys):
        grey[15:55, 10 + 2 * n : 50 + 2 * n] = thing[:40, :40]
    measured = dict(zip(NAMES, motion(np.arange(24) / RATE, greys), strict=True))
    assert abs(measured["pan x"]) < 0.01 < measured["object x"]


@pytest.mark.parametrize(
    ("seconds", "text"), [(83.4, "1:23.4"), (5, "0:05.0"), (3683, "1:01:23.0")]
)
def test_times_round_trip(seconds, text):
    assert (timecode.write(seconds), timecode.parse(text)) == (text, pytest.approx(seconds))
    assert timecode.parse(str(seconds)) == seconds and timecode.write(59.96) == "1:00.0"


@pytest.mark.parametrize("text", ["", "-1", "1:75", "soon", "1:2:3:4", float("nan")])
def test_nonsense_is_no_time(text):
    with pytest.raises(UsageError, match="not a time"):
        timecode.parse(text)


def test_a_black_leader_and_tail_are_not_part_of_the_shot(tmp_path):
    found = detect_shots(film(tmp_path / "a.mp4", black(1), shot(1, 2), black(1)))
    assert [s.start for s in found] == pytest.approx([0, 1, 3])


def test_only_near_views_of_one_shot_share_an_embedding(tmp_path, tiny_model):
    pictures = keys(film(tmp_path / "a.mp4", shot(1, 9, (15, 0)), shot(2, 1)))
    values = [value.tobytes() for value in Semantic().extract(pictures)]
    assert 2 < len(set(values)) < len(values)
    for value in set(values):
        times = [p.moment.time for p, own in zip(pictures, values, strict=True) if own == value]
        assert np.ptp(times) < 6 and (max(times) < 9 or len(times) == 1)
        [middle] = [p.image for p in pictures if p.moment.time == times[len(times) // 2]]
        assert Semantic().extract([Picture(middle, middle.size)])[0].tobytes() == value
