"""Relevance feedback: re-weighting features by how well each agrees with the user's examples."""

from collections.abc import Sequence

import numpy as np

from lookalike.arrays import Floats
from lookalike.features.base import Feature, Vectorial, with_vectors
from lookalike.media.kinds import Kind
from lookalike.search.query import Query
from lookalike.search.scorers.base import vector_scorer_of
from lookalike.search.searcher import Searcher

SAMPLE = 200  # of the library's items, which show what usual distances are
MOST_EXAMPLES = 50
SHARPNESS = 6
DOUBT = 2  # examples' worth of belief that the usual weights are right
# Beside an embedding, a descriptor that was not asked for must do better than it by this much.
LEAD = 0.1


def factors(searcher: Searcher, features: Sequence[Feature], query: Query) -> dict[Feature, float]:
    """The features that count in a search by example, each with a factor for its weight."""
    agreed = _agreements(searcher, with_vectors(features), query)
    leader = next((feature for feature in features if feature.is_embedding), None)
    counted = {}
    for feature in features:
        if leader and feature.has_vector and not feature.is_embedding:
            # Beside an embedding, a picture's descriptor counts only if the user or feedback asks.
            is_better = agreed.get(feature.name, 0) > agreed.get(leader.name, 0) + LEAD
            if Kind.IMAGE in feature.kinds and not (query.names(feature) or is_better):
                continue
        lag = max(agreed.values()) - agreed[feature.name] if feature.name in agreed else 0
        counted[feature] = float(np.exp(-SHARPNESS * lag))
    return counted


def _agreements(
    searcher: Searcher, features: Sequence[Vectorial], query: Query
) -> dict[str, float]:
    """By feature: how likely a liked example is to be nearer to another than to anything else.

    It is 0.5 by chance, and is drawn to the features' mean while the examples are few.
    """
    if len(features) < 2 or len(query.like) < 2:
        return {}
    raw = {f.name: _agreement(searcher, f, query) for f in features}
    usual, examples = float(np.mean(list(raw.values()))), len(query.like) - 1
    return {
        name: (examples * own + DOUBT * usual) / (examples + DOUBT) for name, own in raw.items()
    }


def _agreement(searcher: Searcher, feature: Vectorial, query: Query) -> float:
    recipe, vectors = searcher.recipe(feature), searcher.vectors(feature).whole
    if not len(vectors):
        return 0.5
    like, unlike = (
        [np.mean(e.values(searcher.db, feature, recipe), axis=0, dtype="f4") for e in examples]
        for examples in (query.like[:MOST_EXAMPLES], query.unlike[:MOST_EXAMPLES])
    )
    rows = np.vstack([*like, *unlike, vectors.sample(SAMPLE)])
    distances = vector_scorer_of(feature).between(vectors, rows, len(like))
    to_liked, to_unliked, to_any = np.split(distances, np.cumsum([len(like), len(unlike)]), axis=1)
    to_liked = to_liked[~np.eye(len(like), dtype=bool)].reshape(len(like), -1)
    unliked_share = 0.5 * len(unlike) / (len(unlike) + DOUBT)
    agreement = (1 - unliked_share) * _nearer(to_liked, to_any)
    return agreement + (unliked_share * _nearer(to_liked, to_unliked) if unlike else 0)


def _nearer(ours: Floats, theirs: Floats) -> float:
    """Row by row, the chance that one of ours is less than one of theirs."""
    return float(np.mean(np.sign(theirs[:, None, :] - ours[:, :, None])) + 1) / 2
