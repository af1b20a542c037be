"""Late fusion: one score for each of n things from k scorings, given as (k, n) from 0 to 1."""

import numpy as np

from lookalike.arrays import Array

PEERS = 15
# With no labels, the best are taken for right, and all beyond a margin for wrong.
PRESUMED_RIGHT, MARGIN, PRESUMED_WRONG = 20, 30, 1000
LOG_ODDS = (-12, 6)


def weighted_sum(scores: Array, weights: Array) -> Array:
    return np.asarray(weights @ scores / weights.sum())


def product(scores: Array, weights: Array) -> Array:
    """The weighted geometric mean, so that a thing must suit each scoring."""
    return np.asarray(np.prod(scores ** (weights / weights.sum())[:, None], axis=0))


def minimum(scores: Array, weights: Array) -> Array:
    """The worst score. A lesser weight forgives more."""
    return np.asarray(np.min(scores ** (weights / weights.max())[:, None], axis=0))


def learned(scores: Array, weights: Array, wrong: Array) -> tuple[Array, Array]:
    """(n,) numbers to order by, and the (k,) weights behind them.

    A logistic regression on the standardised log-odds, drawn towards the given `weights`, tells the
    best by weighted sum from the rest and from the columns known to be `wrong`.
    """
    summed = weighted_sum(scores, weights)
    order = np.argsort(-summed, kind="stable")
    right = np.setdiff1d(order[1 : PRESUMED_RIGHT + 1], wrong)  # the first is often the example
    rest = order[PRESUMED_RIGHT + MARGIN :]
    if len(rest) < PRESUMED_RIGHT or not len(right):
        return summed, weights
    rest = rest[:: len(rest) // PRESUMED_WRONG + 1]
    odds = np.clip(np.log((scores + 1e-9) / (1 - scores + 1e-6)), *LOG_ODDS)
    odds = (odds - odds.mean(axis=1, keepdims=True)) / (odds.std(axis=1, keepdims=True) + 1e-6)
    columns = np.concatenate([right, wrong, rest])
    trust = np.ones(len(columns))
    trust[-len(rest) :] = len(right) / len(rest)
    truth = np.arange(len(columns)) < len(right)
    prior = weights / weights.max()
    fitted = np.maximum(_logistic(odds.T[columns], truth, trust, prior), 0.01 * prior)
    # The sum breaks ties, as among near copies.
    return fitted @ odds + summed, fitted


def filled(scores: Array, weights: Array) -> Array:
    """Each NaN replaced by what that scoring gave to the things that the others score the same.

    A fixed stand-in would bury the best, and their other scores alone would favour them.
    """
    known, result = ~np.isnan(scores), scores.copy()
    medians = [
        np.median(row[has]) if has.any() else 0 for row, has in zip(scores, known, strict=True)
    ]
    plain = np.where(known, scores, np.array(medians)[:, None]) * weights[:, None]
    for row in np.flatnonzero(~known.all(axis=1)):
        guide, has = plain.sum(axis=0) - plain[row], known[row]
        peers = np.flatnonzero(has & (known.sum(axis=0) > 1))
        if not len(peers):  # as for another kind of media
            result[row, ~has] = weighted_sum(np.nan_to_num(scores), weights)[~has] * (
                weights.sum() / (weights @ known)[~has]
            )
            continue
        peers = peers[np.argsort(guide[peers], kind="stable")]
        sums = np.concatenate([[0], np.cumsum(scores[row, peers], dtype=np.float64)])
        places = np.searchsorted(guide[peers], guide[~has])
        first = np.clip(places - PEERS // 2, 0, len(peers) - 1)
        last = np.minimum(places + PEERS // 2 + 1, len(peers))
        result[row, ~has] = (sums[last] - sums[first]) / (last - first)
    return result


def _logistic(rows: Array, truth: Array, trust: Array, prior: Array) -> Array:
    """A logistic regression's weights. scikit-learn's has no prior but 0, and loads slowly."""
    rows = np.column_stack([rows, np.ones(len(rows))])
    start, pull = np.append(prior, 0), np.diag(np.append(np.ones(len(prior)), 0.01))
    fitted = np.zeros_like(start)
    for _ in range(12):
        chances = np.exp(-np.logaddexp(0, -rows @ fitted))
        slope = rows.T @ (trust * (chances - truth)) + pull @ (fitted - start)
        fitted -= np.linalg.solve(rows.T * (trust * chances * (1 - chances)) @ rows + pull, slope)
    return fitted[:-1]
