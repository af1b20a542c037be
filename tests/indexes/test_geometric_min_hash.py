import numpy as np

from lookalike.indexes.hashing import NO_KEY, GeometricMinHash, MinHash

WORDS, POINTS = 5000, 600


def test_a_small_shared_part_is_met_where_plain_sketches_miss_it():
    chance, idf = np.random.default_rng(0), np.ones(WORDS, np.float32)
    first, second, other = chance.permutation(WORDS)[: 3 * POINTS].reshape(3, -1)
    positions = chance.uniform(0, 600, (POINTS, 2))
    corner = (positions < 170).all(axis=1)
    second[corner] = first[corner]
    turned = 0.5 * positions @ [[0, 1], [-1, 0]] + 400

    plain, geometric = MinHash(idf, 3, GeometricMinHash.SKETCHES), GeometricMinHash(idf)
    ours = geometric.keys(first, positions)
    assert (ours == geometric.keys(second, turned)).sum() >= 3
    assert not (plain.keys(first) == plain.keys(second)).any()
    assert not (ours == geometric.keys(other, positions)).any()
    assert (ours == geometric.keys(second, chance.permutation(positions))).sum() <= 1


def test_few_or_repeated_words_collide_with_nothing():
    hasher = GeometricMinHash(np.ones(50, np.float32))
    positions = np.random.default_rng(0).uniform(0, 600, (90, 2))
    assert (hasher.keys(np.arange(10), positions[:10]) == NO_KEY).all()
    assert (hasher.keys(np.arange(90) % 30, positions) == NO_KEY).all()
    assert (hasher.keys(np.arange(90) % 45, positions) != NO_KEY).all()
