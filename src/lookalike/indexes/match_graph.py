"""A graph of which pictures show the same thing, from their visual words alone."""

from collections.abc import Sequence

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.indexes.points import tile_of
from lookalike.indexes.votes import Voters

LEAST_CHANCE = 0.005  # about the votes of two unrelated photos; those with few points share none
MARGIN = np.e  # the multiple of chance from which two pictures are linked


def links(values: Sequence[Array]) -> Floats:
    """(n, n) symmetric strengths of the links among n pictures, given their stored points.

    A strength is the squared logarithm of how far two pictures' votes for each other exceed
    a margin over chance, which is the higher of their medians. The pictures get an inverted file
    of their own, so the library's size costs nothing.
    """
    strengths = np.zeros((len(values), len(values)), np.float32)
    rows = np.flatnonzero([len(value) for value in values])
    if len(rows) < 2:
        return strengths
    similar = _similarities([_first_tile(values[row]) for row in rows.tolist()])
    chance = np.maximum(np.median(similar, axis=1), LEAST_CHANCE)
    ratios = similar / (MARGIN * np.maximum.outer(chance, chance))
    strengths[np.ix_(rows, rows)] = np.log(np.maximum(ratios, 1)) ** 2
    return strengths


def _similarities(values: Sequence[Array]) -> Floats:
    """The geometric mean of each pair's votes for each other, with 0 on the diagonal."""
    voters = Voters(values)
    idf = voters.own_idf()
    votes = np.array([voters.score(v["word"].astype(int), v["signature"], idf) for v in values])
    np.fill_diagonal(votes, 0)
    return np.asarray(np.sqrt(votes * votes.T))


def _first_tile(value: Array) -> Array:
    tiles = tile_of(value["place"])
    return np.asarray(value[tiles == tiles[0]])
