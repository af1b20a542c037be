"""Fitting a vocabulary tree to descriptors."""

import heapq
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Array, Ids
from lookalike.indexes.vocabulary import Descriptors, Vocabulary

ITERATIONS = 12
LEAST_PER_CHILD = 4
HELD_OUT = 50  # one descriptor in this many measures the residuals


def train(
    descriptors: Descriptors, words: int, branching: int, *, by_size: bool = False, seed: int = 0
) -> Vocabulary:
    """Hierarchical k-means, to at most `words` leaves.

    Clusters are split level by level or, `by_size`, always the fullest first, which gives an uneven
    tree whose words are used more evenly.
    """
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
            heapq.heappush(waiting, (-len(members) * by_size, len(centres), members))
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
