"""Finding the video that a clip comes from, and where in it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, takewhile

import numpy as np

from lookalike.arrays import Array, Ids
from lookalike.descriptors.fingerprint import RATE, SAMPLE
from lookalike.features.fingerprint import Fingerprint
from lookalike.indexes.sequences import Sequences
from lookalike.matching.alignment import MARGIN, SHORTEST, Alignment, align, candidates, widened
from lookalike.matching.footage import Clip, framings
from lookalike.search.examples import Example
from lookalike.search.excerpts.matches import Match
from lookalike.search.searcher import Searcher
from lookalike.store import videos
from lookalike.store.catalogue import Db

QUERY_RATE = 30  # frames a second: in fast motion, only the very frame that was stored matches
PIECE_SECONDS = 40  # of a long query, which is searched a piece at a time
OVERLAP = 2.0  # seconds that pieces share, so that the last is never too short
SAME_OFFSET = 0.5  # seconds
PATIENCE = 5  # candidates in a row that fail


def find(
    searcher: Searcher, example: Example, allowed: Ids | None, limit: int, seconds: float = math.inf
) -> list[Match] | None:
    """The matches of a clip's first seconds, or None if too few of its frames show anything."""
    db, feature = searcher.db, Fingerprint()
    recipe = searcher.recipe(feature)
    index = searcher.index(feature, [recipe], Sequences)
    found: defaultdict[int, list[Alignment]] = defaultdict(list)
    usable = False
    for piece in _pieces(example, seconds):
        best: dict[int, list[Alignment]] = {}  # for each video, under the framing that suits it
        for clip in piece:
            if clip.informative < SHORTEST * RATE or np.ptp(clip.times) < SHORTEST:
                continue
            usable = True
            for content, alignments in _search(db, index, recipe, clip, allowed, limit).items():
                best[content] = max(best.get(content, []), alignments, key=_weight)
        for content, alignments in best.items():
            for alignment in alignments:
                _join(found[content], alignment)
    if not usable:
        return None
    return [_match(db, content, run) for content, runs in found.items() for run in runs]


def _search(
    db: Db, index: Sequences, recipe: int, clip: Clip, allowed: Ids | None, limit: int
) -> dict[int, list[Alignment]]:
    """The alignments of a clip with each video that has any."""
    near = index.nearest(clip.probes.hashes, allowed, count=min(max(24, 2 * limit), 100))
    owners = videos.contents_of(db, near.items.tolist())
    asked = clip.probes.times[near.queries]
    found: defaultdict[int, list[Alignment]] = defaultdict(list)
    failures = 0
    for content, offset in candidates(
        np.array(owners), near.times, asked, near.distances, limit + PATIENCE
    ):
        span = clip.times[0] + offset - MARGIN, clip.times[-1] + offset + MARGIN
        stored = np.frombuffer(videos.values_during(db, content, recipe, *span), SAMPLE)
        alignments = list(_aligned(clip, stored, offset))
        for alignment in alignments:
            _join(found[content], alignment)
        failures = 0 if alignments else failures + 1
        if failures == PATIENCE:
            break
    return found


def _weight(runs: list[Alignment]) -> float:
    return max(((run.score - 0.5) * (run.end - run.start) for run in runs), default=-1.0)


def _pieces(example: Example, seconds: float) -> Iterator[list[Clip]]:
    """Each piece of a query, in each of its framings."""
    with example.video() as video:
        ticks = groupby(
            video.frames(threads=0), key=lambda frame: int(frame.time * QUERY_RATE + 0.01)
        )
        frames = (next(same) for _, same in ticks)
        piece: list[tuple[float, Array]] = []
        for frame in takewhile(lambda frame: frame.time <= seconds, frames):
            if piece and frame.time - piece[0][0] > PIECE_SECONDS:
                yield _framed(piece)
                piece = [seen for seen in piece if seen[0] > frame.time - OVERLAP]
            piece.append((frame.time, frame.preview()))
        if piece:
            yield _framed(piece)


def _framed(frames: list[tuple[float, Array]]) -> list[Clip]:
    times, previews = zip(*frames, strict=True)
    return framings(np.array(times), np.stack(previews))


def _aligned(clip: Clip, stored: Array, offset: float) -> Iterator[Alignment]:
    """The best alignment, then any on either side of it, as around an insert."""
    if found := align(clip, stored, offset):
        found = widened(clip, stored, found)
        yield found
        times = stored["time"]
        in_clip = (times - found.offset > clip.times[0]) & (times - found.offset < clip.times[-1])
        for side in (times < found.start - OVERLAP, times > found.end + OVERLAP):
            if len(rest := stored[side & in_clip]) > SHORTEST * RATE:
                yield from _aligned(clip, rest, found.offset)


def _join(runs: list[Alignment], new: Alignment) -> None:
    """Add an alignment to the runs, merged with any that it touches at the same offset."""
    for run in list(runs):
        touch = new.start < run.end + OVERLAP and run.start < new.end + OVERLAP
        if touch and abs(run.offset - new.offset) < SAME_OFFSET:
            runs.remove(run)
            start, end = min(run.start, new.start), max(run.end, new.end)
            new = run._replace(start=start, end=end, score=max(run.score, new.score))
    runs.append(new)


def _match(db: Db, content: int, run: Alignment) -> Match:
    middle = (run.start + run.end) / 2
    # Of two matches, the one that has more of the clip comes first.
    seconds = run.end - run.start
    score = 0.5 + (run.score - 0.5) * seconds / (seconds + SHORTEST)
    item = videos.item_near(db, content, middle) or 0
    end = min(run.end, videos.duration_of(db, content) or math.inf)
    return Match(content, item, max(run.start, 0), end, run.offset, score)
