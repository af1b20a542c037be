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
NEIGHBOURS = 4  # of the best hits, whose own contrasts count too
SHARPNESS = 60.0  # the logarithm of the ratio of two embeddings' weights, for a unit of contrast


def agreed(
    query: Query,
    opinions: Sequence[Opinion],
    verified: NDArray[np.bool_],
    support: Floats,
    has_keypoints: bool,
) -> Floats:
    """The weighted mean of the embeddings' merits. The first stands in for any that is lacking."""
    merits = np.array([opinion.merits(verified, support) for opinion in opinions])
    weights = np.array([query.weight(opinion.feature) for opinion in opinions], np.float32)
    features = [opinion.feature for opinion in opinions]
    # The user's weights stand, and an imported embedding's cosines have a scale of their own.
    if len(opinions) > 1 and not any(f.is_imported or f.name in query.weights for f in features):
        factors = trust(opinions)
        # Keypoints already tell one building from another, which is where the first falls short.
        weights *= np.minimum(factors / factors[0], 1) if has_keypoints else factors
    merits = np.where(np.isnan(merits), merits[0], merits)
    return np.asarray(weights @ merits / weights.sum(), np.float32)


def trust(opinions: Sequence[Opinion]) -> Floats:
    """A factor for the weight of each embedding, by how well it suits the query.

    One that does has a few hits far above the rest; one that sees only "a building" has a flat
    curve (Zheng and others, 2015). A fixed mean would trail whichever is better. One curve is a
    noisy guide, so those of the best hits count for half.
    """
    cosines = np.array([opinion.cosines for opinion in opinions])
    rows = np.flatnonzero(_telling(cosines))
    nearest = rows[np.argsort(-cosines[:, rows].sum(axis=0), kind="stable")[:NEIGHBOURS]]
    contrasts = _contrasts(cosines)
    if len(nearest):
        around = np.stack([opinion.around(nearest) for opinion in opinions], axis=1)
        contrasts = (contrasts + np.mean([_contrasts(each) for each in around], axis=0)) / 2
    return np.asarray(np.exp(SHARPNESS * np.maximum(contrasts - contrasts.max(), -1)), np.float32)


def _contrasts(cosines: Floats) -> Floats:
    """For each of (k, n) rows, how far its best stand above the rest, or 0 if there are too few."""
    telling = cosines[:, _telling(cosines)]
    if telling.shape[1] <= REST:
        return np.zeros(len(cosines), np.float32)
    best = np.sort(-np.partition(-telling, REST, axis=1)[:, : REST + 1], axis=1)
    return np.asarray(best[:, -BEST:].mean(axis=1) - best[:, 0])


def _telling(cosines: Floats) -> NDArray[np.bool_]:
    """The columns that every embedding has, and that none takes for a copy."""
    return np.asarray((cosines < COPY).all(axis=0))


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
