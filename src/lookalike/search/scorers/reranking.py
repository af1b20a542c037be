"""The order of a search by example: several embeddings weighed, then a graph of matches."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, Ids
from lookalike.indexes import diffusion
from lookalike.search.query import Query
from lookalike.search.rankings import in_order
from lookalike.search.scorers.base import Opinion

LINKED = 100  # of the best items, which make up the graph
BEST, REST = 5, 30  # an embedding's contrast is between so many hits and the one at this rank
COPY = 0.98  # cosine from which an item is the example itself, which any embedding finds
SHARPNESS = 30.0  # the logarithm of the ratio of two embeddings' weights, for a unit of contrast


def agreed(
    query: Query, opinions: Sequence[Opinion], verified: NDArray[np.bool_], support: Floats
) -> Floats:
    """The weighted mean of the embeddings' merits. The first stands in for any that is lacking."""
    merits = np.array([opinion.merits(verified, support) for opinion in opinions])
    weights = np.array([query.weight(opinion.feature) for opinion in opinions], np.float32)
    features = [opinion.feature for opinion in opinions]
    # The user's weights stand, and an imported embedding's cosines have a scale of their own.
    if len(opinions) > 1 and not any(f.is_imported or f.name in query.weights for f in features):
        weights *= trust(np.array([opinion.cosines for opinion in opinions]))
    merits = np.where(np.isnan(merits), merits[0], merits)
    return np.asarray(weights @ merits / weights.sum(), np.float32)


def trust(cosines: Floats) -> Floats:
    """(k,) factors for the weights of k embeddings, given their (k, n) cosines with a query.

    One that suits the query has a few hits far above the rest; one that sees only "a building"
    has a flat curve (Zheng and others, 2015). A fixed mean would trail whichever is better.
    """
    telling = cosines[:, (cosines < COPY).all(axis=0)]  # nor is NaN
    if telling.shape[1] <= REST:
        return np.ones(len(cosines), np.float32)
    best = np.sort(-np.partition(-telling, REST, axis=1)[:, : REST + 1], axis=1)
    contrasts = best[:, -BEST:].mean(axis=1) - best[:, 0]
    return np.asarray(np.exp(SHARPNESS * (contrasts - contrasts.max())), np.float32)


def over_graph(
    merit: Floats, verified: NDArray[np.bool_], items: Ids, links: Callable[[Ids], Floats]
) -> Floats:
    """The merits, with the best unverified items reordered by how those linked to them fared.

    A far view of a building rises with the nearer views that it matches. A lookalike sinks with
    the other views of the building that it does show.
    """
    rows = np.lexsort((-merit, ~verified))[:LINKED]
    doubtful = ~verified[rows]
    if doubtful.sum() < 2:
        return merit
    smoothed = diffusion.smooth(merit[rows], links(items[rows]))
    merit = merit.copy()
    merit[rows[doubtful]] = in_order(merit[rows[doubtful]], smoothed[doubtful])
    return merit
