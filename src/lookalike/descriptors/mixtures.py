"""Mixtures of Gaussians by expectation-maximisation, with as many components as the data pay for.

Components are added by splitting, not from random starts, so the result needs no seed, and a
mirrored picture gets the mirrored mixture.
"""

import math

import numpy as np

from lookalike.arrays import Array

ROUNDS = 12
SETTLED = 2e-3  # gain in mean log-likelihood at which EM stops


def memberships(points: Array, most: int, samples: float) -> Array:
    """(k, n) posteriors of (n, d) points, for the k up to `most` of minimum description length.

    Points are in units of their noise: no component is narrower than 1. They count as this many
    independent `samples`, which is fewer than n where they are neighbouring pixels.
    """
    centred = (points - points.mean(axis=0)).T.astype(np.float32)
    terms = np.vstack([np.ones_like(centred[:1]), centred])
    # With every product of two terms at hand, each half of a round is one matrix product.
    first, second = np.triu_indices(len(terms))
    products = terms[first] * terms[second]
    cost = len(products) / 2 * math.log(max(samples, 2))  # of one component's parameters
    posteriors = best = np.ones_like(terms[:1])
    shortest = math.inf
    for count in range(1, most + 1):
        start = _split(centred, posteriors) if count > 1 else posteriors
        posteriors, likelihood = _fit(products, start, len(centred))
        if (length := count * cost - samples * likelihood) < shortest:
            best, shortest = posteriors, length
    return best


def halves(points: Array, weights: Array) -> tuple[Array, float]:
    """Which of (d, n) points lie beyond the mean on the main axis, and the scatter along that."""
    offsets = points - (points @ weights / max(weights.sum(), 1e-6))[:, None]
    scatters, axes = np.linalg.eigh((offsets * weights) @ offsets.T)
    return axes[:, -1] @ offsets > 0, float(scatters[-1])


def _split(points: Array, posteriors: Array) -> Array:
    sides, scatters = zip(*(halves(points, weights) for weights in posteriors), strict=True)
    widest = int(np.argmax(scatters))
    parts = posteriors[widest] * np.array([sides[widest], ~sides[widest]])
    return np.vstack([np.delete(posteriors, widest, axis=0), parts])


def _fit(products: Array, posteriors: Array, dimensions: int) -> tuple[Array, float]:
    """New posteriors, and the mean log-likelihood but for a constant."""
    first, second = np.triu_indices(dimensions + 1)
    likelihood = -math.inf
    for _ in range(ROUNDS):
        sums = np.empty((len(posteriors), dimensions + 1, dimensions + 1))
        sums[:, first, second] = sums[:, second, first] = posteriors @ products.T
        masses = sums[:, :1, :1] + 1e-6
        means = sums[:, 1:, :1] / masses
        covariances = sums[:, 1:, 1:] / masses - means * means.mT + np.eye(dimensions)

        # Each log-density is a quadratic form in (1, point).
        offset = np.concatenate([-means, np.broadcast_to(np.eye(dimensions), covariances.shape)], 2)
        forms = -offset.mT @ np.linalg.solve(covariances, offset) / 2
        forms[:, 0, 0] += np.log(masses.ravel() / products.shape[1])
        forms[:, 0, 0] -= np.linalg.slogdet(covariances)[1] / 2
        logs = (forms[:, first, second] * (1 + (first != second))).astype(np.float32) @ products
        peaks = logs.max(axis=0)
        posteriors = np.exp(np.maximum(logs - peaks, -30))  # subnormal numbers are slow
        totals = posteriors.sum(axis=0)
        posteriors /= totals
        before, likelihood = likelihood, float(np.mean(peaks + np.log(totals)))
        if likelihood - before < SETTLED:
            break
    return posteriors, likelihood
