"""Distances between closed contours, each a cycle of described points."""

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats
from lookalike.compiling import compiled

STARTS = 4  # rigid alignments that are refined
SLACK = 0.12  # of the perimeter: how far a point may slide from its rigid match
REPEAT_COST = 0.25  # the price of matching a point twice
HARMONICS, TURNS = 12, 64  # that a rigid match uses and tries
FAR = 1e30  # fast arithmetic has no infinity
BLOCK = 32  # rows compared at once, so that temporaries stay in the cache


def elastic(forms: Floats, rows: Floats) -> Floats:
    """(n,) mean L1 costs of warping the best of a query's (f, p, c) forms onto (n, p, c) rows.

    Dynamic time warping in a band (Sakoe and Chiba, 1978). It is run not from every start, but
    from the few at which the cycles correlate best.
    """
    count, points = len(rows), rows.shape[1]
    steps = np.arange(points)
    turned = forms[:, (steps[:, None] + steps) % points].reshape(-1, *rows.shape[1:])
    fits = (rows.reshape(count, -1) @ turned.reshape(len(turned), -1).T).reshape(count, -1, points)
    peaks = (fits >= np.roll(fits, 1, axis=2)) & (fits >= np.roll(fits, -1, axis=2))
    starts = np.where(peaks, -fits, np.inf).reshape(count, -1).argsort(axis=1)[:, :STARTS]
    return _cheapest(turned, np.ascontiguousarray(rows), starts, round(SLACK * points), REPEAT_COST)


def rigid(forms: Floats) -> Floats:
    """(n, n) root mean square distances between (f, n, p, c) cycles, at the best start and form.

    There is no warping, so all starts are tried at once, as a correlation of low harmonics.
    """
    _, count, points, channels = forms.shape
    orders = np.arange(HARMONICS)
    gains = np.where(orders, np.sqrt(2), 1).astype(np.float32) / points  # that keep the energy
    analysis = (_waves(orders, points) * np.tile(gains, 2)).T
    spectra = (analysis @ forms).reshape(-1, count, 2, HARMONICS, channels)
    cosines, sines = spectra.transpose(2, 0, 3, 1, 4)
    plain = np.concatenate([cosines, sines], axis=-1)
    delayed = np.concatenate([sines[0], -cosines[0]], axis=-1)
    both = np.stack([plain[0], delayed])
    synthesis = _waves(orders, TURNS)
    fits = np.empty((count, count), np.float32)
    for start in range(0, count, BLOCK):  # and only from the diagonal on, as the rest mirrors it
        block = both[:, :, start : start + BLOCK]
        crosses = (block @ form[:, start:].swapaxes(1, 2) for form in plain)
        turned = [(synthesis @ cross.reshape(2 * HARMONICS, -1)).max(axis=0) for cross in crosses]
        best = np.max(turned, axis=0).reshape(-1, count - start)
        fits[start : start + BLOCK, start:], fits[start:, start : start + BLOCK] = best, best.T
    own = fits.diagonal()
    return np.asarray(np.sqrt(np.maximum(own[:, None] + own - 2 * fits, 0)))


def _waves(orders: NDArray[np.int64], points: int) -> Floats:
    """(points, 2 * orders): the cosines, then the sines."""
    phases = np.outer(np.arange(points), orders) * (2 * np.pi / points)
    return np.hstack([np.cos(phases), np.sin(phases)], dtype=np.float32)


@compiled(nogil=True, fastmath=True)
def _cheapest(
    turned: Floats, rows: Floats, starts: NDArray[np.intp], slack: int, repeat: float
) -> Floats:
    costs = np.empty(len(rows), np.float32)
    for row in range(len(rows)):
        best = FAR
        for start in starts[row]:
            best = min(best, _warp(turned[start], rows[row], slack, repeat, best))
        costs[row] = best / rows.shape[1]
    return costs


@compiled(nogil=True, fastmath=True)
def _warp(first: Floats, second: Floats, slack: int, repeat: float, limit: float) -> float:
    """The cost of the best path within a band, or the limit once all paths have passed it."""
    points, channels = first.shape
    above, here = np.full(points + 1, FAR, np.float32), np.full(points + 1, FAR, np.float32)
    above[0] = 0
    price = np.float32(repeat)
    for i in range(points):
        low, high = max(0, i - slack), min(points, i + slack + 1)
        here[low] = least = np.float32(FAR)
        for j in range(low, high):
            point = second[j]
            gap = np.float32(0)
            for channel in range(channels):
                gap += abs(first[i, channel] - point[channel])
            here[j + 1] = gap + min(above[j], min(above[j + 1], here[j]) + price)
            least = min(least, here[j + 1])
        if least > limit:
            return limit
        above, here = here, above
    return float(above[points])
