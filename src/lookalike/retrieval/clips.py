"""Finding the video that a clip comes from, and where in it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from lookalike.descriptors.fingerprint import RATE, SAMPLE
from lookalike.features.fingerprint import Fingerprint
from lookalike.indexes.sequences import Sequences
from lookalike.matching.alignment import MARGIN, SHORTEST, Alignment, Clip, align, candidates
from lookalike.retrieval import pages
from lookalike.retrieval.examples import Example
from lookalike.retrieval.filters import Condition
from lookalike.retrieval.hits import Hit, Hits
from lookalike.retrieval.sources import Sources
from lookalike.store import videos
from lookalike.store.coverage import coverage

QUERY_RATE = 12  # frames a second
PIECE_SECONDS = 40  # of a long query, which is searched a piece at a time
SAME_OFFSET = 0.5  # seconds
PATIENCE = 5  # candidates in a row that fail


def locate_clip(
    sources: Sources, example: Example, condition: Condition, limit: int
) -> Hits | None:
    """None if the clip has too few frames with anything in them to be aligned in time."""
    db, feature = sources.db, Fingerprint()
    recipe = sources.recipe(feature)
    index = sources.index(feature, [recipe], Sequences)
    allowed = condition.also("time IS NOT NULL").items(db)
    found: defaultdict[int, list[Alignment]] = defaultdict(list)
    usable = False
    for clip in _pieces(example):
        if clip.informative < SHORTEST * RATE or np.ptp(clip.times) < SHORTEST:
            continue
        usable, failures = True, 0
        near = index.nearest(clip.probes.hashes, allowed, count=min(max(24, 2 * limit), 100))
        owners = videos.contents_of(db, near.items.tolist())
        asked = clip.probes.times[near.queries]
        for content, offset in candidates(
            np.array(owners), near.times, asked, near.distances, limit + PATIENCE
        ):
            span = clip.times[0] + offset - MARGIN, clip.times[-1] + offset + MARGIN
            stored = np.frombuffer(videos.values_during(db, content, recipe, *span), SAMPLE)
            if alignment := align(clip, stored, offset):
                _join(found[content], alignment)
            failures = 0 if alignment else failures + 1
            if failures == PATIENCE:
                break
    if not usable:
        return None
    hits = [
        hit
        for content, runs in found.items()
        for run in runs
        for hit in _hits(sources, content, run, condition)
    ]
    hits.sort(key=lambda hit: -hit.score)
    return Hits(pages.page(hits, limit), coverage(db, condition.folders, [recipe]))


def _pieces(example: Example) -> Iterator[Clip]:
    with example.video() as video:
        ticks = groupby(
            video.frames(threads=0), key=lambda frame: int(frame.time * QUERY_RATE + 0.01)
        )
        frames = (next(same) for _, same in ticks)
        for _, piece in groupby(frames, key=lambda frame: frame.time // PIECE_SECONDS):
            times, greys = zip(*((f.time, f.glimpse()[..., 0].copy()) for f in piece), strict=True)
            yield Clip(np.array(times), np.stack(greys))


def _join(runs: list[Alignment], new: Alignment) -> None:
    """Pieces of the query that agree on the offset are one match."""
    for number, run in enumerate(runs):
        if abs(run.offset - new.offset) < SAME_OFFSET:
            span = min(run.start, new.start), max(run.end, new.end)
            runs[number] = Alignment(run.offset, *span, max(run.score, new.score))
            return
    runs.append(new)


def _hits(sources: Sources, content: int, run: Alignment, condition: Condition) -> Iterator[Hit]:
    middle = (run.start + run.end) / 2
    # Of two sources, the one that has more of the clip comes first.
    seconds = run.end - run.start
    score = 0.5 + (run.score - 0.5) * seconds / (seconds + SHORTEST)
    item = videos.item_near(sources.db, content, middle)
    for hit in pages.resolve(sources.db, {item or 0: score}, condition):
        yield replace(
            hit,
            start=max(run.start, 0),
            end=run.end,
            time=middle,
            offset=run.offset,
            explain={Fingerprint.name: score},
        )
