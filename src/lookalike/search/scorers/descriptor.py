"""Scoring by features that have distances of their own: colour, texture, edges, shape."""

from collections.abc import Callable, Sequence

import numpy as np

from lookalike import palette
from lookalike.arrays import Array, Floats, Ids
from lookalike.features.base import (
    Metric,
    MetricFeature,
    PaletteFirstPass,
    PaletteMetric,
    SketchFirstPass,
    SketchMetric,
)
from lookalike.indexes.metric import points, roots, spread
from lookalike.indexes.vectors import Vectors, unit_rows
from lookalike.media.kinds import Kind
from lookalike.media.picture import Picture
from lookalike.search.rankings import Distances, Ranking, calibrated, estimated
from lookalike.search.scorers.base import Part, Placing, Request, Scored, VectorScorer, pooled
from lookalike.search.searcher import Searcher

ROUNDING = 1e-5


class DescriptorScorer(VectorScorer[MetricFeature]):
    priority = 60

    @property
    def diffusion(self) -> bool:
        return self.feature.diffusion

    def score(self, request: Request, part: Part) -> list[Scored]:
        if part.name == "sketch":
            return self._by_sketch(request)
        if part.name == "palette":
            return self._by_palette(request, part)
        distances = self.distances(request)
        return [Scored(distances.ranking, distances=distances)]

    def first_pass(self, request: Request, part: Part) -> Ranking | None:
        feature, sketch = self.feature, request.query.sketch
        if not len(vectors := request.searcher.vectors(feature)):
            return None
        if part.name == "palette" and isinstance(feature, PaletteFirstPass):
            scores = feature.estimate_palette(vectors, *palette.parse(part.text))
            return Ranking(vectors.items, scores)
        if part.name == "sketch" and sketch and isinstance(feature, SketchFirstPass):
            distances = feature.estimate_sketch(vectors, sketch.as_sketch)
            return None if distances is None else estimated(vectors.items, distances)
        return None

    def distances(self, request: Request) -> Distances:
        """The distances from the query's examples to each item."""
        searcher, feature = request.searcher, self.feature
        recipe, items, metric = fitted(searcher, feature)
        if not metric:
            return Distances(feature.name, [recipe], items, np.empty(0, np.float32))
        values = pooled(
            request.query, lambda e: _nearest(metric, e.values(searcher.db, feature, recipe))
        )
        typical = searcher.vectors(feature).typical
        return Distances(
            feature.name, [recipe], items, values, typical, metric.among, self.diffusion
        )

    def measure(self, request: Request) -> tuple[Floats, Floats]:
        distances = self.distances(request).values
        return distances, calibrated(distances)

    def between(self, vectors: Vectors, rows: Floats, count: int) -> Floats:
        return self.feature.metric(rows).among(np.arange(len(rows)))[:count]

    def directions(self, vectors: Vectors, sample_size: int) -> Callable[[Floats], Floats]:
        sample = vectors.sample(sample_size)
        if Kind.IMAGE not in self.feature.kinds:
            # A model's views and a take's frames are no histograms, and their order is an accident.
            metric = self.feature.metric(sample)
            if (own := points(metric, sample)) is not None:
                middle = own.mean(axis=0)
                return lambda values: unit_rows(points(metric, values) - middle)
        sample = roots(sample)
        centre, scale = sample.mean(axis=0), spread(sample)
        return lambda values: unit_rows((roots(values) - centre) / scale)

    def placing(self, vectors: Vectors, sample: Floats) -> Placing:
        metric = self.feature.metric(sample)
        if (own := points(metric, sample[:1])) is not None:
            return Placing(lambda v: np.asarray(points(metric, v)), own.shape[1], faithful=True)
        scale = spread(roots(sample))
        return Placing(lambda values: roots(values) / scale, sample.shape[1], faithful=False)

    def _by_sketch(self, request: Request) -> list[Scored]:
        searcher, feature, sketch = request.searcher, self.feature, request.query.sketch
        if not sketch:
            return []
        # One row shows whether it can judge such a sketch, so no shortlist is read in vain.
        if searcher.shortlist and len(whole := searcher.shortlist.whole.vectors(feature)):
            trial = feature.metric(whole.sample(1))
            if _from_sketch(trial, sketch.as_sketch) is None:
                return []
        recipe, items, metric = fitted(searcher, feature)
        if (values := _from_sketch(metric, sketch.as_sketch)) is None:
            return []
        typical = searcher.vectors(feature).typical
        return [Scored(Distances(feature.name, [recipe], items, values, typical).ranking)]

    def _by_palette(self, request: Request, part: Part) -> list[Scored]:
        recipe, items, metric = fitted(request.searcher, self.feature)
        scores = np.zeros(0, np.float32)
        if isinstance(metric, PaletteMetric):
            scores = metric.from_palette(*palette.parse(part.text))
        return [Scored(Ranking(items, scores, {"palette": scores}, [recipe]))]


def fitted(searcher: Searcher, feature: MetricFeature) -> tuple[int, Ids, Metric | None]:
    """A feature's recipe, the items that have it, and its metric over them if there are any."""
    recipe = searcher.recipe(feature)
    vectors = searcher.vectors(feature)
    if not (count := len(vectors.items)):
        return recipe, vectors.items, None
    metric = searcher.derived(
        (Metric, feature), [vectors], lambda: feature.metric(vectors.take(np.arange(count)))
    )
    return recipe, vectors.items, metric


def _from_sketch(metric: Metric | None, sketch: Picture) -> Floats | None:
    return metric.from_sketch(sketch) if isinstance(metric, SketchMetric) else None


def _nearest(metric: Metric, values: Sequence[Array]) -> Floats:
    """Each item's distance from the nearest of an example's values, of which a clip has several."""
    few = values[:: len(values) // 8 + 1]
    distances = np.min([metric.distances(value.astype(np.float32)) for value in few], axis=0)
    return np.where(distances < ROUNDING, 0, distances)
