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
from lookalike.search import pages
from lookalike.search.examples import Example
from lookalike.search.hits import Hit, Hits
from lookalike.search.searcher import Searcher
from lookalike.store import videos
from lookalike.store.catalogue import Db
from lookalike.store.conditions import Condition
from lookalike.store.coverage import coverage
from lookalike.store.items import window_span, window_values

PIECE = 10 * TICKS  # of a long query, which is looked up a piece at a time
VOTED = 100  # windows that a piece proposes, and more for a longer page
LEAST_VOTES = 3
EDGE = 5 * TICKS  # at either end of a query, that may be too faint to match
FOREIGN_PEAKS = 5  # loud peaks there, from which it is another sound


@dataclass(frozen=True)
class _Excerpt:
    """The peaks of a query, which runs from `start` to `end` of its file, in ticks."""

    peaks: Array
    start: int
    end: int


def locate_excerpt(searcher: Searcher, example: Example, condition: Condition, limit: int) -> Hits:
    db, feature = searcher.db, Peaks()
    excerpt = _stored(searcher, example) or _decoded(example)
    if searcher.is_empty or not len(excerpt.peaks):
        return Hits([], coverage(db, condition.folders, []))
    if feature.name not in searcher.names:
        raise searcher.lacking("fingerprint")
    recipe = searcher.recipe(feature)
    index = searcher.index(feature, [recipe], Postings)
    pieces = list(_pieces(excerpt.peaks))
    least = least_evidence(len(pieces) * len(index) * TICKS * HOP / RATE)
    allowed = condition.items(db)
    query, found = Constellation(excerpt.peaks), defaultdict[int, list[Run]](list)
    followed = set[tuple[int, int]]()
    for piece in pieces:
        for content, offset in _candidates(db, index, piece, allowed, VOTED + 4 * limit):
            if (content, offset) not in followed and _runs(
                db, content, recipe, piece, offset, least / 2
            ):
                followed.add((content, offset))
                found[content] += _runs(db, content, recipe, query, offset, least)
    hits = [
        hit
        for content, runs in found.items()
        for run in _distinct(runs)
        for hit in _hits(db, content, _widened(run, excerpt), least, condition)
    ]
    hits.sort(key=lambda hit: -hit.score)
    return Hits(pages.page(hits, limit), coverage(db, condition.folders, [recipe]))


def peaks_during(
    db: Db, content: int, recipe: int, start: float = 0, end: float = math.inf
) -> Array:
    """The stored peaks between two ticks."""
    values = window_values(db, content, recipe, start / TICKS - WINDOW / RATE, end / TICKS)
    peaks = np.frombuffer(b"".join(values), PEAK)
    return peaks[(peaks["tick"] >= start) & (peaks["tick"] <= end)]


def _stored(searcher: Searcher, example: Example) -> _Excerpt | None:
    """A hit's window, which then needs no decoding, nor its disk."""
    span = window_span(searcher.db, example.found)
    if not span or example.box is not None or Peaks.name not in searcher.names:
        return None
    start, end = (round(time * TICKS) for time in span[1:])
    peaks = peaks_during(searcher.db, span[0], searcher.recipe(Peaks()), start, end)
    return _Excerpt(peaks, start, end)


def _decoded(example: Example) -> _Excerpt:
    peaks, spans = [np.empty(0, PEAK)], []
    for window in (
        example.pieces(Kind.AUDIO) if example.at is not None else example.stream(Kind.AUDIO)
    ):
        assert isinstance(window, Window)
        whole = window if example.at is None else replace(window, fresh=len(window.samples))
        peaks.append(peaks_of(whole, ASKED))
        spans += [round(time * TICKS) for time in window.span]
    joined = np.concatenate(peaks)
    ordered = joined[np.argsort(joined["tick"], kind="stable")]
    return _Excerpt(ordered, min(spans, default=0), max(spans, default=0))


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


def _widened(run: Run, excerpt: _Excerpt) -> Run:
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


def _hits(db: Db, content: int, run: Run, least: float, condition: Condition) -> Iterator[Hit]:
    start = max(run.start + run.offset, 0) / TICKS
    end = min((run.end + run.offset) / TICKS, videos.duration_of(db, content) or math.inf)
    score = run.evidence / (run.evidence + least)
    # The window that is most nearly centred on it.
    item = videos.item_near(db, content, max((start + end - WINDOW / RATE) / 2, 0), window=True)
    for hit in pages.resolve(db, {item or 0: score}, condition):
        yield replace(
            hit,
            start=start,
            end=end,
            time=(start + end) / 2,
            offset=run.offset / TICKS,
            explain={"fingerprint": score},
        )
