"""Which features see what the user sees in the liked examples."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lookalike.arrays import Floats
from lookalike.features.base import Feature, MetricFeature, VectorFeature
from lookalike.search.query import Query
from lookalike.search.searcher import Searcher

SAMPLE = 200  # of the library's items, which show what usual distances are
MOST_MARKS = 50
SHARPNESS = 6
DOUBT = 2  # marks' worth of belief that the usual weights are right
# Beside an embedding, a descriptor that was not asked for must do better than it by this much.
LEAD = 0.1


def agreements(
    searcher: Searcher, features: Sequence[MetricFeature | VectorFeature], query: Query
) -> dict[str, float]:
    """By feature: how likely a liked example is to be nearer to another than to anything else.

    It is 0.5 by chance, and is drawn to the features' mean while the marks are few.
    """
    if len(features) < 2 or len(query.like) < 2:
        return {}
    raw = {f.name: _agreement(searcher, f, query) for f in features}
    usual, marks = float(np.mean(list(raw.values()))), len(query.like) - 1
    return {name: (marks * own + DOUBT * usual) / (marks + DOUBT) for name, own in raw.items()}


def reweighted(feature: Feature, query: Query, agreed: dict[str, float]) -> float:
    lag = max(agreed.values()) - agreed[feature.name] if feature.name in agreed else 0
    return query.weight(feature) * float(np.exp(-SHARPNESS * lag))


def _agreement(searcher: Searcher, feature: MetricFeature | VectorFeature, query: Query) -> float:
    recipe, vectors = searcher.recipe(feature), searcher.vectors(feature).whole
    if not len(vectors):
        return 0.5
    like, unlike = (
        [np.mean(e.values(searcher.db, feature, recipe), axis=0, dtype="f4") for e in examples]
        for examples in (query.like[:MOST_MARKS], query.unlike[:MOST_MARKS])
    )
    rows = np.vstack([*like, *unlike, vectors.sample(SAMPLE)])
    if isinstance(feature, MetricFeature):
        distances = feature.metric(rows).among(np.arange(len(rows)))[: len(like)]
    else:
        directions = feature.space(vectors).directions(rows)
        distances = 1 - directions[: len(like)] @ directions.T
    to_liked, to_unliked, to_any = np.split(distances, np.cumsum([len(like), len(unlike)]), axis=1)
    to_liked = to_liked[~np.eye(len(like), dtype=bool)].reshape(len(like), -1)
    unliked_share = 0.5 * len(unlike) / (len(unlike) + DOUBT)
    agreement = (1 - unliked_share) * _nearer(to_liked, to_any)
    return agreement + (unliked_share * _nearer(to_liked, to_unliked) if unlike else 0)


def _nearer(ours: Floats, theirs: Floats) -> float:
    """Row by row, the chance that one of ours is less than one of theirs."""
    return float(np.mean(np.sign(theirs[:, None, :] - ours[:, :, None])) + 1) / 2
