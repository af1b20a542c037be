"""Finding where a clip lies in a video: probes, votes for an offset, and verification.

Frames are looked up by hash and vote for a time offset, as in Douze, Jégou and Schmid (2010).
Where they match local features to survive a crop, a clip here is tried under many crops, which
keeps what is stored small. Times are in seconds, and source time = clip time + offset.
"""

from __future__ import annotations

from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.descriptors.bars import content_box
from lookalike.descriptors.fingerprint import (
    COLUMNS,
    FLAT,
    RATE,
    ROWS,
    Floats,
    blurred,
    detail,
    hashes,
    is_flat,
    pattern,
    thumbnails,
)
from lookalike.geometry import Box

Array = NDArray[Any]

MARGIN = 15.0  # seconds around a candidate that `align` searches: in a still shot, votes are vague
SHORTEST = 1.0  # seconds of frames that must be evidence,
SHORTEST_PART = 1.5  # or this many, if much of the clip is from elsewhere
SIDES = (1.0, 0.92, 0.85, 0.78, 0.71, 0.65)  # shares of the source's sides that a crop may keep
SHIFT = 0.055  # between the positions tried for a crop, in shares of a side
ROUGHLY_ALIKE = 0.4  # correlation of a frame under the nearest of the crops tried
ALIKE = 0.6  # correlation of a frame once the crop is fitted
MOVES_ALIKE = 0.6  # correlation of what changes, over the whole stretch
DISAGREE = 0.25  # the most that one frame counts against a run
INSERT = 6  # samples in a row that plainly disagree
LAG = 0.5  # seconds over which change is measured
STILL = 0.5  # root mean square of compressed change that coding noise can explain


class Alignment(NamedTuple):
    offset: float
    start: float  # the stretch of the source that the clip matches
    end: float
    score: float  # 0.5 to 1


class Probes(NamedTuple):
    times: Array  # of the clip's frames
    hashes: NDArray[np.uint64]


def _crops() -> list[Box]:
    """Parts of a source that a clip may show: of the same shape, or cut along one axis only."""

    def starts(side: float) -> Array:
        steps = round((1 - side) / 2 / SHIFT)
        return (1 - side) / 2 * (1 + np.arange(-steps, steps + 1) / max(steps, 1))

    shapes = [(side, side) for side in SIDES]
    shapes += [shape for side in SIDES[1:] for shape in ((side, 1.0), (1.0, side))]
    crops = [Box(x, y, w, h) for w, h in shapes for x, y in product(starts(w), starts(h))]
    # A change of aspect ratio is nearly always centred: 2.39 to 4:3, or that and a zoom.
    centred = [(0.56, 1.0), *((w, h) for w, h in product(SIDES[1:], repeat=2) if w != h)]
    return crops + [Box((1 - w) / 2, (1 - h) / 2, w, h) for w, h in centred]


CROPS = _crops()


class Clip:
    """A query: (n,) ascending times and (n, height, width) frames, about 12 a second.

    `informative` is the number of frames that are not flat, and `seconds` how long they last.
    """

    def __init__(self, times: Array, greys: NDArray[np.uint8]) -> None:
        self.times = np.asarray(times, np.float64)
        box, (_, height, width) = content_box(greys), greys.shape
        top, left = int(np.ceil(box.y * height - 0.2)), int(np.ceil(box.x * width - 0.2))
        self.frames = greys[:, top : height - top, left : width - left].astype(np.float32)
        self._usable = np.flatnonzero(~is_flat(thumbnails(self.frames, CROPS[0])))
        self.informative = len(self._usable)
        self.seconds = float(np.diff(self.times).sum()) * self.informative / max(len(greys), 1)

    @cached_property
    def probes(self) -> Probes:
        """Hashes to look up, 600 to 2,000: a few frames under each crop, and many uncropped."""
        few = int(np.clip(self.seconds / 4, 3, 8))
        turns = [(CROPS[0], self._spread(round(min(self.seconds * RATE, 120)) + few, 0.5))]
        # The crops take turns among four sets of frames, so that more of the clip gets a vote.
        turns += [(c, self._spread(few, (n % 4 + 0.5) / 4)) for n, c in enumerate(CROPS[1:])]
        times = np.concatenate([self.times[chosen] for _, chosen in turns])
        found = hashes(np.concatenate([_uncrop(self.frames[chosen], c) for c, chosen in turns]))
        return Probes(times[found != FLAT], found[found != FLAT])

    @cached_property
    def sketches(self) -> tuple[Array, Floats]:
        """(f,) times of some frames, and (crops, f, cells) unit outlines of them."""
        chosen = self._spread(int(np.clip(self.seconds * 1.5, 8, 60)), 0.5)
        frames = self.frames[chosen]
        outlines = [_unit(_outline(_uncrop(frames, crop)) * _shown(crop)) for crop in CROPS]
        return self.times[chosen], np.array(outlines)

    def _spread(self, count: int, phase: float) -> Array:
        """Up to `count` frames that are not flat, evenly spaced."""
        at = (np.arange(count) + phase) / count * self.informative
        return self._usable.take(np.unique(at.astype(int))[: self.informative])


