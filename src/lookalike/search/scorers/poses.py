"""Finding a movement in takes: a quick pass over windows, re-ranked by dynamic time warping."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Array, Floats, Ids
from lookalike.errors import UsageError
from lookalike.features import poses
from lookalike.features.poses import POSE, RATE, Poses, Windows
from lookalike.matching.warping import MOST_STEP, Paths, warp
from lookalike.media.mocap.bvh import HOP
from lookalike.search.examples import Example, items_of
from lookalike.search.hits import Hit
from lookalike.search.query import Query
from lookalike.search.rankings import Ranking
from lookalike.search.scorers import descriptor
from lookalike.search.scorers.base import Part, Request, Role, Scored, pooled
from lookalike.search.searcher import Searcher
from lookalike.store.items import windows_around

PER_HIT, LEAST, MOST = 4, 100, 1000  # windows whose surroundings are aligned
PHRASE, MOST_PHRASES = 20 * RATE, 6  # a longer example is cut up, and its nearest part counts
BEND = 0.02  # the price of a change of tempo, in lengths of a leg
GOOD_DISTANCE = 0.65
OVERLAP = 0.25  # of the shorter of two alignments, beyond which only the better one is a hit


class _Window(NamedTuple):
    item: int
    take: int
    start: float
    end: float


class _Run(NamedTuple):
    """Consecutive windows of a take."""

    windows: list[_Window]
    frames: Floats


class PosesScorer(descriptor.DescriptorScorer):
    role = Role.SOLE
    feature: Poses

    def score(self, request: Request, part: Part) -> list[Scored]:
        return [Scored(_by_example(request, self))]

    def notice(self, request: Request) -> str | None:
        searcher, query = request.searcher, request.query
        metric = descriptor.fitted(searcher, self.feature)[2]
        if not isinstance(metric, Windows):
            return None
        if (key := _skeleton(searcher, self.feature, query)) != poses.HUMAN:
            return (
                f"The joints' names in {query.like[0].path.name} don't show a head, two hands and "
                "two feet, so it is compared only with takes of the same skeleton."
            )
        if not metric.of_skeleton(key).all():
            return "Takes whose joints' names don't show a human body were not compared."
        return None


def _by_example(request: Request, scorer: PosesScorer) -> Ranking:
    """One window for each alignment, in the takes whose skeleton suits the examples."""
    searcher, query, feature = request.searcher, request.query, scorer.feature
    unwanted = items_of(searcher.db, query.unlike)
    recipe, items, metric = descriptor.fitted(searcher, feature)
    if not isinstance(metric, Windows):
        return Ranking(items, np.empty(0, np.float32), recipes=[recipe])
    key = _skeleton(searcher, feature, query)
    suits = metric.of_skeleton(key)
    if request.allowed is not None:
        suits &= np.isin(items, request.allowed)
    items, quick = items[suits], scorer.distances(request).values[suits]
    if not len(items):
        return Ranking(items, quick, recipes=[recipe])

    def phrases(example: Example) -> list[Floats]:
        values = example.values(searcher.db, feature, recipe)
        return _phrases(poses.joined(values)) if poses.skeleton(values[0]) == key else []

    best = items[np.argsort(quick, kind="stable")[: np.clip(PER_HIT * request.limit, LEAST, MOST)]]
    reach = max(len(phrases(example)[0]) for example in query.like) / RATE
    runs = list(_runs(searcher, feature, best, reach))
    windows = [window for run in runs for window in run.windows]
    found = {id(e): _aligned(phrases(e), runs) for e in (*query.like, *query.unlike)}
    distances = pooled(query, lambda example: found[id(example)][:, 0])
    spans = _nearest([found[id(example)] for example in query.like])[:, 1:]

    aligned = np.array([window.item for window in windows])
    # An alignment that the user unliked must not come back under the next window's name.
    kept = _distinct(windows, spans, np.lexsort((distances, ~np.isin(aligned, unwanted))))
    rest = ~np.isin(items, aligned)
    distances = np.append(distances[kept], distances.max() + quick[rest])
    ratios = distances / GOOD_DISTANCE
    scores = np.asarray(1 / (1 + 0.9 * ratios**4 + 0.1 * ratios), np.float32)
    alignments = dict(zip(aligned.tolist(), spans.round(3).tolist(), strict=True))

    def timed(hit: Hit) -> Hit:
        if hit.item not in alignments:
            return hit
        start, end = alignments[hit.item]
        return replace(hit, start=start, end=end, time=start)

    items = np.append(aligned[kept], items[rest])
    return Ranking(items, scores, {feature.name: scores}, [recipe], [timed])


def _skeleton(searcher: Searcher, feature: Poses, query: Query) -> bytes:
    recipe = searcher.recipe(feature)
    keys = {poses.skeleton(e.values(searcher.db, feature, recipe)[0]): e for e in query.like}
    if len(keys) > 1:
        first, second, *_ = (example.path for example in keys.values())
        raise UsageError(f"{first} and {second} have skeletons that can't be compared.")
    return min(keys)


def _phrases(frames: Floats) -> list[Floats]:
    parts = np.array_split(frames, math.ceil(len(frames) / PHRASE))
    return parts[:: math.ceil(len(parts) / MOST_PHRASES)]


def _runs(searcher: Searcher, feature: Poses, items: Ids, reach: float) -> Iterator[_Run]:
    """The runs of these windows, and of all within `reach` seconds of them."""
    windows = [_Window(*row) for row in windows_around(searcher.db, items, reach + HOP)]
    ids = np.array([window.item for window in windows])
    held = searcher.vectors(feature).whole.among(np.sort(ids), ids[:0])
    values = dict(zip(held.items.tolist(), held.take(np.arange(len(held))), strict=True))
    numbered = enumerate(window for window in windows if window.item in values)
    for _, group in groupby(numbered, lambda pair: (pair[1].take, pair[1].start - HOP * pair[0])):
        run = [window for _, window in group]
        yield _Run(run, poses.joined([values[window.item] for window in run]))


def _aligned(phrases: Sequence[Floats], runs: Sequence[_Run]) -> Array:
    """For each window: the distance, start and end of the best alignment that is centred in it."""
    if not phrases:
        return np.full((sum(len(run.windows) for run in runs), 3), poses.APART)
    each = []
    for phrase in phrases:
        # Travel is left to the summaries, as it changes with the tempo.
        paths = warp(phrase[:, :POSE], [run.frames[:, :POSE] for run in runs], BEND)
        pairs = zip(runs, paths, strict=True)
        each.append(np.array([found for pair in pairs for found in _alignments(phrase, *pair)]))
    return _nearest(each)


def _alignments(phrase: Floats, run: _Run, paths: Paths) -> Iterator[tuple[float, float, float]]:
    wanted, count, origin = poses.summary(phrase), len(run.frames), run.windows[0].start
    middles = origin + (paths.starts + np.arange(count)) / (2 * RATE)
    for window in run.windows:
        outside = np.maximum(np.maximum(window.start - middles, middles - window.end), 0)
        last = int(np.argmin(paths.costs + poses.APART * outside))
        first = int(paths.starts[last])
        # A poor match shrinks to the few poses that suit it, and is judged with its surroundings.
        length = max(len(phrase), last + 1 - first)
        begin = max(min((first + last + 1 - length) // 2, count - length), 0)
        overall = np.linalg.norm(poses.summary(run.frames[begin : begin + length]) - wanted)
        distance = float(poses.blend(paths.costs[last], np.asarray(overall)))
        if MOST_STEP * (last + 1 - first) < len(phrase):  # too short to be the same, done faster
            first, last = begin, min(begin + length, count) - 1
        end = last + max((last - first) / len(phrase), 1)  # the last frame lasts, at this tempo
        yield distance, origin + first / RATE, min(origin + end / RATE, run.windows[-1].end)


def _nearest(found: Sequence[Array]) -> Array:
    stacked = np.array(found)
    return np.asarray(stacked[stacked[..., 0].argmin(axis=0), np.arange(stacked.shape[1])])


def _distinct(windows: Sequence[_Window], spans: Array, order: Ids) -> list[int]:
    """The rows whose alignments overlap none that comes before them in the order."""
    kept, taken = [], defaultdict[int, list[tuple[float, float]]](list)
    for row in order.tolist():
        (start, end), others = spans[row], taken[windows[row].take]
        if all(min(end, e) - max(start, s) <= OVERLAP * min(end - start, e - s) for s, e in others):
            kept.append(row)
            others.append((start, end))
    return kept
