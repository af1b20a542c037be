"""Scoring by features that have distances of their own: colour, texture, edges, shape."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from lookalike import palette
from lookalike.arrays import Array, Floats, Ids
from lookalike.errors import UsageError
from lookalike.features.base import (
    Feature,
    Metric,
    MetricFeature,
    PaletteMetric,
    SketchMetric,
    VectorFeature,
)
from lookalike.indexes import diffusion
from lookalike.media.picture import Resolution
from lookalike.search.early_fusion import Plain, joint
from lookalike.search.examples import Example
from lookalike.search.fusion import NONE, fuse
from lookalike.search.query import Query
from lookalike.search.rankings import Ranking, calibrated, in_order
from lookalike.search.searcher import Searcher

UNLIKE_PULL = 0.5
ROUNDING = 1e-5
PAPER = 245
SKETCH_RESOLUTION = Resolution(long=512)
# An embedding knows what a drawing is of, and a silhouette its outline, but neither its lines.
SKETCH_WEIGHTS = {"semantic": 0.5, "appearance": 0.5, "shape": 0.3}


@dataclass(frozen=True)
class Column:
    """One feature's distances from a query to the items that have it."""

    name: str
    recipes: list[int]
    weight: float
    items: Ids
    distances: Floats
    among: Callable[[Ids], Floats] | None = None  # between rows
    typical: Array | slice = field(default_factory=lambda: slice(None))  # rows

    @property
    def ranking(self) -> Ranking:
        scores = calibrated(self.distances, self.typical)
        return Ranking(self.items, scores, {self.name: scores}, self.recipes)

    def between(self, items: Ids) -> Floats:
        """Distances in units of their spread, times the weight."""
        assert self.among
        rows = np.intersect1d(items, self.items, return_indices=True)[2]
        usual = self.distances[self.typical]
        spread = usual.std() + 0.01 * usual.mean() + 1e-9
        return np.asarray(self.weight / spread * self.among(rows))


def by_example(searcher: Searcher, feature: MetricFeature, query: Query, weight: float) -> Column:
    recipe, items, metric = fitted(searcher, feature)
    if not metric:
        return Column(feature.name, [recipe], weight, items, np.empty(0, np.float32))
    distances = pooled(query, lambda e: _nearest(metric, e.values(searcher.db, feature, recipe)))
    typical = searcher.vectors(feature).typical
    return Column(feature.name, [recipe], weight, items, distances, metric.among, typical)


def jointly(searcher: Searcher, features: Sequence[Plain], query: Query) -> Column:
    """By early fusion, whose space is kept from query to query, and so is not re-weighted."""
    name, recipes = "+".join(f.name for f in features), {f: searcher.recipe(f) for f in features}
    space = joint(searcher, features, list(map(query.weight, features)))
    if not space:
        return Column(name, [*recipes.values()], 1, NONE, np.empty(0, np.float32))

    def distances(example: Example) -> Floats:
        vector = space.place(lambda f: example.values(searcher.db, f, recipes[f]))
        return np.asarray(np.maximum(1 - space.rows @ vector, 0))

    def among(rows: Ids) -> Floats:
        return np.asarray(1 - space.rows[rows] @ space.rows[rows].T)

    typical = (
        np.isin(space.items, searcher.shortlist.typical) if searcher.shortlist else slice(None)
    )
    each = pooled(query, distances)
    return Column(name, [*recipes.values()], 1, space.items, each, among, typical)


def diffused(ranking: Ranking, columns: Sequence[Column], liked: int, unwanted: Ids) -> Ranking:
    """The best hits in a new order, by how their neighbours fared."""
    columns = [column for column in columns if len(column.items)]
    shared = reduce(np.intersect1d, (column.items for column in columns), ranking.items)
    rows = np.flatnonzero(np.isin(ranking.items, shared))
    rows = rows[np.argsort(-ranking.scores[rows], kind="stable")[: diffusion.SHORTLIST]]
    if not len(rows):
        return ranking
    rows = rows[np.argsort(ranking.items[rows])]
    items, scores = ranking.items[rows], ranking.scores.copy()
    among = np.sum([column.between(items) for column in columns], axis=0)
    distances = diffusion.diffuse(1 - scores[rows], among, liked, np.isin(items, unwanted))
    scores[rows] = in_order(scores[rows], -distances)
    return replace(ranking, scores=scores)


