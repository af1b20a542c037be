"""Re-ranking by diffusion over the graph of a query's nearest rows."""

from __future__ import annotations

import numpy as np

from lookalike.indexes.layout import Array, Floats

SHORTLIST = 250
REACH = 6.0  # places down a list of neighbours, over which a link weakens by a factor of e
SPREAD = 0.9  # the share of its score that a row passes on


def diffuse(to_query: Floats, among: Floats) -> Floats:
    """New (k,) distances, from those of k rows to a query and the (k, k) between them.

    Manifold ranking (Zhou and others, 2003), started from the query's neighbours as in Iscen and
    others (2017). Links are weighted by rank, so the two arguments need not share a scale.
    """
    places = _places(among)
    links = np.exp(-(places + places.T) / (2 * REACH))
    np.fill_diagonal(links, 0)
    roots = np.sqrt(links.sum(axis=1) + 1e-6)
    system = np.eye(len(links)) - SPREAD * links / np.outer(roots, roots)
    scores = np.linalg.solve(system, np.exp(-_places(to_query) / REACH))
    distances = 1 / (1 + scores)
    distances[to_query <= to_query.min()] = 0
    return np.asarray(distances, np.float32)


def _places(distances: Floats) -> Array:
    return distances.argsort(axis=-1).argsort(axis=-1).astype(np.float32)
