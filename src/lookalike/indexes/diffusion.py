"""Re-ranking by diffusion over the graph of a query's nearest rows."""

import numpy as np

from lookalike.arrays import Array, Floats

SHORTLIST = 250
# Places down a list of neighbours over which a link, and a row's worth, fall by a factor of e.
LINK_REACH, QUERY_REACH = 3, 4
ONWARD = 0.93  # the chance that a walk takes another step


def diffuse(
    to_query: Floats, among: Floats, examples: int = 1, wrong: Array | None = None
) -> Floats:
    """New (k,) distances, from those of k rows to a query and the (k, k) between them.

    A row is as good as the rows at which random walks from it end are near the query: manifold
    ranking (Zhou and others, 2003), from the query's neighbours as in Iscen and others (2017).
    A link is strong if each row is high in the other's list, so no distance's scale matters.
    Only the order of the result means anything. The nearest row stays first.
    More `examples` make more rows worth reaching, and walks die at the (k,) rows marked `wrong`.
    """
    places = _places(among)
    links = np.exp(-(places + places.T) / (2 * LINK_REACH))
    np.fill_diagonal(links, 0)
    steps = links / (links.sum(axis=1, keepdims=True) + 1e-9)
    worth = np.exp(-_places(to_query) / (QUERY_REACH + examples - 1))
    if wrong is not None:
        steps[wrong], worth[wrong] = 0, 0
    scores = np.linalg.solve(np.eye(len(steps)) - ONWARD * steps, worth)
    return np.where(to_query > to_query.min(), 1 / (1 + scores), 0).astype(np.float32)


def smooth(scores: Floats, links: Floats) -> Floats:
    """(k,) scores that stay near the given ones, and near each other as far as they are linked.

    They minimise the sum of the squared changes and of each (k, k) link times its squared
    difference. Each is a weighted mean of the given scores, and a row with no link keeps its own.
    """
    laplacian = np.diag(links.sum(axis=1)) - links
    return np.asarray(np.linalg.solve(np.eye(len(scores)) + laplacian, scores), np.float32)


def _places(distances: Floats) -> Array:
    return distances.argsort(axis=-1).argsort(axis=-1)
