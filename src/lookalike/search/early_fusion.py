"""Early fusion: several features' values as one vector, normalised, joined and reduced by PCA."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce

import numpy as np

from lookalike.arrays import Array, Floats, Ids
from lookalike.features.base import MetricFeature, VectorFeature
from lookalike.indexes.metric import points, roots, spread
from lookalike.indexes.vectors import Vectors, unit_rows
from lookalike.search.searcher import Searcher

Plain = MetricFeature | VectorFeature

DIMENSIONS = 64
SAMPLE = 1500  # items that the statistics are fitted to
BLOCK = 4096


class Joint:
    """`rows` are unit vectors for `items`. A feature that an item lacks counts as its mean."""

    def __init__(self, held: Mapping[Plain, Vectors], weights: Sequence[float]) -> None:
        self._held = held
        self._scales = dict(zip(held, np.sqrt(weights, dtype=np.float32), strict=True))
        self._placings = {feature: _placing(feature, held[feature]) for feature in held}
        self.items: Ids = reduce(np.union1d, (vectors.items for vectors in held.values()))
        # Of a shortlist, only the items that stand for the library, or its best would set the axes.
        usual = reduce(np.union1d, (vectors.items[vectors.typical] for vectors in held.values()))
        sample = self._joined(usual[:: len(usual) // SAMPLE + 1])
        self._axes = np.linalg.svd(sample, full_matrices=False)[2][:DIMENSIONS].T
        blocks = np.array_split(self.items, len(self.items) // BLOCK + 1)
        self.rows = unit_rows(np.vstack([self._joined(block) @ self._axes for block in blocks]))

    def place(self, values: Callable[[Plain], Sequence[Array]]) -> Floats:
        """The vector of an example, given its values under each feature."""
        joined = [self._placed(f, np.array(values(f), np.float32)).mean(axis=0) for f in self._held]
        placed: Floats = unit_rows(np.concatenate(joined)[None] @ self._axes)[0]
        return placed

    def _joined(self, items: Ids) -> Floats:
        columns = []
        for feature, vectors in self._held.items():
            _, ours, theirs = np.intersect1d(items, vectors.items, return_indices=True)
            placed = self._placed(feature, vectors.take(theirs))
            columns.append(np.zeros((len(items), placed.shape[1]), np.float32))
            columns[-1][ours] = placed
        return np.hstack(columns)

    def _placed(self, feature: Plain, values: Floats) -> Floats:
        return np.asarray(self._scales[feature] * self._placings[feature](values))


def joint(searcher: Searcher, features: Sequence[Plain], weights: Sequence[float]) -> Joint | None:
    """None while no item has any of the features."""
    every = [searcher.vectors(f) for f in features]
    some = [(f, v, w) for f, v, w in zip(features, every, weights, strict=True) if len(v.items)]
    if not some:
        return None
    held, kept = {f: v for f, v, _ in some}, [w for *_, w in some]
    return searcher.derived((Joint, *held), [*held.values(), *kept], lambda: Joint(held, kept))


def _placing(feature: Plain, vectors: Vectors) -> Callable[[Floats], Floats]:
    """A map from values to unit vectors about the library's centre."""
    if isinstance(feature, VectorFeature):
        return feature.space(vectors).directions
    sample = vectors.sample(SAMPLE)
    if "image" not in feature.kinds:
        # A model's views and a take's frames are no histograms, and their order is an accident.
        metric = feature.metric(sample)
        if (own := points(metric, sample)) is not None:
            middle = own.mean(axis=0)
            return lambda values: unit_rows(points(metric, values) - middle)
    sample = roots(sample)
    centre, scale = sample.mean(axis=0), spread(sample)
    return lambda values: unit_rows((roots(values) - centre) / scale)