def by_sketch(searcher: Searcher, features: Sequence[Feature], query: Query, rule: str) -> Ranking:
    sketch = query.sketch
    assert sketch
    if np.asarray(sketch.part(Resolution(long=256))[0].image).min() >= PAPER:
        raise UsageError(f"The sketch {sketch.path} is blank.")
    columns = [c for f in features for c in _sketched(searcher, f, sketch, query.weight(f))]
    if not columns:
        raise UsageError(
            "A line drawing needs edges(method=orientations) or shape; a painted one needs color."
        )
    return fuse([c.ranking for c in columns], [c.weight for c in columns], rule)


def by_palette(searcher: Searcher, features: Sequence[Feature], text: str) -> Ranking:
    colors, shares = palette.parse(text)
    feature = (
        next((f for f in features if f.name == "color"), None) or searcher.choose(["color"])[0]
    )
    assert isinstance(feature, MetricFeature)
    recipe, items, metric = fitted(searcher, feature)
    scores = (
        metric.from_palette(colors, shares)
        if isinstance(metric, PaletteMetric)
        else np.zeros(0, "f4")
    )
    return Ranking(items, scores, {"palette": scores}, [recipe])


def fitted(searcher: Searcher, feature: MetricFeature) -> tuple[int, Ids, Metric | None]:
    recipe = searcher.recipe(feature)
    vectors = searcher.vectors(feature)
    if not (count := len(vectors.items)):
        return recipe, vectors.items, None
    metric = searcher.derived(
        (Metric, feature), [vectors], lambda: feature.metric(vectors.take(np.arange(count)))
    )
    return recipe, vectors.items, metric


def _sketched(
    searcher: Searcher, feature: Feature, sketch: Example, weight: float
) -> Iterator[Column]:
    weight *= SKETCH_WEIGHTS.get(feature.name, 1) / getattr(type(feature), "weight", 1)
    if isinstance(feature, MetricFeature):
        recipe, items, metric = fitted(searcher, feature)
        if isinstance(metric, SketchMetric):
            distances = metric.from_sketch(sketch.part(SKETCH_RESOLUTION)[0])
            if distances is not None:
                typical = searcher.vectors(feature).typical
                yield Column(feature.name, [recipe], weight, items, distances, None, typical)
    elif isinstance(feature, VectorFeature):
        recipe = searcher.recipe(feature)
        if len((vectors := searcher.vectors(feature)).items):
            space = feature.space(vectors)
            cosines = space.cosines(space.directions(sketch.values(searcher.db, feature, recipe)))
            distances, typical = 1 - cosines.max(axis=0), vectors.typical
            yield Column(feature.name, [recipe], weight, vectors.items, distances, None, typical)


def pooled(query: Query, distances_from: Callable[[Example], Floats]) -> Floats:
    """Near the liked examples as a whole, near one of them, and no nearer to an unliked one."""
    like = [distances_from(example) for example in query.like]
    whole = np.average(like, axis=0, weights=[example.weight for example in query.like])
    distances = (whole + np.min(like, axis=0)) / 2
    if query.unlike:
        unlike = np.min([distances_from(example) for example in query.unlike], axis=0)
        distances += UNLIKE_PULL * np.maximum(distances - unlike, 0)
    return np.asarray(distances, np.float32)


def _nearest(metric: Metric, values: Sequence[Array]) -> Floats:
    """A clip has several values, of which the nearest counts."""
    few = values[:: len(values) // 8 + 1]
    distances = np.min([metric.distances(value.astype(np.float32)) for value in few], axis=0)
    return np.where(distances < ROUNDING, 0, distances)
