"""Early fusion: several features' values as one vector, normalised, joined and reduced by PCA."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce

import numpy as np

from lookalike.arrays import Array, Floats, Ids
from lookalike.features.base import Vectorial
from lookalike.indexes.vectors import Vectors, unit_rows
from lookalike.search.examples import Example
from lookalike.search.fusion import NONE
from lookalike.search.query import Query
from lookalike.search.rankings import Distances
from lookalike.search.scorers.base import pooled, vector_scorer_of
from lookalike.search.searcher import Searcher

DIMENSIONS = 64
SAMPLE = 1500  # items that the statistics are fitted to
BLOCK = 4096


class Joint:
    """`rows` are unit vectors for `items`. A feature that an item lacks counts as its mean."""

    def __init__(self, held: Mapping[Vectorial, Vectors], weights: Sequence[float]) -> None:
        self._held = held
        self._scales = dict(zip(held, np.sqrt(weights, dtype=np.float32), strict=True))
        self._placings = {f: vector_scorer_of(f).directions(held[f], SAMPLE) for f in held}
        self.items: Ids = reduce(np.union1d, (vectors.items for vectors in held.values()))
        # Of a shortlist, only the items that stand for the library, or its best would set the axes.
        usual = reduce(np.union1d, (vectors.items[vectors.typical] for vectors in held.values()))
        sample = self._joined(usual[:: len(usual) // SAMPLE + 1])
        self._axes = np.linalg.svd(sample, full_matrices=False)[2][:DIMENSIONS].T
        blocks = np.array_split(self.items, len(self.items) // BLOCK + 1)
        self.rows = unit_rows(np.vstack([self._joined(block) @ self._axes for block in blocks]))

    def place(self, values: Callable[[Vectorial], Sequence[Array]]) -> Floats:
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

    def _placed(self, feature: Vectorial, values: Floats) -> Floats:
        return np.asarray(self._scales[feature] * self._placings[feature](values))


def joint(
    searcher: Searcher, features: Sequence[Vectorial], weights: Sequence[float]
) -> Joint | None:
    """The joint space of some features, or None while no item has any of them."""
    every = [searcher.vectors(f) for f in features]
    some = [(f, v, w) for f, v, w in zip(features, every, weights, strict=True) if len(v.items)]
    if not some:
        return None
    held, kept = {f: v for f, v, _ in some}, [w for *_, w in some]
    return searcher.derived((Joint, *held), [*held.values(), *kept], lambda: Joint(held, kept))


def distances(searcher: Searcher, features: Sequence[Vectorial], query: Query) -> Distances:
    """Distances from the examples in the joint space, which feedback does not re-weight."""
    name, recipes = "+".join(f.name for f in features), {f: searcher.recipe(f) for f in features}
    space = joint(searcher, features, list(map(query.weight, features)))
    if not space:
        return Distances(name, [*recipes.values()], NONE, np.empty(0, np.float32))

    def from_example(example: Example) -> Floats:
        vector = space.place(lambda f: example.values(searcher.db, f, recipes[f]))
        return np.asarray(np.maximum(1 - space.rows @ vector, 0))

    def among(rows: Ids) -> Floats:
        return np.asarray(1 - space.rows[rows] @ space.rows[rows].T)

    typical = (
        np.isin(space.items, searcher.shortlist.typical) if searcher.shortlist else slice(None)
    )
    diffusion = any(vector_scorer_of(feature).diffusion for feature in features)
    each = pooled(query, from_example)
    return Distances(name, [*recipes.values()], space.items, each, typical, among, diffusion)
