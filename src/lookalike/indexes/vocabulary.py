"""A vocabulary tree (Nistér and Stewénius, 2006) with binary signatures (Jégou et al., 2008)."""

from __future__ import annotations

import hashlib
import heapq
import itertools
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Array, Floats, Ids
from lookalike.compiling import compiled

Descriptors = NDArray[np.uint8]
Signatures = NDArray[np.uint64]  # (n, 2)

FAR = np.iinfo(np.int32).max

ITERATIONS = 12
LEAST_PER_CHILD = 4
HELD_OUT = 50  # one descriptor in this many measures the residuals


@dataclass(frozen=True)
class Vocabulary:
    """Node 0 is the root, and a node's children are the `children` nodes from `first`.

    The leaves, in node order, are the words.
    """

    centres: Descriptors  # (nodes, 128)
    first: NDArray[np.int32]
    children: NDArray[np.int32]
    rotation: Floats  # (128, 128), which spreads a residual evenly over the bits
    spread: Floats  # (), the mean size of an entry of a rotated residual

    @classmethod
    def load(cls, path: Path) -> Vocabulary:
        with np.load(path) as arrays:
            return cls(**arrays)

    def save(self, file: Path | IO[bytes]) -> None:
        np.savez_compressed(file, **{f.name: getattr(self, f.name) for f in fields(self)})

    @cached_property
    def digest(self) -> str:
        stored = b"".join(getattr(self, field.name).tobytes() for field in fields(self))
        return hashlib.sha256(stored).hexdigest()[:12]

    @cached_property
    def leaves(self) -> Ids:
        return np.flatnonzero(self.children == 0)

    @cached_property
    def _word_of_node(self) -> Ids:
        return np.asarray(np.cumsum(self.children == 0) - 1)

    def __len__(self) -> int:
        return len(self.leaves)

    def lookup(self, descriptors: Descriptors, paths: int, words: int = 1) -> tuple[Ids, Ids]:
        """Rows and their nearest words, best first for each row, by greedy N-best paths.

        At each level the search follows the `paths` nearest nodes (Schindler et al., 2007).
        """
        rows = np.ascontiguousarray(descriptors)
        nodes = _descend(rows, self.centres, self.first, self.children, paths, words)
        return np.nonzero(nodes)[0], self._word_of_node[nodes[nodes > 0]]

    def signatures(self, descriptors: Descriptors, words: Array) -> Signatures:
        """Where each descriptor lies in its word's cell: the signs of the rotated residual."""
        residuals = descriptors.astype(np.float32) - self.centres[self.leaves[words]]
        return np.packbits(residuals @ self.rotation > 0, axis=1).view(np.uint64)

    def decode(self, words: Array, signatures: Signatures) -> Floats:
        """The descriptors that words and signatures stand for, near enough to match by."""
        bits = np.unpackbits(np.ascontiguousarray(signatures).view(np.uint8), axis=1)
        residuals = (bits - np.float32(0.5)) @ (2 * self.spread * self.rotation.T)
        return np.asarray(residuals + self.centres[self.leaves[words]])

    def ancestors(self, height: int) -> Ids:
        """For each word, the node that many levels above it, or the root."""
        parent = np.zeros(len(self.centres), np.int64)
        for node in np.flatnonzero(self.children):
            parent[self.first[node] : self.first[node] + self.children[node]] = node
        nodes = self.leaves
        for _ in range(height):
            nodes = parent[nodes]
        return nodes


@compiled(nogil=True)
def _descend(
    descriptors: Array, centres: Array, first: Array, children: Array, paths: int, words: int
) -> Array:
    """The nearest leaves that were met, as (n, words) nodes; 0 where there were too few."""
    leaves = np.zeros((len(descriptors), words), np.int32)
    for row in range(len(descriptors)):
        descriptor = descriptors[row]
        leaf_distances = np.full(words, FAR, np.int32)
        beam = np.zeros(1, np.int32)
        while len(beam):
            nodes, distances = np.zeros(paths, np.int32), np.full(paths, FAR, np.int32)
            for parent in beam:
                for node in range(first[parent], first[parent] + children[parent]):
                    distance = _squared_distance(descriptor, centres[node])
                    if children[node]:
                        if distance < distances[-1]:
                            _insert(nodes, distances, node, distance)
                    elif distance < leaf_distances[-1]:
                        _insert(leaves[row], leaf_distances, node, distance)
            beam = nodes[nodes > 0]
    return leaves


@compiled(inline="always")
def _squared_distance(a: Array, b: Array) -> np.int32:
    # The casts stop Numba widening to 64 bits, which would lose the packed multiply-add.
    total = np.int32(0)
    for i in range(len(a)):
        difference = np.int16(np.int16(a[i]) - np.int16(b[i]))
        total = np.int32(total + np.int32(np.int32(difference) * np.int32(difference)))
    return total


