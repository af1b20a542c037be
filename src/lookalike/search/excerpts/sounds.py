"""Finding the recording or film that a sound comes from, and where in it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from lookalike.arrays import Array, Ids
from lookalike.descriptors.constellation import PEAK, TICKS, probes
from lookalike.features.peaks import ASKED, Peaks, peaks_of
from lookalike.indexes.postings import Postings
from lookalike.matching.constellations import Constellation, Run, best_offsets, least_evidence
from lookalike.media.audio.windows import HOP, RATE, WINDOW, Window
from lookalike.media.kinds import Kind
from lookalike.search.examples import Example
from lookalike.search.excerpts.matches import Match
from lookalike.search.searcher import Searcher
from lookalike.store import contents, videos
from lookalike.store.catalogue import Db
from lookalike.store.items import window_span, window_values

PIECE = 10 * TICKS  # of a long query, which is looked up a piece at a time
VOTED = 100  # windows that a piece proposes, and more for a longer page
LEAST_VOTES = 3
EDGE = 5 * TICKS  # at either end of a query, that may be too faint to match
FOREIGN_PEAKS = 5  # loud peaks there, from which it is another sound


@dataclass(frozen=True)
class Excerpt:
    """The peaks of a query, which runs from `start` to `end` of its file, in ticks."""

    peaks: Array
    start: int
    end: int


def find(
    searcher: Searcher,
    excerpt: Excerpt,
    allowed: Ids | None,
    limit: int,
    ignored: int | None = None,
) -> list[Match]:
    """An excerpt's matches, in any content but the `ignored` one."""
    db, feature = searcher.db, Peaks()
    if not len(excerpt.peaks):
        return []
    recipe = searcher.recipe(feature)
    index = searcher.index(feature, [recipe], Postings)
    pieces = list(_pieces(excerpt.peaks))
    least = least_evidence(len(pieces) * len(index) * TICKS * HOP / RATE)
    query, found = Constellation(excerpt.peaks), defaultdict[int, list[Run]](list)
    followed = set[tuple[int, int]]()
    for piece in pieces:
        for content, offset in _candidates(db, index, piece, allowed, VOTED + 4 * limit):
            if content == ignored or (content, offset) in followed:
                continue
            if _runs(db, content, recipe, piece, offset, least / 2):
                followed.add((content, offset))
                found[content] += _runs(db, content, recipe, query, offset, least)
    return [
        _match(db, content, _widened(run, excerpt), least)
        for content, runs in found.items()
        for run in _distinct(runs)
    ]


def peaks_during(
    db: Db, content: int, recipe: int, start: float = 0, end: float = math.inf
) -> Array:
    """The stored peaks between two ticks."""
    values = window_values(db, content, recipe, start / TICKS - WINDOW / RATE, end / TICKS)
    peaks = np.frombuffer(b"".join(values), PEAK)
    return peaks[(peaks["tick"] >= start) & (peaks["tick"] <= end)]


def of_hit(searcher: Searcher, example: Example) -> Excerpt | None:
    """A hit's window, which then needs no decoding, nor its disk."""
    span = window_span(searcher.db, example.found)
    if not span or example.box is not None or Peaks.name not in searcher.names:
        return None
    start, end = (round(time * TICKS) for time in span[1:])
    peaks = peaks_during(searcher.db, span[0], searcher.recipe(Peaks()), start, end)
    return Excerpt(peaks, start, end)


def of_indexed(searcher: Searcher, example: Example, seconds: float) -> Excerpt | None:
    """An indexed file's first seconds, or the window `at` its time, from the stored peaks."""
    db = searcher.db
    if not (content := example.content(db)):
        return None
    first, last = 0.0, min(seconds, videos.duration_of(db, content))
    if example.at is not None:
        windows = contents.windows_of(db, content, example.at)
        if windows and (span := window_span(db, windows[-1])):
            _, first, last = span
    start, end = round(first * TICKS), round(last * TICKS)
    return Excerpt(peaks_during(db, content, searcher.recipe(Peaks()), start, end), start, end)


def decoded(example: Example, seconds: float = math.inf) -> Excerpt:
    """A file's first seconds, or the window `at` its time."""
    peaks, spans = [np.empty(0, PEAK)], []
    # With no end, the windows are too many to hold at once.
    is_endless = example.at is None and seconds == math.inf
    for window in example.stream(Kind.AUDIO) if is_endless else example.pieces(Kind.AUDIO, seconds):
        assert isinstance(window, Window)
        whole = window if example.at is None else replace(window, fresh=len(window.samples))
        peaks.append(peaks_of(whole, ASKED))
        spans += [round(time * TICKS) for time in window.span]
    joined = np.concatenate(peaks)
    ordered = joined[np.argsort(joined["tick"], kind="stable")]
    return Excerpt(ordered, min(spans, default=0), max(spans, default=0))


def _pieces(peaks: Array) -> Iterator[Constellation]:
    """Pieces of one or more peaks. They overlap by half, so a short match is whole in one."""
    ticks = peaks["tick"].astype(np.int64)
    for start in range(ticks[0], max(ticks[-1] - PIECE // 2, ticks[0]) + 1, PIECE // 2):
        first, last = np.searchsorted(ticks, [start, start + PIECE])
        if first < last:
            yield Constellation(peaks[first:last])


def _candidates(
    db: Db, index: Postings, piece: Constellation, allowed: Ids | None, most: int
) -> list[tuple[int, int]]:
    """Contents and offsets on which several hashes agree."""
    rows, words = probes(piece.peaks)
    found = index.find(words, allowed)
    offsets = found.ticks - piece.ticks[rows[found.queries]]
    best = best_offsets(found.items, offsets, most, LEAST_VOTES)
    owners = videos.contents_of(db, found.items[best].tolist())
    return list(dict.fromkeys(zip(owners, offsets[best].tolist(), strict=True)))


def _runs(
    db: Db, content: int, recipe: int, query: Constellation, offset: int, least: float
) -> list[Run]:
    stored = peaks_during(db, content, recipe, *(query.ticks[[0, -1]] + offset).tolist())
    return query.runs(stored, offset, least)


def _distinct(runs: list[Run]) -> list[Run]:
    kept: list[Run] = []
    for run in sorted(runs, key=lambda run: -run.evidence):
        if not any(map(run.repeats, kept)):
            kept.append(run)
    return kept


def _widened(run: Run, excerpt: Excerpt) -> Run:
    """The run, extended to each near end of the query unless something as loud lies between."""
    ticks, levels = excerpt.peaks["tick"], excerpt.peaks["level"]
    loud = ticks[
        levels >= np.quantile(levels[(ticks >= run.start - 1) & (ticks <= run.end + 1)], 0.9)
    ]

    def is_clear(start: int, end: int) -> bool:
        foreign = int(np.count_nonzero((loud > start) & (loud < end)))
        return end - start <= TICKS or (end - start <= EDGE and foreign < FOREIGN_PEAKS)

    return run._replace(
        start=excerpt.start if is_clear(excerpt.start, run.start) else run.start,
        end=excerpt.end if is_clear(run.end, excerpt.end) else run.end,
    )


def _match(db: Db, content: int, run: Run, least: float) -> Match:
    start = max(run.start + run.offset, 0) / TICKS
    end = min((run.end + run.offset) / TICKS, videos.duration_of(db, content) or math.inf)
    score = run.evidence / (run.evidence + least)
    # The window that is most nearly centred on it.
    item = videos.item_near(db, content, max((start + end - WINDOW / RATE) / 2, 0), window=True)
    return Match(content, item or 0, start, end, run.offset / TICKS, score)
