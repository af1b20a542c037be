"""The claim of Chum and Matas (2010), that the larger a cluster is, the surer its min-hash seed."""

from itertools import combinations

import numpy as np

from lookalike.grouping.candidates import SKETCH_SIZE, SKETCHES
from lookalike.indexes import hashing

from .points import Bags, Collection

SIZES = ((2, 2), (3, 3), (4, 4), (5, 9), (10, 99))
DRAWS = 3  # of the hash functions


def minhash(bench):
    """The share of true clusters in which two pictures share a sketch, by the clusters' size."""
    scenes, buildings = (Collection.of(bench, task) for task in ("scenes", "buildings"))
    landmarks = {frozenset([query["like"], *query["relevant"]]) for query in buildings.queries}
    _seeded("scenes", Bags(scenes), bench.task("clusters")["groups"])
    _seeded("buildings", Bags(buildings), landmarks)


def _seeded(name, bagged, groups):
    clusters = [list(combinations(sorted(map(bagged.collection.row, g)), 2)) for g in groups]
    sizes, frequencies = np.array(list(map(len, groups))), bagged.index.frequencies
    idf = np.log1p(len(bagged.words) / np.maximum(frequencies, 1), dtype="f4") * (frequencies > 0)
    overlaps = _overlaps(bagged.counts.sign(), idf)
    within = [np.array([overlaps[pair] for pair in pairs]) for pairs in clusters]
    print(
        f"{name}: median overlap {np.median(np.concatenate(within)):.3f} in a cluster, "
        f"and {np.median(overlaps):.3f} of all pairs"
    )
    shares = {"predicted": [1 - np.prod((1 - j**SKETCH_SIZE) ** SKETCHES) for j in within]}
    for method, keys in (("plain", _plain), ("geometric", _geometric)):
        draws = [_colliding(keys(bagged, idf, seed)) for seed in range(DRAWS)]
        shares[method] = [np.mean([not met.isdisjoint(c) for met in draws]) for c in clusters]
        print(f"  {method}: {np.mean([len(met.difference(*clusters)) for met in draws]):.0f} false")
    for least, most in (*SIZES, (2, 99)):
        if (chosen := (least <= sizes) & (sizes <= most)).any():
            figures = ", ".join(f"{n} {np.mean(s, where=chosen):.2f}" for n, s in shares.items())
            print(f"  {chosen.sum()} clusters of {least} to {sizes[chosen].max()}: {figures}")


def _overlaps(present, idf):
    """Between all pictures, the weight of their common words over that of all their words."""
    common = (present.multiply(idf).tocsr() @ present.T).toarray()
    return common / np.maximum(common.diagonal() + common.diagonal()[:, None] - common, 1e-9)


def _plain(bagged, idf, seed):
    return list(map(hashing.MinHash(idf, SKETCH_SIZE, SKETCHES, seed).keys, bagged.words))


def _geometric(bagged, idf, seed):
    positions = (points.frames[:, :2] for points in bagged.collection.points)
    return list(map(hashing.GeometricMinHash(idf, seed).keys, bagged.words, positions))


def _colliding(keys):
    pairs, _ = hashing.counted(hashing.collisions(np.array(keys)[..., None], reach=1))
    return set(map(tuple, pairs.tolist()))
