"""The crop and the offset under which a clip is most like its source."""

from typing import Any

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.descriptors.fingerprint import RATE
from lookalike.geometry import Box
from lookalike.matching.alignment.crops import CROPS, cells_in, mask_of, uncrop
from lookalike.matching.alignment.footage import Clip, Source, overlap
from lookalike.matching.alignment.looks import (
    ROUGHLY_ALIKE,
    changes,
    dot,
    fading,
    frames_at,
    look_of,
    outline_of,
    unit,
)


def guess(clip: Clip, source: Source, offsets: Array) -> list[tuple[Box, float]]:
    """Up to three (crop, offset) pairs: in a pan, a shifted crop can stand in for a later time."""
    times, sketches = clip.sketches
    outlines = outline_of(source.small).reshape(len(source.times), -1)
    shown = np.array([mask_of(crop).ravel() for crop in CROPS], np.float32)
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


def fit(
    clip: Clip, source: Source, crop: Box, offset: float, free: bool = True
) -> tuple[Box, float]:
    """Gauss-Newton on crop and offset, after Lucas and Kanade (1981), with Cauchy weights.

    The offset is held unless it is `free`.
    """
    times, small = overlap(clip, source, offset)
    if not len(times):
        return crop, offset
    seen = uncrop(frames_at(clip.times, clip.frames, times - offset), crop)
    alike = dot(*(unit(outline_of(each) * mask_of(crop)) for each in (seen, small)))
    chosen = np.flatnonzero(alike >= min(ROUGHLY_ALIKE, alike.max()))
    chosen = chosen[:: len(chosen) // 16 + 1]
    times, small = times[chosen], small[chosen]

    def look(thumbnails: Floats, cells: tuple[Any, ...]) -> Array:
        return look_of(thumbnails[cells]).ravel()

    steps = np.array([0.005, 0.005, 0.005, 0.005, 0.04])  # for derivatives, and the unit of moves
    for _ in range(8):
        cells = cells_in(crop)
        frames, later = (
            frames_at(clip.times, clip.frames, times - offset - s) for s in (0, steps[4])
        )
        nudged = [uncrop(frames, Box(*(crop + step))) for step in np.diag(steps[:4])]
        now = look(uncrop(frames, crop), cells)
        slopes = np.array([look(each, cells) - now for each in (*nudged, uncrop(later, crop))])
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


def best_offset(clip: Clip, source: Source, crop: Box, offsets: Array) -> float:
    """The offset at which frames and their changes agree best, under one crop."""
    cells = cells_in(crop)
    ours, theirs = uncrop(clip.frames, crop)[cells], source.small[cells]
    looks = look_of(ours) @ look_of(theirs).T
    moves = unit(changes(clip.times, ours)) @ unit(changes(source.times, theirs)).T
    fades = np.abs(fading(clip.times, ours)[:, None] - fading(source.times, theirs))
    gains = np.maximum(looks - ROUGHLY_ALIKE, 0) * (1 + moves) / (1 + 4 * fades)
    # Tapered ends, or an offset would win by fitting one more sample into the clip.
    inside = np.minimum(clip.times - clip.times[0], clip.times[-1] - clip.times)
    gains *= np.minimum(RATE * inside, 1)[:, None]
    totals = sum(
        np.interp(time - offsets, clip.times, column, 0, 0)
        for time, column in zip(source.times, gains.T, strict=True)
    )
    return float(offsets[np.argmax(totals)])