def candidates(
    videos: Array, stored_times: Array, query_times: Array, distances: Array, most: int = 5
) -> list[tuple[int, float]]:
    """(n,) matches of a probe and a stored sample -> (video, offset) pairs, best first.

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

    The best of the fixed crops and a rough offset are refined together. Then frames must look
    alike, and so must what changes between them, which tells footage from a similar shot.
    """
    if not clip.informative or len(stored) < SHORTEST * RATE:
        return None
    stored = stored[np.argsort(stored["time"], kind="stable")]
    source = _Source(stored["time"].astype(np.float64), stored["thumbnail"].astype(np.float32))
    offsets = offset + np.arange(-MARGIN, MARGIN, 1 / 16)
    verdicts = []
    for crop, rough in _guesses(clip, source, offsets[::2]):
        crop, fitted = _fit(clip, source, crop, rough)
        for _ in range(2):  # the fit goes by looks, so what changes has the last word on time
            timed = _best_offset(clip, source, crop, offsets)
            if abs(timed - fitted) < 0.06:
                break
            crop, fitted = _fit(clip, source, crop, timed, free=False)
        if verdict := _verify(clip, source, crop, fitted):
            verdicts.append(verdict)
    return max(verdicts)[1] if verdicts else None


class _Source(NamedTuple):
    times: Array
    small: Floats


def _guesses(clip: Clip, source: _Source, offsets: Array) -> list[tuple[Box, float]]:
    """Up to three (crop, offset) pairs: in a pan, a shifted crop can stand in for a later time."""
    times, sketches = clip.sketches
    outlines = _outline(source.small).reshape(len(source.times), -1)
    shown = np.array([_shown(crop).ravel() for crop in CROPS], np.float32)
    lengths = np.sqrt(shown @ np.square(outlines).T + 1)
    totals = np.zeros((len(CROPS), len(offsets)), np.float32)
    for time, sketch in zip(times, sketches.swapaxes(0, 1), strict=True):
        nearest = np.interp(time + offsets, source.times, np.arange(len(outlines))).round()
        nearest = nearest.astype(int)
        near = np.abs(source.times[nearest] - time - offsets) < 1 / RATE
        gains = np.maximum(sketch @ outlines.T / lengths - ROUGHLY_ALIKE, 0) ** 2
        totals += gains[:, nearest] * near
    guesses: list[tuple[Box, float]] = []
    best = totals.max(axis=0)
    least = max(0.8 * best.max(), 0.1)
    while len(guesses) < 3 and best.max() > least:
        at = best.argmax()
        guesses.append((CROPS[totals[:, at].argmax()], float(offsets[at])))
        best[np.abs(offsets - offsets[at]) < 0.5] = 0
    return guesses


