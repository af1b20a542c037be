"""Where two sets of spectral peaks are the same sound. Times are in ticks."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Array, Ids
from lookalike.descriptors.constellation import BINS, TICKS

SURVIVAL = 0.4  # share of peaks that a match is expected to keep
CONTEXT = 2 * TICKS  # either side of a peak, over which the chance of meeting it is judged
PRIOR = 0.5  # weight of an even spread of peaks, beside the query's own
DROP = 30.0  # nats of evidence whose loss ends a run
FALSE_ALARMS = 1e-3  # a search
LEAST_PITCHES = 6  # a beep or a hum has fewer, however long it agrees


class Run(NamedTuple):
    """From `start` to `end` of the query is `offset` later in the recording."""

    start: int
    end: int
    offset: int
    evidence: float  # the log-likelihood ratio of the same sound to chance

    def repeats(self, other: Run) -> bool:
        """Whether they are mostly at one place, both in the query and in the recording."""
        half = min(self.end - self.start, other.end - other.start) / 2
        return all(
            min(self.end + shift, other.end) - max(self.start + shift, other.start) >= half
            for shift in (0, self.offset - other.offset)
        )


def least_evidence(places: float) -> float:
    """The evidence that a match needs, given so many ways to lay a query over the library.

    Chance reaches evidence e with probability exp(-e) if peaks are independent. They are not
    quite, so it is asked for twice over.
    """
    return 2 * math.log(max(places, TICKS) / FALSE_ALARMS)


def best_offsets(groups: Ids, offsets: Ids, most: int, least: int) -> Ids:
    """Positions of one vote for each of the best (group, offset), best first.

    The next offset's votes count too, as the truth lies between two ticks.
    """
    keys, firsts, counts = np.unique(
        (groups << 32) + offsets, return_index=True, return_counts=True
    )
    beside = np.diff(keys) == 1
    before, after = np.append(0, counts[:-1] * beside), np.append(counts[1:] * beside, 0)
    votes = (counts + np.maximum(before, after)) * ((counts > before) & (counts >= after))
    best = np.flatnonzero(votes >= least)
    return np.asarray(firsts[best[np.argsort(-votes[best], kind="stable")[:most]]])


class Constellation:
    """A query's peaks, in order of time."""

    def __init__(self, peaks: Array) -> None:
        self.peaks = peaks
        self.ticks = peaks["tick"].astype(np.int64)
        self._by_bin = np.sort((peaks["bin"].astype(np.int64) << 32) + self.ticks)

    def runs(self, stored: Array, offset: int, least: float) -> list[Run]:
        """The spans, in order, in which a recording's peaks meet these far beyond chance."""
        ticks = stored["tick"].astype(np.int64) - offset
        during = (ticks >= self.ticks[0] - 1) & (ticks <= self.ticks[-1] + 1)
        ticks, bins = ticks[during], stored["bin"][during].astype(np.int64)
        met = self._count(ticks, 1, bins) > 0
        gains = np.log(1 - SURVIVAL + met * SURVIVAL / self._chance(ticks, bins, met))
        runs = []
        for first, last, evidence in _climbs(gains, least):
            inside = slice(first, last + 1)
            if len(np.unique(bins[inside][met[inside]] // 4)) >= LEAST_PITCHES:
                span = int(ticks[first]), int(ticks[last])
                runs.append(Run(*span, offset, evidence))
        return runs

    def _chance(self, ticks: Ids, bins: Ids, met: Array) -> Array:
        """The chance of a peak at each place, from the others, if notes and beats are unrelated.

        So music in the same key, or at the same tempo, earns little by that alone.
        """
        around = self._count(ticks, CONTEXT) + 1
        notes = self._count(ticks, CONTEXT, bins) - met + PRIOR * around * 3 / BINS
        beats = self._count(ticks, 1) - met + PRIOR * around * 3 / (2 * CONTEXT)
        return np.asarray(-np.expm1(-notes * beats / around / (1 + PRIOR) ** 2))

    def _count(self, ticks: Ids, reach: int, bins: Ids | None = None) -> Array:
        """Peaks within reach of each tick: all, or those within one of its bin."""
        keys = self.ticks if bins is None else self._by_bin
        centres = ticks[None] if bins is None else (bins + np.c_[-1:2] << 32) + ticks
        low, high = np.searchsorted(keys, [centres - reach, centres + reach + 1])
        return np.asarray((high - low).sum(axis=0))


def _climbs(gains: Array, least: float) -> list[tuple[int, int, float]]:
    """First, last and sum of the runs that gain at least so much, and never lose `DROP`."""
    climbs, first, last, total, best = [], 0, 0, 0.0, 0.0
    for position, gain in enumerate([*gains.tolist(), -np.inf]):
        total += gain
        if total > best:
            last, best = position, total
        elif total <= max(best - DROP, 0):
            if best >= least:
                climbs.append((first, last, best))
            first, total, best = position + 1, 0.0, 0.0
    return climbs