@compiled()
def _insert(nodes: Array, distances: Array, node: int, distance: np.int32) -> None:
    place = len(nodes) - 1
    while place and distances[place - 1] > distance:
        nodes[place], distances[place] = nodes[place - 1], distances[place - 1]
        place -= 1
    nodes[place], distances[place] = node, distance


def train(
    descriptors: Descriptors, words: int, branching: int, *, by_size: bool = False, seed: int = 0
) -> Vocabulary:
    """Hierarchical k-means, to at most `words` leaves.

    Clusters are split level by level or, `by_size`, always the fullest first, which gives an uneven
    tree whose words are used more evenly. A node has at most `branching` children.
    """
    branching = _even_branching(words, branching)
    held_out = descriptors[::HELD_OUT]
    rest = np.flatnonzero(np.arange(len(descriptors)) % HELD_OUT)
    centres, first, children = [np.zeros(descriptors.shape[1], np.uint8)], [0], [0]
    waiting, leaves = [(0, 0, rest)], 1
    while waiting and leaves < words:
        _, node, rows = heapq.heappop(waiting)
        count = min(branching, len(rows) // LEAST_PER_CHILD, words - leaves + 1)
        if count < 2:
            continue
        means, labels = _k_means(descriptors, rows, count, seed)
        if len(used := np.unique(labels)) < 2:
            continue
        first[node], children[node] = len(centres), len(used)
        leaves += len(used) - 1
        for label in used:
            members = rows[labels == label]
            heapq.heappush(waiting, (-len(members) if by_size else 0, len(centres), members))
            centres.append(np.rint(means[label]).astype(np.uint8))
            first.append(0)
            children.append(0)
    if leaves < 2:
        raise ValueError("too few different descriptors to split")

    normal = np.random.default_rng(seed).standard_normal((descriptors.shape[1],) * 2)
    rotation = np.linalg.qr(normal)[0].astype(np.float32)
    tree = Vocabulary(
        np.array(centres),
        np.array(first, "i4"),
        np.array(children, "i4"),
        rotation,
        np.zeros((), "f4"),
    )
    nearest = tree.centres[tree.leaves[tree.lookup(held_out, paths=2)[1]]]
    residuals = (held_out.astype(np.float32) - nearest) @ rotation
    return replace(tree, spread=np.array(np.abs(residuals).mean(), np.float32))


def _even_branching(words: int, most: int) -> int:
    """The fewest children a node with which a tree has these words in as few levels as with `most`.

    With more, the words would run out on a few clusters, and each of the others stay one word.
    """
    levels = next(n for n in itertools.count(1) if most**n >= words)
    return next(n for n in itertools.count(2) if n**levels >= words)


def informative(words: Ids, pictures: Ids, places: Ids, keep: float) -> Ids:
    """The rows of that share of each place's points which has the highest `information_gain`."""
    gain = information_gain(words, pictures, places)
    by_place = np.split(np.lexsort((-gain, places)), np.cumsum(np.bincount(places))[:-1])
    return np.concatenate([rows[: round(keep * len(rows))] for rows in by_place])


def information_gain(words: Ids, pictures: Ids, places: Ids) -> NDArray[np.float64]:
    """For each point, the bits that its word's presence in a picture tells of "at its place?".

    All three are (n,), one entry a point. After Schindler, Brown and Szeliski (2007), except that
    a word which is no commoner at the place than elsewhere gains nothing.
    """
    word, picture, place = np.unique([words, pictures, places], axis=1)
    total = len(np.unique(picture))
    here = np.bincount(np.unique([picture, place], axis=1)[1])[places]
    having = np.bincount(word)[words]
    keys, counts = np.unique(word * (places.max() + 1) + place, return_counts=True)
    both = counts[np.searchsorted(keys, words * (places.max() + 1) + places)]
    remaining = having * _entropy(both, having)
    remaining += (total - having) * _entropy(here - both, total - having)
    return np.where(both * total > having * here, _entropy(here, total) - remaining / total, 0.0)


def _entropy(part: Array, whole: Array | int) -> NDArray[np.float64]:
    share = np.clip(part / np.maximum(whole, 1), 1e-12, 1 - 1e-12)
    return np.asarray(-share * np.log2(share) - (1 - share) * np.log2(1 - share))


def _k_means(descriptors: Descriptors, rows: Ids, count: int, seed: int) -> tuple[Array, Array]:
    import faiss

    means = faiss.Kmeans(
        descriptors.shape[1], count, niter=ITERATIONS, seed=seed, min_points_per_centroid=1
    )
    sample = np.random.default_rng(seed).permutation(rows)[: 256 * count]
    means.train(descriptors[sample].astype(np.float32))
    batches = np.array_split(rows, len(rows) // 100_000 + 1)
    labels = [means.assign(descriptors[batch].astype(np.float32))[1] for batch in batches]
    return np.asarray(means.centroids), np.concatenate(labels)
