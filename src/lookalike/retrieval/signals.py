"""Scoring by features that have distances of their own: colour, texture, edges, shape."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from lookalike import palette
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
from lookalike.indexes.layout import Arrays, Floats, Ids
from lookalike.indexes.vectors import Vectors
from lookalike.media.picture import Resolution
from lookalike.retrieval.examples import Example
from lookalike.retrieval.query import Query
from lookalike.retrieval.scores import Ranking, in_order
from lookalike.retrieval.sources import Sources

UNLIKE_PULL = 0.5
# A good match is at under half the usual distance, or stands out by this many deviations.
GOOD_SHARE, GOOD_DEVIATIONS = 0.5, 2.5
MANY = 10  # items, from which their deviation means something
STEEPNESS = 4
ROUNDING = 1e-5
PAPER = 245
SKETCH_RESOLUTION = Resolution(long=512)
# An embedding knows what a drawing is of, and a silhouette its outline, but neither its lines.
SKETCH_WEIGHTS = {"semantic": 0.5, "appearance": 0.5, "shape": 0.3}


@dataclass(frozen=True)
class Column:
    """One feature's distances from a query to the items that have it."""

    name: str
    recipe: int
    weight: float
    items: Ids
    distances: Floats
    among: Callable[[Ids], Floats] | None = None  # between rows, if diffusion is wanted


def by_example(sources: Sources, features: Sequence[MetricFeature], query: Query) -> Ranking:
    columns = []
    diffused = any(feature.diffusion for feature in features) and len(query.like) == 1
    for feature in features:
        recipe, items, metric = _fitted(sources, feature)
        if not metric:
            continue
        like, unlike = (
            [_nearest(metric, example.values(sources.db, feature, recipe)) for example in examples]
            for examples in (query.like, query.unlike)
        )
        # Near the examples as a whole, and near one of them.
        distances = (np.mean(like, axis=0) + np.min(like, axis=0)) / 2
        if unlike:
            distances += UNLIKE_PULL * np.maximum(distances - np.min(unlike, axis=0), 0)
        among = metric.among if diffused and not unlike else None
        columns.append(Column(feature.name, recipe, feature.weight, items, distances, among))
    return _combined(columns)


def by_sketch(sources: Sources, features: Sequence[Feature], sketch: Example) -> Ranking:
    if np.asarray(sketch.part(Resolution(long=256))[0].image).min() >= PAPER:
        raise UsageError(f"The sketch {sketch.path} is blank.")
    columns = [column for feature in features for column in _sketched(sources, feature, sketch)]
    if not columns:
        raise UsageError(
            "A line drawing needs edges(method=orientations) or shape; a painted one needs color."
        )
    return _combined(columns)


def by_palette(sources: Sources, features: Sequence[Feature], text: str) -> Ranking:
    colors, shares = palette.parse(text)
    feature = next((f for f in features if f.name == "color"), None) or sources.choose(["color"])[0]
    assert isinstance(feature, MetricFeature)
    recipe, items, metric = _fitted(sources, feature)
    scores = (
        metric.from_palette(colors, shares)
        if isinstance(metric, PaletteMetric)
        else np.zeros(0, "f4")
    )
    return Ranking(items, scores, {"palette": scores}, [recipe])


def _sketched(sources: Sources, feature: Feature, sketch: Example) -> Iterator[Column]:
    if isinstance(feature, MetricFeature):
        recipe, items, metric = _fitted(sources, feature)
        if isinstance(metric, SketchMetric):
            distances = metric.from_sketch(sketch.part(SKETCH_RESOLUTION)[0])
            if distances is not None:
                asked = feature.weight / type(feature)().weight
                weight = asked * SKETCH_WEIGHTS.get(feature.name, 1)
                yield Column(feature.name, recipe, weight, items, distances)
    elif isinstance(feature, VectorFeature):
        recipe = sources.recipe(feature)
        if len((vectors := sources.index(feature, [recipe], Vectors)).items):
            space = feature.space(vectors)
            cosines = space.cosines(space.directions(sketch.values(sources.db, feature, recipe)))
            yield Column(
                feature.name,
                recipe,
                SKETCH_WEIGHTS.get(feature.name, 1),
                vectors.items,
                1 - cosines.max(axis=0),
            )


def _fitted(sources: Sources, feature: MetricFeature) -> tuple[int, Ids, Metric | None]:
    def fit(parts: list[Arrays], dead: Ids) -> tuple[Ids, Metric | None]:
        vectors = Vectors(parts, dead)
        rows = np.arange(len(vectors.items))
        return vectors.items, feature.metric(vectors.take(rows)) if len(rows) else None

    recipe = sources.recipe(feature)
    return recipe, *sources.index(feature, [recipe], fit)


def _nearest(metric: Metric, values: Sequence[Floats]) -> Floats:
    """A clip has several values, of which the nearest counts."""
    few = values[:: len(values) // 8 + 1]
    distances = np.min([metric.distances(value.astype(np.float32)) for value in few], axis=0)
    return np.where(distances < ROUNDING, 0, distances)


def _combined(columns: Sequence[Column]) -> Ranking:
    """A weighted sum of distances, each in units of its own spread over the library.

    An item that lacks a feature is taken to be at that feature's mean distance.
    """
    items = reduce(np.union1d, (column.items for column in columns), np.empty(0, np.int64))
    total, parts, graphs = np.zeros(len(items), np.float32), {}, []
    if not len(items):
        return Ranking(items, total)
    for column in columns:
        rows = np.searchsorted(items, column.items)
        filled = np.full(len(items), column.distances.mean(), np.float32)
        filled[rows] = column.distances
        scale = column.weight / (column.distances.std() + 0.01 * column.distances.mean() + 1e-9)
        total += scale * filled
        parts[column.name] = _calibrated(filled)
        if column.among and len(column.items) == len(items):
            graphs.append((scale, column.among, np.argsort(rows)))
    merit = -total
    if graphs and len(graphs) == len(columns):
        near = np.argsort(total, kind="stable")[: diffusion.SHORTLIST]
        among = np.sum([scale * among(own[near]) for scale, among, own in graphs], axis=0)
        merit[near] = in_order(merit[near], -diffusion.diffuse(total[near], among))
    recipes = [column.recipe for column in columns]
    return Ranking(items, in_order(_calibrated(total), merit), parts, recipes)


def _calibrated(distances: Floats) -> Floats:
    """1 at no distance, and GOOD at the edge of what stands out in this library."""
    mean = distances.mean()
    usual = min(mean, np.median(distances))  # blanks and graphics must not make photos seem near
    standing_out = usual - GOOD_DEVIATIONS * distances.std() if len(distances) >= MANY else 0
    good = max(GOOD_SHARE * usual, standing_out, 1e-3)
    ratios = np.clip(distances / good, 0, 1e3)
    # The linear term keeps near copies apart, which the power alone would round to 1.
    return np.asarray(1 / (1 + 0.99 * ratios**STEEPNESS + 0.01 * ratios), np.float32)
