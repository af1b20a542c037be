"""Finding likely pairs without comparing all: items are hashed so that like ones collide."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Array, Floats, Ids

Keys = NDArray[np.uint64]
Pairs = NDArray[np.int64]  # (n, 2) rows, the lower first

NO_KEY = np.uint64(2**64 - 1)  # collides with nothing


class Hyperplanes:
    """Vectors at an angle a agree on each bit with chance 1 - a / pi (Charikar, 2002)."""

    def __init__(self, dimensions: int, bits: int, tables: int, seed: int = 0) -> None:
        self._shape = tables, bits
        normals = np.random.default_rng(seed).standard_normal((dimensions, tables * bits))
        self._normals = normals.astype(np.float32)

    def keys(self, vectors: Floats, probes: int = 0) -> Keys:
        """(n, d) -> (n, tables, 1 + probes).

        After its own key come a vector's neighbouring keys, each with one of its least sure bits
        flipped (Lv et al., 2007).
        """
        heights = (vectors @ self._normals).reshape(len(vectors), *self._shape)
        values = np.uint64(1) << np.arange(self._shape[1], dtype=np.uint64)
        own = ((heights > 0) * values).sum(axis=2, keepdims=True, dtype=np.uint64)
        doubtful = np.argsort(np.abs(heights), axis=2)[..., :probes]
        return np.concatenate([own, own ^ values[doubtful]], axis=2)


class MinHash:
    """Weighted min-hash (Chum, Philbin and Zisserman, 2008).

    Two sets of words share one of `sketches` sketches of `size` hashes with chance
    1 - (1 - J^size)^sketches, where J is the weight of their common words over that of all.
    """

    def __init__(self, weights: Floats, size: int, sketches: int, seed: int = 0) -> None:
        self._size = size
        weighty = np.flatnonzero(weights > 0)
        self._rows = np.full(len(weights), -1)
        self._rows[weighty] = np.arange(len(weighty))
        # Each hash gives every word a clock that runs at its weight. Ranks name the first to ring.
        chance, rates = np.random.default_rng(seed), weights[weighty]
        self._ranks = np.empty(
            (len(weighty), size * sketches), np.min_scalar_type(max(len(weighty) - 1, 0))
        )
        for column in self._ranks.T:
            rings = chance.standard_exponential(len(rates)) / rates
            column[np.argsort(rings)] = np.arange(len(rates))

    def keys(self, words: Array) -> Keys:
        """One key for each sketch. The words may repeat; with none, no key collides."""
        rows = self._rows[words]
        if not len(rows := rows[rows >= 0]):
            return np.full(self._ranks.shape[1] // self._size, NO_KEY)
        least = self._ranks[rows].min(axis=0).reshape(-1, self._size).astype(np.uint64)
        return np.asarray(
            least @ np.uint64(len(self._ranks)) ** np.arange(self._size, dtype=np.uint64)
        )


class GeometricMinHash:
    """Sketches of a rare word and another from beside it (Chum, Perdoch and Matas, 2009).

    Two views of a place share only one or two words in a hundred, so a sketch of words from all
    over a picture seldom agrees. Around a word that they do share, they share far more.
    """

    SKETCHES = 192
    NEIGHBOURS = 24
    MOST_REPEATS = 2  # of a word in a picture. The words of letters come far more often

    def __init__(self, idf: Floats, seed: int = 0) -> None:
        # Each hash gives every word a clock that runs at its idf, so rare words tend to ring first.
        rates, shape = np.maximum(idf, 1e-3)[:, None] ** 2, (len(idf), self.SKETCHES + 1)
        self._clocks = np.random.default_rng(seed).standard_exponential(shape, np.float32) / rates

    def keys(self, words: Array, positions: Array) -> Keys:
        """One key for each sketch, from (n,) words at (n, 2) pixels. With few, no key collides."""
        _, which, counts = np.unique(words, return_inverse=True, return_counts=True)
        rare, clocks = counts[which] <= self.MOST_REPEATS, self._clocks
        if rare.sum() <= self.NEIGHBOURS:
            return np.full(self.SKETCHES, NO_KEY)
        words, places = words[rare].astype(np.int64), positions[rare] @ (1, 1j)
        centres = clocks[words, :-1].argmin(axis=0)
        distances = np.abs(places[centres, None] - places)
        distances[distances < 1] = np.inf  # itself, and the same point at another angle
        beside = words[np.argpartition(distances, self.NEIGHBOURS, axis=1)[:, : self.NEIGHBOURS]]
        sketches = np.arange(self.SKETCHES)
        second = beside[sketches, clocks[beside, sketches[:, None] + 1].argmin(axis=1)]
        return np.asarray(words[centres] * len(clocks) + second, np.uint64)


def collisions(keys: Keys, reach: int, seed: int = 0) -> Iterator[Pairs]:
    """Rows of (n, tables, probes) keys of which one has, as its own, a key of the other.

    Each table gives one array. In a crowded bucket a row meets only `reach` others, different in
    each table, so the work stays linear however many rows are alike.
    """
    chance = np.random.default_rng(seed)
    for table in range(keys.shape[1]):
        shuffled = chance.permutation(len(keys))
        rows = shuffled[np.argsort(keys[shuffled, table, 0], kind="stable")]
        own, found = keys[rows, table, 0], []
        for probe in range(keys.shape[2]):
            asked = keys[rows, table, probe]
            order = np.argsort(asked) if probe else slice(None)  # sorted look-ups stay in cache
            askers, asked = rows[order], asked[order]
            starts = np.searchsorted(own, asked) if probe else np.arange(1, len(own) + 1)
            live = np.flatnonzero(asked != NO_KEY)
            for step in range(reach):
                live = live[starts[live] + step < len(own)]
                live = live[own[starts[live] + step] == asked[live]]
                found.append(np.stack([askers[live], rows[starts[live] + step]], axis=1))
        pairs = np.sort(np.concatenate(found), axis=1)
        yield pairs[pairs[:, 0] != pairs[:, 1]]


def counted(batches: Iterable[Pairs]) -> tuple[Pairs, Ids]:
    """The different pairs, and how often each came."""
    codes = [np.empty(0, np.int64), *(pairs[:, 0] << 32 | pairs[:, 1] for pairs in batches)]
    unique, counts = np.unique(np.concatenate(codes), return_counts=True)
    return np.stack([unique >> 32, unique & 0xFFFFFFFF], axis=1), counts


def strongest(pairs: Pairs, scores: Array, most: int) -> NDArray[np.bool_]:
    """The pairs that are among the `most` best of either of their rows."""
    rows, twice = pairs.T.ravel(), np.tile(scores, 2)
    order = np.lexsort((-twice, rows))
    ranks = np.empty(len(rows), np.int64)
    ranks[order] = np.arange(len(rows)) - np.searchsorted(rows[order], rows[order])
    return np.asarray((ranks.reshape(2, -1) < most).any(axis=0))
