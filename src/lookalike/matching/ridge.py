"""A linear classifier for a few examples, among things of which most are not examples."""

from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Array

RIDGE = 0.5
UNMARKED_WEIGHT = 4  # of all the unmarked rows together, in multiples of all the wanted ones
AS_NEAR = 0.75  # of the wanted rows' cosine with each other, from which a row may be one too
DEVIATIONS = 2  # above the usual score, below which nothing belongs
MAD_TO_DEVIATION = 1.48
IGNORED = 1e-6


@dataclass(frozen=True)
class Classifier:
    """A row belongs if `row @ direction + offset` is over 0. A typical example has about 1."""

    direction: Array
    offset: float
    held_out: Array  # that margin for each row of the training, had it been left out


def train(wanted: Array, unwanted: Array, unmarked: Array) -> Classifier:
    """A classifier from (n, d) unit rows, of which one or more is wanted.

    Weighted ridge regression in its dual form, which gives every leave-one-out prediction from
    one inverse (Rifkin and Lippert, 2007). Unmarked rows count a little as unwanted, except those
    that are about as near as the wanted, or that a first pass takes to belong.
    """
    rows = np.vstack([wanted, unwanted, unmarked]).astype(np.float64)
    liked, marked = len(wanted), len(wanted) + len(unwanted)
    targets = (np.arange(len(rows)) < liked).astype(np.float64)
    trust, gram = np.ones(len(rows)), rows @ rows.T
    trust[marked:] = min(UNMARKED_WEIGHT * liked / max(len(unmarked), 1), 0.5)
    suspects = _suspects(wanted, unwanted, unmarked)
    trust[marked:][suspects] = IGNORED
    for _ in range(2):
        inverse = np.linalg.inv(gram + np.diag(RIDGE / trust))
        duals = inverse @ targets
        held_out = targets - duals / inverse.diagonal()
        # A single example has no other to predict it.
        typical = held_out[:liked].mean() if liked > 1 else 0.6 * (gram @ duals)[0]
        edge = _edge(typical, held_out[liked:marked], held_out[marked:][~suspects])
        trust[marked:][held_out[marked:] > edge] = IGNORED
    scale = max(typical - edge, 0.25 * edge)
    return Classifier(duals @ rows / scale, -edge / scale, (held_out - edge) / scale)


def _suspects(wanted: Array, unwanted: Array, unmarked: Array) -> Array:
    """Unmarked rows that may well belong. Where they are many, they would outvote the wanted."""
    if len(wanted) < 2:
        return np.zeros(len(unmarked), bool)
    centre, mutual = wanted.mean(axis=0), (wanted @ wanted.T)[~np.eye(len(wanted), dtype=bool)]
    bar = (unwanted @ centre).max(initial=AS_NEAR * mutual.mean())
    return np.asarray(unmarked @ centre > bar)


def _edge(typical: float, unwanted: Array, unmarked: Array) -> float:
    """The threshold: midway from the higher of the usual and unwanted scores to the wanted."""
    usual = min(float(np.median(unmarked)), 0.1 * typical) if len(unmarked) else 0
    below = unmarked[unmarked <= usual]  # which holds none that belong
    spread = MAD_TO_DEVIATION * float(np.median(usual - below)) if len(below) else 0
    wrong = max(usual, float(unwanted.mean())) if len(unwanted) else usual
    return max((typical + wrong) / 2, usual + DEVIATIONS * spread, 1e-3)
