from functools import cache

import cv2
import numpy as np
import pytest

from lookalike.descriptors.bars import content_box
from lookalike.descriptors.fingerprint import RATE, samples
from lookalike.indexes.sequences import SequenceLayout, Sequences
from lookalike.matching.alignment import align, candidates
from lookalike.matching.footage import Clip
from tests.pictures import poster


@cache
def backdrop(seed):
    return np.asarray(poster(seed, (256, 144)).convert("L"))


def film(seed, *, take=0, actors=6, shot=4.0):
    """A function from time to frame: discs wander over a backdrop that changes at each cut."""
    speeds, phases = np.random.default_rng([seed, take]).uniform(0.4, 1.6, (2, actors, 2))

    def frame(time):
        image = backdrop(100 * seed + int(time / shot)).copy()
        places = (0.5 + 0.35 * np.sin(speeds * time + 9 * phases)) * (256, 144)
        for n, place in enumerate(places.astype(int).tolist()):
            cv2.circle(image, place, 12, 255 * (n % 2), -1)
        return image

    return frame


def card(time):
    image = np.zeros((144, 256), np.uint8)
    return cv2.putText(image, "THE END", (60, 80), 0, 1, 255, 2)


def black(time):
    return np.zeros((144, 256), np.uint8)


def joined(first, second, at):
    return lambda time: first(time) if time < at else second(time)


def previews(frames):
    return np.array([cv2.resize(f, (128, 72), interpolation=cv2.INTER_AREA) for f in frames])


def store(video, seconds=16):
    times = np.arange(0, seconds, 1 / RATE)
    greys = previews(map(video, times))
    return samples(times, greys, content_box(greys))


def cut(video, start, seconds=4.0, edit=lambda frame: frame, rate=12):
    times = np.arange(0, seconds, 1 / rate)
    greys = previews(edit(video(start + time)) for time in times)
    noise = np.random.default_rng(0).normal(0, 2, greys.shape)
    return Clip(times, (greys + noise).clip(0, 255).astype(np.uint8))


def locate(clip, library):
    part = SequenceLayout().arrange(np.arange(len(library)), library)
    near = Sequences([part], np.empty(0, np.int64)).nearest(clip.probes.hashes)
    pairs = candidates(near.items, near.times, clip.probes.times[near.queries], near.distances)
    return {video: found for video, at in pairs if (found := align(clip, library[video], at))}


@pytest.fixture(scope="module")
def library():
    return [store(film(seed)) for seed in range(3)]


EDITS = {
    "none": lambda frame: frame,
    "centred crop": lambda frame: frame[18:-18, 32:-32],
    "corner crop": lambda frame: frame[:96, 86:],
    "narrower": lambda frame: frame[:, 56:-56],
    "bars": lambda frame: np.pad(frame[10:, 18:], ((24, 24), (0, 0))),
    "tone": lambda frame: (30 + 180 * (frame / 255) ** 0.6).astype(np.uint8),
    "subtitle": lambda frame: cv2.putText(frame, "Who is there?", (60, 130), 0, 0.6, 255, 2),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_clip_is_found_at_its_time(library, edit):
    ((video, found),) = locate(cut(film(1), 6.37, edit=EDITS[edit], rate=10), library).items()
    assert video == 1
    assert found[:3] == pytest.approx((6.37, 6.37, 10.27), abs=0.06)
    assert 0.75 < found.score <= 1


def test_a_short_clip_is_found(library):
    assert locate(cut(film(2), 9.1, 1.5), library)[2].offset == pytest.approx(9.1, abs=0.06)


def test_other_footage_is_not_found(library):
    assert not locate(cut(film(7), 3), library)


def test_a_nearly_static_shot_is_timed_by_what_moves():
    video = film(4, actors=1, shot=99)
    assert align(cut(video, 8.6), store(video), 2).offset == pytest.approx(8.6, abs=0.1)


def test_another_take_of_the_same_scene_is_refused():
    stored = store(film(4, actors=2, shot=99))
    assert align(cut(film(4, take=1, actors=2, shot=99), 5), stored, 5) is None
    assert align(cut(film(4, actors=0, shot=99), 5), stored, 5) is None


def test_a_clip_that_opens_on_black_keeps_its_start():
    video = joined(black, film(1), 5)
    found = locate(cut(video, 3.4), [store(video)])[0]
    assert (found.offset, found.start) == pytest.approx((3.4, 3.4), abs=0.06)


def test_only_the_shared_stretch_is_reported(library):
    found = locate(cut(joined(film(7), film(0), 6), 3, 7), library)[0]
    assert found[:3] == pytest.approx((3, 6, 9.9), abs=0.2)


@pytest.mark.parametrize("shared", [black, card])
def test_black_frames_and_title_cards_are_no_evidence(shared):
    stored = store(joined(shared, film(1), 6))
    assert align(cut(joined(shared, film(2), 6), 2, 6), stored, 2) is None
    assert align(cut(shared, 1), stored, 1) is None


def test_nothing_to_go_on(library):
    for clip in (cut(black, 0), Clip(np.empty(0), np.empty((0, 72, 128), np.uint8))):
        assert (clip.informative, locate(clip, library)) == (0, {})
    assert not locate(cut(film(1), 2, 0.05), library)
    assert align(cut(film(1), 2), library[1][:0], 2) is None
    assert align(cut(film(1), 2), library[1], 500) is None
