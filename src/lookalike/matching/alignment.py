"""Finding where a clip lies in a video: probes, votes for an offset, and verification.

Frames are looked up by hash and vote for a time offset, as in Douze, Jégou and Schmid (2010).
Where they match local features to survive a crop, a clip here is tried under many crops, which
keeps what is stored small. Times are in seconds, and source time = clip time + offset.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Array, Floats
from lookalike.descriptors.fingerprint import RATE, is_flat
from lookalike.geometry import Box
from lookalike.matching import footage
from lookalike.matching.footage import CROPS, Clip, Source, cells_in, dot, frames_at, uncrop, unit

SHORTEST = 1.0  # seconds of frames that must be evidence,
SHORTEST_PART = 1.5  # or this many, if much of the clip is from elsewhere
ROUGHLY_ALIKE = 0.4  # correlation of a frame under the nearest of the crops tried
ALIKE = 0.6  # correlation of a frame once the crop is fitted
MOVES_ALIKE = 0.6  # correlation of what changes, over the whole span
SAME_CARD = 0.9  # correlation of plain frames, and of their changes
SAME_TONE = 2.0  # grey levels by which a tone curve may differ from a plain shift
JITTER = (-0.06, 0.06)  # seconds by which a change of frame rate may move a frame
DISAGREE = 0.25  # the most that one frame counts against a run
INSERT = 6  # samples in a row that plainly disagree
STILL = 0.5  # root mean square of compressed change that coding noise can explain
MARGIN = 15.0  # seconds around a candidate that `align` searches: in a still shot, votes are vague


class Alignment(NamedTuple):
    offset: float
    start: float  # the span of the source that the clip matches
    end: float
    score: float  # 0.5 to 1
    crop: Box  # the part of the source's frames that the clip shows


def candidates(
    videos: Array, stored_times: Array, query_times: Array, distances: Array, most: int = 5
) -> list[tuple[int, float]]:
    """(video, offset) pairs, best first, from (n,) matches of a probe and a stored sample.

    A Hough transform with overlapping bins of one second. Each of the clip's frames votes once in
    a bin, with a weight that halves every three bits of its best distance.
    """
    order = np.argsort(distances, kind="stable")
    halves = np.floor(2 * (stored_times - query_times)[order])
    votes = np.vstack(
        [np.column_stack([videos[order], halves + up, query_times[order]]) for up in (0, 1)]
    )
    weights = np.tile(0.5 ** (distances[order] / 3), 2)
    votes, which = np.unique(votes, axis=0, return_inverse=True)
    best = np.zeros(len(votes))
    np.maximum.at(best, which.ravel(), weights)
    bins, which = np.unique(votes[:, :2], axis=0, return_inverse=True)
    bins = bins[np.argsort(-np.bincount(which.ravel(), best), kind="stable")]
    chosen: list[tuple[int, float]] = []
    while len(bins) and len(chosen) < most:
        video, offset = int(bins[0, 0]), float(bins[0, 1] / 2)
        chosen.append((video, offset))
        bins = bins[(bins[:, 0] != video) | (np.abs(bins[:, 1] / 2 - offset) > MARGIN - 1)]
    return chosen


def align(clip: Clip, stored: NDArray[np.void], offset: float) -> Alignment | None:
    """Verify that `stored`, a video's samples, holds the clip within `MARGIN` of `offset`.

    The best of the fixed crops and a rough offset are refined together, and again under the clip's
    tone curve. Then frames must look alike, and so must what changes between them, which tells
    footage from a similar shot.
    """
    if not clip.informative or len(stored) < SHORTEST * RATE:
        return None
    source = Source.of(stored)
    offsets = offset + np.arange(-MARGIN, MARGIN, 1 / 16)
    fits = [
        (source, *_refined(clip, source, crop, rough, offsets))
        for crop, rough in _guesses(clip, source, offsets[::2])
    ]
    if fits and (retoned := _in_tone_of(clip, *fits[0])):
        fits.append((retoned, *_refined(clip, retoned, *fits[0][1:], offsets)))
    verdicts = [verdict for fit in fits if (verdict := _verify(clip, *fit))]
    return max(verdicts)[1] if verdicts else None


def widened(clip: Clip, stored: NDArray[np.void], found: Alignment) -> Alignment:
    """A verified alignment, extended over the frames beside it that are much the same.

    Those need prove nothing, so the test is looser. It allows for fast motion at another frame
    rate, for lost shadows, and for a shot that was stored without bars of its own.
    """
    times, theirs = footage.overlap(clip, Source.of(stored), found.offset)
    inside = np.flatnonzero((times >= found.start) & (times <= found.end))
    if not len(inside):
        return found
    cells = cells_in(found.crop)
    ours = uncrop(frames_at(clip.times, clip.frames, times[inside] - found.offset), found.crop)
    theirs = footage.toned(theirs, theirs[inside][cells], ours[cells])
    near = np.abs(times[:, None] - found.offset - clip.times) < 0.6 / RATE
    alike = np.zeros(len(times))
    for crop in (*footage.with_other_bars(found.crop), *footage.shifted(found.crop)):
        pairs = footage.resemblance(
            theirs[cells_in(crop)], uncrop(clip.frames, crop)[cells_in(crop)]
        )
        alike = np.maximum(alike, (pairs * near).max(axis=1))
    gains = np.maximum(alike - ALIKE, -DISAGREE)
    first = inside[0] - _reach(gains[: inside[0]][::-1])
    last = inside[-1] + _reach(gains[inside[-1] + 1 :])
    start, end = _span(clip, times[first : last + 1], found.offset)
    # A black shot has no key frame and so no samples, but it does match a blank end of the clip.
    shown = clip.shown + found.offset
    if first == 0 and shown[0] > times[0] - 2 / RATE:
        start = max(float(clip.times[0]) + found.offset, 0.0)
    if last == len(times) - 1 and shown[-1] < times[-1] + 2 / RATE:
        end = float(clip.times[-1]) + found.offset
    return found._replace(start=min(start, found.start), end=max(end, found.end))


def _guesses(clip: Clip, source: Source, offsets: Array) -> list[tuple[Box, float]]:
    """Up to three (crop, offset) pairs: in a pan, a shifted crop can stand in for a later time."""
    times, coarse_patterns = clip.coarse_patterns
    patterns = footage.coarse_pattern(source.small).reshape(len(source.times), -1)
    shown = np.array([footage.mask_of(crop).ravel() for crop in CROPS], np.float32)
    lengths = np.sqrt(shown @ np.square(patterns).T + 1)
    totals = np.zeros((len(CROPS), len(offsets)), np.float32)
    for time, ours in zip(times, coarse_patterns.swapaxes(0, 1), strict=True):
        nearest = np.interp(time + offsets, source.times, np.arange(len(patterns))).round()
        nearest = nearest.astype(int)
        near = np.abs(source.times[nearest] - time - offsets) < 1 / RATE
        gains = np.maximum(ours @ patterns.T / lengths - ROUGHLY_ALIKE, 0) ** 2
        totals += gains[:, nearest] * near
    guesses: list[tuple[Box, float]] = []
    best = totals.max(axis=0)
    least = max(0.8 * best.max(), 0.1)
    while len(guesses) < 3 and best.max() > least:
        at = best.argmax()
        guesses.append((CROPS[totals[:, at].argmax()], float(offsets[at])))
        best[np.abs(offsets - offsets[at]) < 0.5] = 0
    return guesses


def _refined(
    clip: Clip, source: Source, crop: Box, rough: float, offsets: Array
) -> tuple[Box, float]:
    crop, fitted = _fit(clip, source, crop, rough)
    for _ in range(2):  # the fit goes by looks, so what changes has the last word on time
        timed = _best_offset(clip, source, crop, offsets)
        if abs(timed - fitted) < 0.06:
            break
        crop, fitted = _fit(clip, source, crop, timed, free=False)
    return crop, fitted


def _in_tone_of(clip: Clip, source: Source, crop: Box, offset: float) -> Source | None:
    """The source under the clip's tone curve, if it has another and that explains the clip.

    With more contrast a fade reaches black early, so the curve is fitted at nearby offsets too.
    """
    cells = cells_in(crop)
    frames, fits = uncrop(clip.frames, crop)[cells], []
    for nearby in offset + np.arange(-1, 1.1, 1 / 8):
        times, small = footage.overlap(clip, source, nearby)
        if len(times) >= SHORTEST * RATE:
            ours, theirs = frames_at(clip.times, frames, times - nearby), small[cells]
            error = np.square(footage.toned(theirs, theirs, ours) - ours).mean()
            fits.append((error / (ours.var() + 1), theirs, ours))
    if not fits:
        return None
    unexplained, theirs, ours = min(fits, key=lambda fit: fit[0])
    shifts = footage.toned(theirs, theirs, ours) - theirs
    if unexplained > 1 - ALIKE or shifts.std() < SAME_TONE:
        return None
    return Source(source.times, footage.toned(source.small, theirs, ours))


def _fit(
    clip: Clip, source: Source, crop: Box, offset: float, free: bool = True
) -> tuple[Box, float]:
    """Gauss-Newton on crop and offset, after Lucas and Kanade (1981), with Cauchy weights.

    The offset is held unless it is `free`.
    """
    times, small = footage.overlap(clip, source, offset)
    if not len(times):
        return crop, offset
    seen = uncrop(frames_at(clip.times, clip.frames, times - offset), crop)
    alike = dot(
        *(unit(footage.coarse_pattern(each) * footage.mask_of(crop)) for each in (seen, small))
    )
    chosen = np.flatnonzero(alike >= min(ROUGHLY_ALIKE, alike.max()))
    chosen = chosen[:: len(chosen) // 16 + 1]
    times, small = times[chosen], small[chosen]

    def look(thumbnails: Floats, cells: tuple[Any, ...]) -> Array:
        return footage.unit_pattern(thumbnails[cells]).ravel()

    steps = np.array([0.005, 0.005, 0.005, 0.005, 0.04])  # for derivatives, and the unit of moves
    for _ in range(8):
        cells = cells_in(crop)
        frames, later = (
            frames_at(clip.times, clip.frames, times - offset - s) for s in (0, steps[4])
        )
        nudged = [uncrop(frames, Box(*(crop + step))) for step in np.diag(steps[:4])]
        now = look(uncrop(frames, crop), cells)
        slopes = np.array([look(each, cells) - now for each in (*nudged, uncrop(later, crop))])
        if not free:
            slopes[4] = 0
        errors = look(small, cells) - now
        weighted = slopes / (1 + errors**2 / (4 * np.median(errors**2) + 1e-9))
        move = np.linalg.solve(weighted @ slopes.T + 1e-3 * np.eye(5), weighted @ errors)
        move = np.clip(1.3 * move, -5, 5)  # noisy slopes make steps fall short
        moved = np.clip(crop + move[:4] * steps[:4], (-0.2, -0.2, 0.5, 0.5), (0.5, 0.5, 1.4, 1.4))
        crop, offset = Box(*moved), offset + float(move[4] * steps[4])
        if np.abs(move).max() < 0.2:
            break
    return crop, offset


def _best_offset(clip: Clip, source: Source, crop: Box, offsets: Array) -> float:
    """The offset at which frames and their changes agree best, under one crop."""
    cells = cells_in(crop)
    ours, theirs = uncrop(clip.frames, crop)[cells], source.small[cells]
    looks = footage.unit_pattern(ours) @ footage.unit_pattern(theirs).T
    moves = unit(footage.changes(clip.times, ours)) @ unit(footage.changes(source.times, theirs)).T
    fades = np.abs(footage.fading(clip.times, ours)[:, None] - footage.fading(source.times, theirs))
    gains = np.maximum(looks - ROUGHLY_ALIKE, 0) * (1 + moves) / (1 + 4 * fades)
    # Tapered ends, or an offset would win by fitting one more sample into the clip.
    inside = np.minimum(clip.times - clip.times[0], clip.times[-1] - clip.times)
    gains *= np.minimum(RATE * inside, 1)[:, None]
    totals = sum(
        np.interp(time - offsets, clip.times, column, 0, 0)
        for time, column in zip(source.times, gains.T, strict=True)
    )
    return float(offsets[np.argmax(totals)])


def _verify(clip: Clip, source: Source, crop: Box, offset: float) -> tuple[float, Alignment] | None:
    """The weight of evidence, and the span that agrees best, if that is the same footage."""
    times, theirs = footage.overlap(clip, source, offset)
    theirs = theirs[cells_in(crop)]
    ours, looks = _counterparts(clip, crop, times - offset, theirs)
    # More contrast turns shadows black, so the source must lose what the clip has lost.
    theirs = footage.toned(theirs, theirs[looks > ALIKE], ours[looks > ALIKE])
    looks = np.maximum(looks, dot(footage.unit_pattern(ours), footage.unit_pattern(theirs)))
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
    evidence = agreed & (~footage.is_plain(theirs) | (moves > ROUGHLY_ALIKE))
    # One title card is like many others, but not one that turns into the same next card.
    if np.count_nonzero(agreed & (np.minimum(looks, moves) > SAME_CARD)) >= 2:
        evidence |= agreed & (looks > SAME_CARD)
    # A few frames agree by chance more easily than many, and so does a part picked for agreeing.
    if motion < MOVES_ALIKE + (2 if partial else 0.5) / len(times) or evidence.sum() < needed:
        return None

    score = float(np.clip((looks[agreed].mean() + motion) / 2, 0.5, 1))
    alignment = Alignment(offset, *_span(clip, times, offset), score, crop)
    return (score - 0.5) * agreed.sum(), alignment


def _span(clip: Clip, times: Array, offset: float) -> tuple[float, float]:
    """The stretch of the source that a run of its samples stands for."""
    start, end = clip.times[[0, -1]] + offset
    if times[0] - start > 1.2 / RATE:  # there is a sample between them, and it disagrees
        start = times[0] - 0.5 / RATE
    if end - times[-1] > 1.2 / RATE:
        end = times[-1] + 0.5 / RATE
    return max(float(start), 0.0), float(end)


def _counterparts(clip: Clip, crop: Box, times: Array, theirs: Floats) -> tuple[Floats, Floats]:
    """The clip at these times, cut as `theirs` is, and the correlation of each pair.

    A blend of two frames is right in slow motion; at a cut or in fast motion, a near frame is.
    """
    after = np.searchsorted(clip.times, times).clip(1, len(clip.times) - 1)
    rows = np.arange(len(clip.times))
    near = [np.interp(times + lag, clip.times, rows).round().astype(int) for lag in JITTER]
    frames = [frames_at(clip.times, clip.frames, times)]
    frames += [clip.frames[chosen] for chosen in (after - 1, after, *near)]
    options = np.array([uncrop(each, crop)[cells_in(crop)] for each in frames])
    looks = np.array(
        [dot(footage.unit_pattern(option), footage.unit_pattern(theirs)) for option in options]
    )
    return options[looks.argmax(axis=0), np.arange(len(times))], looks.max(axis=0)


def _motion(times: Array, ours: Floats, theirs: Floats) -> tuple[Floats, Floats]:
    """For each pair of frames, the correlation of their changes, and (0 to 1) if there are any."""
    ours, theirs = footage.changes(times, ours), footage.changes(times, theirs)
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


def _reach(gains: Array) -> int:
    """How many of the first gains have the largest sum, short of any insert of other footage."""
    sums = np.concatenate([[0], np.cumsum(gains)])
    lost = np.maximum.accumulate(sums) - sums >= INSERT * DISAGREE / 2
    return int(np.argmax(sums[~np.logical_or.accumulate(lost)]))
