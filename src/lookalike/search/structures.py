"""Shortlists of the items nearest to an example, from a structure that is built in memory."""

import numpy as np

from lookalike.arrays import Ids
from lookalike.features.base import Vectorial
from lookalike.indexes import spatial
from lookalike.indexes.spatial import check
from lookalike.search.examples import Example
from lookalike.search.scorers.base import Placing, vector_scorer_of
from lookalike.search.searcher import Searcher

__all__ = ["check", "nearest"]

SAMPLE = 2000  # items that the statistics are fitted to
BLOCK = 4096
CLIP_FRAMES = 8
LEAST_ITEMS = 20_000
MOST_DIMENSIONS = 64  # beyond these, a second copy of the values takes too much memory unasked


def nearest(
    searcher: Searcher,
    feature: Vectorial,
    example: Example,
    count: int,
    allowed: Ids | None = None,
    index: str | None = None,
) -> Ids | None:
    """Up to `count` items, the nearest first, for the feature's own distance to re-rank.

    With no `index` named, it gives None where there is nothing to gain by building one.
    """
    if index is not None:
        check(index)
    elif feature.is_embedding or len(searcher.vectors(feature)) < LEAST_ITEMS:
        return None  # an embedding's segments store an index, and a few items need none
    recipe = searcher.recipe(feature)
    vectors = searcher.vectors(feature)
    if not len(items := vectors.items):
        return items
    scorer = vector_scorer_of(feature)
    placing = searcher.derived(
        (Placing, feature), [vectors], lambda: scorer.placing(vectors, vectors.sample(SAMPLE))
    )
    if index is None and not (placing.faithful and placing.dimensions <= MOST_DIMENSIONS):
        return None
    name = index or spatial.automatic(len(items), placing.dimensions, count)

    def build() -> spatial.Index:
        blocks = np.array_split(np.arange(len(items)), len(items) // BLOCK + 1)
        return spatial.build(name, np.vstack([placing.place(vectors.take(b)) for b in blocks]))

    structure = searcher.derived((spatial.Index, feature), [vectors, name], build)
    values = np.array(example.values(searcher.db, feature, recipe), np.float32)
    if feature.is_embedding:
        values = values.mean(axis=0, keepdims=True)
    mask = None if allowed is None else np.isin(items, allowed)
    queries = placing.place(values[:: len(values) // CLIP_FRAMES + 1])
    # Each frame of a clip has its turn.
    found = np.ravel([structure.nearest(query, count, mask) for query in queries], order="F")
    return np.asarray(items[found[np.sort(np.unique(found, return_index=True)[1])[:count]]])
