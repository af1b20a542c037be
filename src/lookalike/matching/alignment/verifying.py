"""Whether a fitted clip is the same footage as its source, and over what span."""

from typing import NamedTuple

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.descriptors.fingerprint import RATE, is_flat
from lookalike.geometry import Box
from lookalike.matching.alignment.crops import cells_in, uncrop
from lookalike.matching.alignment.footage import Clip, Source, overlap
from lookalike.matching.alignment.looks import (
    ROUGHLY_ALIKE,
    changes,
    dot,
    frames_at,
    is_plain,
    look_of,
    unit,
)

SHORTEST = 1.0  # seconds of frames that must be evidence,
SHORTEST_PART = 1.5  # or this many, if much of the clip is from elsewhere
ALIKE = 0.6  # correlation of a frame once the crop is fitted
MOVES_ALIKE = 0.6  # correlation of what changes, over the whole span
DISAGREE = 0.25  # the most that one frame counts against a run
INSERT = 6  # samples in a row that plainly disagree
STILL = 0.5  # root mean square of compressed change that coding noise can explain


class Alignment(NamedTuple):
    offset: float
    start: float  # the span of the source that the clip matches
    end: float
    score: float  # 0.5 to 1


def verify(clip: Clip, source: Source, crop: Box, offset: float) -> tuple[float, Alignment] | None:
    """The weight of evidence, and the span that agrees best, if that is the same footage."""
    times, theirs = overlap(clip, source, offset)
    theirs = theirs[cells_in(crop)]
    ours, looks = _counterparts(clip, crop, times - offset, theirs)
    # Near a fade's end frames are too faint to agree well: they count neither for nor against.
    flat = is_flat(ours) | is_flat(theirs)
    blank = is_flat(ours / 4) & is_flat(theirs / 4) & (flat | (looks > 0.25) & (looks <= ALIKE))
    blank &= np.abs((ours - theirs).mean(axis=(1, 2))) < 64
    run = _best_run(np.where(blank, 1e-3, np.maximum(looks * ~flat - ALIKE, -DISAGREE)))
    partial = np.count_nonzero(~flat[run]) < 0.7 * clip.seconds * RATE - 1
    needed = RATE * (SHORTEST_PART if partial else SHORTEST)
    times, ours, theirs, looks, flat = times[run], ours[run], theirs[run], looks[run], flat[run]
    agreed = ~flat & (looks > ALIKE)
    if agreed.sum() < needed:
        return None

    moves, moving = _motion(times, ours, theirs)
    moving[flat] = 0
    doubt = 0.1 * agreed.sum()  # a shot in which nothing moves is judged by its looks
    motion = (moving @ moves + doubt * looks[agreed].mean()) / (moving.sum() + doubt)
    evidence = agreed & (~is_plain(theirs) | (moves > ROUGHLY_ALIKE))
    # A few frames agree by chance more easily than many, and so does a part picked for agreeing.
    if motion < MOVES_ALIKE + (2 if partial else 0.5) / len(times) or evidence.sum() < needed:
        return None

    start, end = clip.times[[0, -1]] + offset
    if times[0] - start > 1.2 / RATE:  # there is a sample between them, and it disagrees
        start = times[0] - 0.5 / RATE
    if end - times[-1] > 1.2 / RATE:
        end = times[-1] + 0.5 / RATE
    score = float(np.clip((looks[agreed].mean() + motion) / 2, 0.5, 1))
    alignment = Alignment(offset, max(float(start), 0.0), float(end), score)
    return (score - 0.5) * agreed.sum(), alignment


def _counterparts(clip: Clip, crop: Box, times: Array, theirs: Floats) -> tuple[Floats, Floats]:
    """The clip at these times, cut as `theirs` is, and the correlation of each pair.

    A blend of two frames is right in slow motion; at a cut or in fast motion, one of them is.
    """
    before = (np.searchsorted(clip.times, times) - 1).clip(0)
    after = (before + 1).clip(max=len(clip.times) - 1)
    frames = frames_at(clip.times, clip.frames, times), clip.frames[before], clip.frames[after]
    options = np.array([uncrop(each, crop)[cells_in(crop)] for each in frames])
    looks = np.array([dot(look_of(option), look_of(theirs)) for option in options])
    return options[looks.argmax(axis=0), np.arange(len(times))], looks.max(axis=0)


def _motion(times: Array, ours: Floats, theirs: Floats) -> tuple[Floats, Floats]:
    """For each pair of frames, the correlation of their changes, and (0 to 1) if there are any."""
    ours, theirs = changes(times, ours), changes(times, theirs)
    # Subtitles come and go in the bottom quarter, so there the clip may change more.
    bottom = np.s_[:, round(0.75 * ours.shape[1]) :]
    most = np.abs(theirs[bottom]) + STILL / 2
    ours[bottom] = ours[bottom].clip(-most, most)
    energy = np.maximum(*(np.square(each).mean(axis=(1, 2)) for each in (ours, theirs)))
    return dot(unit(ours), unit(theirs)), energy**2 / (energy**2 + STILL**4)


def _best_run(gains: Array) -> slice:
    """The run with the largest sum that does not bridge an insert of other footage."""
    against = np.convolve([*(gains <= -DISAGREE), 0], np.ones(INSERT))[: len(gains)]
    gains = np.where(against == INSERT, -len(gains), gains)
    sums = np.concatenate([[0], np.cumsum(gains)])
    stop = int(np.argmax(sums - np.minimum.accumulate(sums)))
    return slice(int(np.argmin(sums[: stop + 1])), stop)
