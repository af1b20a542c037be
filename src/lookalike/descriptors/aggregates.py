"""Ways to sum up any number of local descriptors in one vector.

`points` is always (n, d) float32, in the space of the codebook or mixture, and n may be 0, which
gives zeros. No result depends on the order of the points.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats


@dataclass(frozen=True)
class Mixture:
    """Gaussians with diagonal covariances: (k,) weights, (k, d) means and standard deviations."""

    weights: Floats
    means: Floats
    deviations: Floats

    def posteriors(self, points: Floats) -> Floats:
        """(n, k): the chance that each point came from each Gaussian."""
        precisions = self.deviations**-2
        constants = (self.means**2 * precisions / 2 + np.log(self.deviations)).sum(axis=1)
        logs = points @ (self.means * precisions).T - points**2 @ precisions.T / 2
        logs += np.log(self.weights) - constants
        # The floor keeps out subnormal numbers, with which products are many times slower.
        odds = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -50))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def nearest(points: Floats, centres: Floats) -> NDArray[np.intp]:
    """(n,): the row of the (k, d) centres that is nearest to each point."""
    halves = np.einsum("kd,kd->k", centres, centres) / 2
    return np.asarray((points @ centres.T - halves).argmax(axis=1))


def mean_pooling(points: Floats) -> Floats:
    """(d,), of unit length: the mean of the points (Boureau, Ponce and LeCun, 2010)."""
    return _unit(points.sum(axis=0))


def max_pooling(points: Floats) -> Floats:
    """(d,), of unit length: each entry's greatest value, among points with no negative entries."""
    return _unit(points.max(axis=0, initial=0))


def bag_of_words(points: Floats, centres: Floats) -> Floats:
    """(k,), summing to 1: the share of the points nearest to each centre (Csurka et al., 2004)."""
    counts = np.bincount(nearest(points, centres), minlength=len(centres))
    return (counts / max(len(points), 1)).astype(np.float32)


def vlad(points: Floats, centres: Floats) -> Floats:
    """(k * d,), of unit length: the sum of the residuals at each centre (Jégou et al., 2010).

    Entries take their signed square root, and then each centre's block is scaled to one length
    (Arandjelović and Zisserman, 2013), so that a repeated pattern does not drown the rest.
    """
    members = np.eye(len(centres), dtype=np.float32)[nearest(points, centres)]
    return _unit(_unit(_root(_residuals(points, members, centres))).ravel())


def vlat(points: Floats, centres: Floats, covariances: Floats) -> Floats:
    """(k * d * (d + 1) / 2,), of unit length: VLAD's second order (Picard and Gosselin, 2011).

    At each centre, the outer products of the residuals are summed, less what the (k, d, d)
    covariances expect. Only the upper triangles are kept, normalised as in `vlad`.
    """
    words = nearest(points, centres)
    upper = np.triu_indices(centres.shape[1])
    blocks = []
    for word, (centre, covariance) in enumerate(zip(centres, covariances, strict=True)):
        residuals = points[words == word] - centre
        blocks.append((residuals.T @ residuals - len(residuals) * covariance)[upper])
    return _unit(_unit(_root(np.array(blocks))).ravel())


def fisher_vector(points: Floats, mixture: Mixture) -> Floats:
    """(2 * k * d,), of unit length: the improved Fisher vector (Perronnin et al., 2010).

    The gradients of the points' log-likelihood by all the means, then by all the deviations,
    whitened by the Fisher information, with signed square roots taken. Those by the weights add
    little, and are left out.
    """
    posteriors, means = mixture.posteriors(points), mixture.means
    counts = posteriors.sum(axis=0)[:, None]
    first = _residuals(points, posteriors, means)
    second = _residuals(points**2, posteriors, means**2) - 2 * means * first
    gradients = first / mixture.deviations, (second / mixture.deviations**2 - counts) / 2**0.5
    return _unit(_root(np.array(gradients) / np.sqrt(mixture.weights)[:, None]).ravel())


def supervector(points: Floats, mixture: Mixture, relevance: float = 16) -> Floats:
    """(k * d,), of unit length: the mixture's means, adapted to the points (Campbell et al., 2006).

    A mean moves half way to its points when there are `relevance` of them (Reynolds et al., 2000).
    The scaling makes Euclidean distance bound the divergence of two adapted mixtures. Unlike in the
    paper, the means before adaptation are taken away, so that angles are meaningful too.
    """
    posteriors = mixture.posteriors(points)
    counts = posteriors.sum(axis=0)[:, None]
    shifts = _residuals(points, posteriors, mixture.means) / (counts + relevance)
    return _unit((np.sqrt(mixture.weights)[:, None] * shifts / mixture.deviations).ravel())


def _residuals(points: Floats, members: Floats, centres: Floats) -> Floats:
    """(k, d) sums of the points less each centre, weighted by (n, k) memberships."""
    return np.asarray(members.T @ points - members.sum(axis=0)[:, None] * centres)


def _root(values: NDArray[np.floating]) -> Floats:
    return np.asarray(np.sign(values) * np.sqrt(np.abs(values)))


def _unit(rows: Floats) -> Floats:
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return np.asarray(rows / np.maximum(lengths, 1e-12), np.float32)
