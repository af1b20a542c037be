import numpy as np
import pytest
from scipy.cluster.vq import vq
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from lookalike.descriptors import aggregates
from lookalike.descriptors.aggregates import Mixture

random = np.random.default_rng(0)
POINTS = random.normal(size=(60, 3)).astype(np.float32)
CENTRES = random.normal(size=(4, 3)).astype(np.float32)
COVARIANCES = np.tile(np.eye(3, dtype=np.float32) / 2, (4, 1, 1))
WEIGHTS = np.float32([0.1, 0.2, 0.3, 0.4])
DEVIATIONS = random.uniform(0.5, 1.5, (4, 3)).astype(np.float32)
MIXTURE = Mixture(WEIGHTS, CENTRES, DEVIATIONS)
WORDS = vq(POINTS, CENTRES)[0]

METHODS = [
    (aggregates.mean_pooling, (), 3),
    (aggregates.max_pooling, (), 3),
    (aggregates.bag_of_words, (CENTRES,), 4),
    (aggregates.vlad, (CENTRES,), 12),
    (aggregates.vlat, (CENTRES, COVARIANCES), 24),
    (aggregates.fisher_vector, (MIXTURE,), 24),
    (aggregates.supervector, (MIXTURE,), 12),
]


def unit(values):
    return np.ravel(values) / np.linalg.norm(values)


def root(values):
    return np.sign(values) * np.sqrt(np.abs(values))


def log_densities(means=CENTRES, deviations=DEVIATIONS):
    return norm.logpdf(POINTS[:, None], means, deviations).sum(axis=2) + np.log(WEIGHTS)


@pytest.mark.parametrize(("method", "arguments", "size"), METHODS)
def test_order_does_not_matter_and_no_points_give_zeros(method, arguments, size):
    value = method(POINTS, *arguments)
    assert value.shape == (size,) and value.dtype == np.float32
    np.testing.assert_allclose(method(POINTS[::-1], *arguments), value, atol=1e-4)
    np.testing.assert_array_equal(method(POINTS[:0], *arguments), np.zeros(size))
    assert np.isfinite(method(1000 * POINTS[:1], *arguments)).all()


def test_pooling():
    points = np.float32([[3, 0], [0, 4], [3, 4], [2, 0]])
    np.testing.assert_allclose(aggregates.mean_pooling(points), [0.5**0.5] * 2)
    np.testing.assert_allclose(aggregates.max_pooling(points), [0.6, 0.8])


def test_a_bag_counts_scipys_words():
    expected = [np.mean(word == WORDS) for word in range(4)]
    np.testing.assert_allclose(aggregates.bag_of_words(POINTS, CENTRES), expected)


def test_vlad_sums_residuals():
    sums = np.zeros((4, 3))
    for point, word in zip(POINTS, WORDS, strict=True):
        sums[word] += point - CENTRES[word]
    expected = unit([unit(root(block)) for block in sums])
    np.testing.assert_allclose(aggregates.vlad(POINTS, CENTRES), expected, atol=1e-5)


def test_a_repeated_pattern_changes_only_its_own_block_of_vlad():
    burst = np.concatenate([POINTS, np.repeat(POINTS[:1], 500, axis=0)])
    change = aggregates.vlad(burst, CENTRES) - aggregates.vlad(POINTS, CENTRES)
    assert np.flatnonzero(np.abs(change).reshape(4, 3).max(axis=1) > 1e-4).tolist() == [WORDS[0]]


def test_vlat_sums_outer_products():
    sums = np.zeros((4, 3, 3))
    for point, word in zip(POINTS, WORDS, strict=True):
        sums[word] += np.outer(point - CENTRES[word], point - CENTRES[word]) - COVARIANCES[word]
    expected = unit([unit(root(block[np.triu_indices(3)])) for block in sums])
    np.testing.assert_allclose(aggregates.vlat(POINTS, CENTRES, COVARIANCES), expected, atol=1e-5)


def test_a_fisher_vector_is_the_whitened_gradient_of_the_likelihood():
    parameters = np.array([CENTRES, DEVIATIONS], np.float64)
    gradient = np.zeros_like(parameters)
    for place in np.ndindex(parameters.shape):
        step = np.zeros_like(parameters)
        step[place] = 1e-6
        above, below = (logsumexp(log_densities(*parameters + s), axis=1) for s in (step, -step))
        gradient[place] = (above - below).sum() / 2e-6
    information = np.array([1, 2])[:, None, None] * WEIGHTS[:, None] / DEVIATIONS**2
    expected = unit(root(gradient / np.sqrt(information)))
    np.testing.assert_allclose(aggregates.fisher_vector(POINTS, MIXTURE), expected, atol=1e-4)


def test_a_supervector_holds_the_adapted_means():
    posteriors = softmax(log_densities(), axis=1)
    np.testing.assert_allclose(MIXTURE.posteriors(POINTS), posteriors, atol=1e-5)
    means = np.array([np.average(POINTS, axis=0, weights=column) for column in posteriors.T])
    counts = posteriors.sum(axis=0)[:, None]
    adapted = (counts * means + 16 * CENTRES) / (counts + 16)
    expected = unit(np.sqrt(WEIGHTS)[:, None] * (adapted - CENTRES) / DEVIATIONS)
    np.testing.assert_allclose(aggregates.supervector(POINTS, MIXTURE), expected, atol=1e-5)
