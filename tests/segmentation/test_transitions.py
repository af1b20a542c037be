from functools import cache
from itertools import pairwise

import cv2
import numpy as np
import pytest

from lookalike.segmentation.transitions import CONTEXT, Transition, find_transitions
from tests.pictures import poster

RATE = 25
BLACK, WHITE = np.float32([0, 128, 128]), np.float32([255, 128, 128])


@cache
def scene(seed):
    return np.asarray(poster(seed, (640, 360)).convert("YCbCr"))


def shot(seed, count, pan=0.6, zoom=0.0, shake=0.0):
    """A camera over a poster. Pan (one speed, or one a frame) and shake are in glimpse pixels."""
    jolts = np.random.default_rng(seed).normal(0, shake, (count, 2))
    frames = []
    for i, x in enumerate(np.cumsum(np.broadcast_to(pan, count))):
        scale = np.exp(-zoom * i)
        left, top = 2 * (jolts[i] + (x, 0)) + (320, 180) - scale * np.array([128, 72])
        matrix = np.array([[scale, 0, left], [0, scale, top]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        view = cv2.warpAffine(scene(seed), matrix, (256, 144), None, flags, cv2.BORDER_WRAP)
        frames.append(cv2.resize(view, (128, 72), interpolation=cv2.INTER_AREA))
    return np.float32(frames)


def blank(count, colour=BLACK):
    return np.broadcast_to(colour, (count, 72, 128, 3))


def dissolve(old, new, count):
    share = np.linspace(0, 1, count + 2, dtype=np.float32)[1:-1, None, None, None]
    return join(old[:-count], (1 - share) * old[-count:] + share * new[:count], new[count:])


def fade(old, new, count, hold, colour=BLACK):
    return dissolve(dissolve(old, blank(2 * count + hold, colour), count), new, count)


def join(*shots):
    return np.concatenate(shots)


def record(frames):
    noise = np.random.default_rng(0).standard_normal((*frames.shape[:3], 1), np.float32)
    return (frames + noise).round().clip(0, 255).astype(np.uint8)


def find(frames, rate=RATE):
    return find_transitions(np.arange(len(frames)) / rate, record(frames))


def cuts(*frames, rate=RATE):
    return [Transition(frame / rate, frame / rate, "cut") for frame in frames]


def about(kind, start, end, slack=0.2):
    start, end = (pytest.approx(frame / RATE, abs=slack) for frame in (start, end))
    return Transition(start, end, kind)


@pytest.mark.parametrize("count", [0, 1, 2, 3, 60])
def test_one_shot_or_none_has_no_transitions(count):
    assert find(shot(1, 60)[:count]) == []
    assert find(blank(count)) == []


@pytest.mark.parametrize("rate", [2, 10, 25, 60])
@pytest.mark.parametrize("pan", [0, 1, 5])
def test_a_cut_is_at_the_first_new_frame(rate, pan):
    assert find(join(shot(1, 20, pan), shot(2, 20, -pan)), rate) == cuts(20, rate=rate)


def test_very_short_shots_are_kept():
    frames = join(shot(1, 20), shot(2, 3), shot(3, 2), shot(4, 5), shot(5, 20))
    assert find(frames) == cuts(20, 23, 25, 30)


def test_a_cut_with_one_mixed_frame_counts_once():
    [found] = find(dissolve(shot(1, 21), shot(2, 21), 1))
    assert 20 / RATE <= found.middle <= 21 / RATE


@pytest.mark.parametrize("bars", [np.s_[:, np.r_[:16, 56:72]], np.s_[:, :, np.r_[:44, 84:128]]])
def test_bars_hide_nothing(bars):
    frames = join(shot(1, 20), dissolve(shot(2, 40), shot(3, 40), 15))
    frames[bars] = BLACK
    assert find(frames) == [*cuts(20), about("dissolve", 45, 60)]


@pytest.mark.parametrize("repeats", [2, 3, 25])
def test_repeated_frames_are_not_shots(repeats):
    pan = 6 if repeats < 25 else 0
    frames = join(shot(1, 6, pan), shot(2, 6, pan)).repeat(repeats, axis=0)
    assert find(frames) == cuts(6 * repeats)


@pytest.mark.parametrize("count", [5, 12, 25, 50])
def test_dissolves_between_moving_shots(count):
    frames = dissolve(shot(1, 30 + count, 0.3), shot(2, 30 + count, -0.2, zoom=0.002), count)
    assert find(frames) == [about("dissolve", 30, 30 + count, slack=0.1 + count / RATE / 6)]


def test_back_to_back_dissolves():
    frames = dissolve(dissolve(shot(1, 40), shot(2, 40), 20), shot(3, 40), 20)
    assert find(frames) == [about("dissolve", 20, 40), about("dissolve", 40, 60)]


def test_uneven_times():
    frames = join(shot(1, 30), dissolve(shot(2, 50), shot(3, 50), 20))
    kept = np.union1d(np.random.default_rng(0).choice(len(frames), 70), [30])
    found = find_transitions(kept / RATE, record(frames[kept]))
    assert found == [*cuts(30), about("dissolve", 60, 80)]


@pytest.mark.parametrize("colour", [BLACK, WHITE])
@pytest.mark.parametrize("hold", [1, 15])
def test_a_fade_out_and_in_is_one_transition(colour, hold):
    frames = fade(shot(1, 40), shot(2, 40), 15, hold, colour)
    assert find(frames) == [about("fade", 25, 55 + hold)]


def test_a_long_blank_is_a_shot():
    frames = fade(shot(1, 40), shot(2, 40), 15, 60)
    assert find(frames) == [about("fade", 25, 40), about("fade", 100, 115)]
    assert find(join(shot(1, 20), blank(60), shot(2, 20))) == cuts(20, 80)


def test_fades_at_the_ends_are_not_transitions():
    assert find(dissolve(dissolve(blank(25), shot(1, 80), 20), blank(25), 20)) == []


@pytest.mark.parametrize("gain", [60, 140, 255])
@pytest.mark.parametrize("count", [1, 4])
def test_a_flash_is_not_a_cut(gain, count):
    frames = shot(1, 40)
    frames[20 : 20 + count, ..., 0] += gain
    assert find(frames) == []


def test_a_light_switched_on_is_not_a_cut():
    frames = shot(1, 40)
    frames[:20, ..., 0] *= 0.3
    assert find(frames) == []


@pytest.mark.parametrize(
    "camera",
    [
        {"pan": 10},
        {"pan": 30 * np.exp(-(np.linspace(-6, 6, 50) ** 2))},
        {"pan": 12 * (np.arange(50) == 25)},
        {"zoom": 0.04},
        {"shake": 4},
    ],
    ids=["fast pan", "whip pan", "knock", "zoom", "shake"],
)
def test_camera_motion_is_not_a_transition(camera):
    assert find(shot(1, 50, **camera)) == []


@pytest.mark.parametrize("width", [60, 200])
def test_something_crossing_the_lens_is_not_a_transition(width):
    frames = shot(1, 50)
    for i, right in enumerate(range(0, 128 + width, 24)):
        frames[15 + i, :, max(right - width, 0) : right] = (30, 120, 135)
    assert find(frames) == []


def test_sparse_frames_give_only_cuts():
    frames = join(shot(1, 4, pan=8), shot(2, 1), shot(3, 1), shot(4, 4, zoom=0.05))
    assert find(frames, rate=0.5) == cuts(4, 5, 6, rate=0.5)


@pytest.mark.parametrize("core", [1.3, 4.0])
def test_windows_agree_with_the_whole(core):
    frames = dissolve(join(shot(1, 60), shot(2, 4), shot(3, 90)), shot(4, 110, -0.3), 40)
    frames = fade(fade(frames, shot(5, 80), 20, 20), shot(6, 70), 12, 70)
    times, previews = np.arange(len(frames)) / RATE, record(frames)
    whole, pieced = find_transitions(times, previews), []
    for start in np.arange(0, times[-1], core):
        window = (times >= start - CONTEXT) & (times < start + core + CONTEXT)
        found = find_transitions(times[window], previews[window])
        pieced += [each for each in found if start <= each.middle < start + core]
    assert [each.kind for each in whole] == ["cut", "cut", "dissolve", "fade", "fade", "fade"]
    assert all(one.end < other.start for one, other in pairwise(whole))
    assert pieced == whole