def _fit(
    clip: Clip, source: _Source, crop: Box, offset: float, free: bool = True
) -> tuple[Box, float]:
    """Gauss-Newton on crop and offset, after Lucas and Kanade (1981), with Cauchy weights.

    The offset is held unless it is `free`.
    """
    times, small = _overlap(clip, source, offset)
    if not len(times):
        return crop, offset
    seen = _uncrop(_at(clip.times, clip.frames, times - offset), crop)
    alike = _dot(*(_unit(_outline(each) * _shown(crop)) for each in (seen, small)))
    chosen = np.flatnonzero(alike >= min(ROUGHLY_ALIKE, alike.max()))
    chosen = chosen[:: len(chosen) // 16 + 1]
    times, small = times[chosen], small[chosen]

    def look(thumbnails: Floats, cells: tuple[Any, ...]) -> Array:
        return _look(thumbnails[cells]).ravel()

    steps = np.array([0.005, 0.005, 0.005, 0.005, 0.04])  # for derivatives, and the unit of moves
    for _ in range(8):
        cells = _cells(crop)
        frames, later = (_at(clip.times, clip.frames, times - offset - s) for s in (0, steps[4]))
        nudged = [_uncrop(frames, Box(*(crop + step))) for step in np.diag(steps[:4])]
        now = look(_uncrop(frames, crop), cells)
        slopes = np.array([look(each, cells) - now for each in (*nudged, _uncrop(later, crop))])
        slopes[4] *= free
        errors = look(small, cells) - now
        weighted = slopes / (1 + errors**2 / (4 * np.median(errors**2) + 1e-9))
        move = np.linalg.solve(weighted @ slopes.T + 1e-3 * np.eye(5), weighted @ errors)
        move = np.clip(1.3 * move, -5, 5)  # noisy slopes make steps fall short
        moved = np.clip(crop + move[:4] * steps[:4], (-0.2, -0.2, 0.5, 0.5), (0.5, 0.5, 1.4, 1.4))
        crop, offset = Box(*moved), offset + float(move[4] * steps[4])
        if np.abs(move).max() < 0.2:
            break
    return crop, offset


def _best_offset(clip: Clip, source: _Source, crop: Box, offsets: Array) -> float:
    """The offset at which frames and their changes agree best, under one crop."""
    cells = _cells(crop)
    ours, theirs = _uncrop(clip.frames, crop)[cells], source.small[cells]
    looks = _look(ours) @ _look(theirs).T
    moves = _unit(_changes(clip.times, ours)) @ _unit(_changes(source.times, theirs)).T
    fades = np.abs(_fades(clip.times, ours)[:, None] - _fades(source.times, theirs))
    gains = np.maximum(looks - ROUGHLY_ALIKE, 0) * (1 + moves) / (1 + 4 * fades)
    # Tapered ends, or an offset would win by fitting one more sample into the clip.
    inside = np.minimum(clip.times - clip.times[0], clip.times[-1] - clip.times)
    gains *= np.minimum(RATE * inside, 1)[:, None]
    totals = sum(
        np.interp(time - offsets, clip.times, column, 0, 0)
        for time, column in zip(source.times, gains.T, strict=True)
    )
    return float(offsets[np.argmax(totals)])


def _verify(
    clip: Clip, source: _Source, crop: Box, offset: float
) -> tuple[float, Alignment] | None:
    """The weight of evidence, and the stretch that agrees best, if that is the same footage."""
    times, theirs = _overlap(clip, source, offset)
    theirs = theirs[_cells(crop)]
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
    evidence = agreed & (~_is_plain(theirs) | (moves > ROUGHLY_ALIKE))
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
    frames = _at(clip.times, clip.frames, times), clip.frames[before], clip.frames[after]
    options = np.array([_uncrop(each, crop)[_cells(crop)] for each in frames])
    looks = np.array([_dot(_look(option), _look(theirs)) for option in options])
    return options[looks.argmax(axis=0), np.arange(len(times))], looks.max(axis=0)


def _motion(times: Array, ours: Floats, theirs: Floats) -> tuple[Floats, Floats]:
    """For each pair of frames, the correlation of their changes, and (0 to 1) if there are any."""
    ours, theirs = _changes(times, ours), _changes(times, theirs)
    # Subtitles come and go in the bottom quarter, so there the clip may change more.
    bottom = np.s_[:, round(0.75 * ours.shape[1]) :]
    most = np.abs(theirs[bottom]) + STILL / 2
    ours[bottom] = ours[bottom].clip(-most, most)
    energy = np.maximum(*(np.square(each).mean(axis=(1, 2)) for each in (ours, theirs)))
    return _dot(_unit(ours), _unit(theirs)), energy**2 / (energy**2 + STILL**4)


def _best_run(gains: Array) -> slice:
    """The run with the largest sum that does not bridge an insert of other footage."""
    against = np.convolve([*(gains <= -DISAGREE), 0], np.ones(INSERT))[: len(gains)]
    gains = np.where(against == INSERT, -len(gains), gains)
    sums = np.concatenate([[0], np.cumsum(gains)])
    stop = int(np.argmax(sums - np.minimum.accumulate(sums)))
    return slice(int(np.argmin(sums[: stop + 1])), stop)


def _overlap(clip: Clip, source: _Source, offset: float) -> _Source:
    """The samples that fall within the clip."""
    during = (source.times - offset > clip.times[0] - 0.03) & (
        source.times - offset < clip.times[-1] + 0.03
    )
    return _Source(source.times[during], source.small[during])


def _at(times: Array, frames: Floats, wanted: Array) -> Floats:
    """Frames at other times, by linear interpolation."""
    at = np.interp(wanted, times, np.arange(len(times)))
    before, share = at.astype(int), (at % 1).astype(np.float32)[:, None, None]
    return np.asarray(frames[before] * (1 - share) + frames[np.ceil(at).astype(int)] * share)


def _changes(times: Array, small: Floats) -> Floats:
    """How each frame's detail changes over `LAG` seconds, other than by fading."""
    before, after = (detail(_at(times, small, times + lag)) for lag in (-LAG / 2, LAG / 2))
    change, both = after - before, _unit(after + before).reshape(small.shape)
    change -= both * (change * both).sum(axis=(1, 2), keepdims=True)
    return np.asarray(change / np.sqrt(np.abs(change) + 2))  # so that no one spot dominates


def _fades(times: Array, small: Floats) -> Floats:
    """By what share each frame's contrast grows over `LAG` seconds."""
    contrast = detail(small).std(axis=(1, 2)) + 1
    before, after = (np.interp(times + lag, times, contrast) for lag in (-LAG / 2, LAG / 2))
    return np.asarray(2 * (after - before) / (after + before), np.float32)


def _is_plain(small: Floats) -> NDArray[np.bool_]:
    """Title cards and the like: most of the frame is one grey."""
    spread = np.abs(small - np.median(small, axis=(1, 2), keepdims=True))
    return np.asarray(np.median(spread, axis=(1, 2)) < 1)


def _uncrop(frames: Floats, crop: Box) -> Floats:
    """Thumbnails of the source, as far as frames that show this part of it can tell."""
    x, y, width, height = crop
    return thumbnails(frames, Box(-x / width, -y / height, 1 / width, 1 / height))


def _cells(crop: Box) -> tuple[Any, slice, slice]:
    """An index to the cells of thumbnails that lie (all but) inside the crop."""

    def inside(start: float, length: float, cells: int) -> slice:
        return slice(max(int(start * cells + 0.8), 0), int((start + length) * cells + 0.2))

    return ..., inside(crop.y, crop.height, ROWS), inside(crop.x, crop.width, COLUMNS)


def _shown(crop: Box) -> NDArray[np.bool_]:
    shown = np.zeros((ROWS, COLUMNS), bool)
    shown[_cells(crop)] = True
    return shown


def _look(small: Floats) -> Floats:
    """Unit vectors, whose products are correlations that tone and overlays hardly affect."""
    return _unit(pattern(small))


def _outline(small: Floats) -> Floats:
    """Detail that is coarse enough to survive a crop that is a little off."""
    return blurred(pattern(small), 0.7)


def _unit(small: Array) -> Floats:
    """(n, rows, columns) -> (n, cells) of length 1, or less where there is next to nothing."""
    rows = small.reshape(len(small), np.prod(small.shape[1:]))
    return np.asarray(rows / np.sqrt(_dot(rows, rows) + 0.1)[:, None], np.float32)


def _dot(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", first, second))
