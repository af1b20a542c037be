from itertools import combinations

import numpy as np
import pytest

from lookalike.indexes.hashing import NO_KEY, Hyperplanes, MinHash, collisions, counted, strongest


@pytest.mark.parametrize(("size", "sketches", "shared"), [(1, 1, 20), (2, 8, 12), (3, 16, 25)])
def test_min_hash_collision_rate(size, sketches, shared):
    weights, trials = np.random.default_rng(0).uniform(0.2, 3, 80).astype("f4"), 2000
    first, second = np.arange(40), np.arange(40 - shared, 80 - shared)
    jaccard = weights[40 - shared : 40].sum() / weights[: 80 - shared].sum()
    hasher = MinHash(weights, size, sketches * trials)
    rate = (hasher.keys(first) == hasher.keys(second)).reshape(trials, sketches).any(axis=1).mean()
    assert rate == pytest.approx(1 - (1 - jaccard**size) ** sketches, abs=0.035)


def test_words_of_no_weight_are_no_evidence():
    hasher = MinHash(np.float32([0, 1, 1]), 2, 4)
    assert (hasher.keys(np.array([0, 0])) == NO_KEY).all()
    assert (hasher.keys(np.array([0, 1])) == hasher.keys(np.array([1, 1]))).all()


@pytest.mark.parametrize("angle", [0.1, 0.5, 1.2, 1.8])
@pytest.mark.parametrize("bits", [1, 6])
def test_hyperplane_collision_rate(angle, bits):
    vectors = np.float32([[1, 0, 0], [np.cos(angle), np.sin(angle), 0]])
    first, second = Hyperplanes(3, bits, 4000).keys(vectors, probes=1)
    plain, probed = (np.mean((first[:, :n] == second[:, :1]).any(axis=1)) for n in (1, 2))
    assert plain == pytest.approx((1 - angle / np.pi) ** bits, abs=0.025) and probed > plain


def test_collisions_are_those_of_all_pairs():
    keys = np.random.default_rng(0).integers(60, size=(40, 3, 2)).astype(np.uint64)
    keys[:, :, 1] = keys[:, :, 0] ^ np.uint64(1)
    keys[:3] = NO_KEY
    expected = [
        [a, b]
        for a, b in combinations(range(3, 40), 2)
        if (keys[a, :, :1] == keys[b]).any() or (keys[b, :, :1] == keys[a]).any()
    ]
    assert counted(collisions(keys, reach=40))[0].tolist() == expected


def test_a_crowd_gives_few_pairs_that_still_join_it():
    from scipy.sparse import coo_array, csgraph

    pairs, _ = counted(collisions(np.zeros((2000, 2, 1), np.uint64), reach=3))
    graph = coo_array((np.ones(len(pairs)), pairs.T), shape=(2000, 2000))
    assert len(pairs) <= 12_000 and csgraph.connected_components(graph, directed=False)[0] == 1


def test_strongest():
    pairs = np.array([[0, 1], [0, 2], [1, 2], [2, 3]])
    assert strongest(pairs, np.array([9, 8, 1, 2]), 1).tolist() == [True, True, False, True]
