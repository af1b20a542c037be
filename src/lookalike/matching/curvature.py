"""The distance between two sets of peaks in curvature scale space."""

import numpy as np

from lookalike.arrays import Floats
from lookalike.compiling import compiled

NEAR = 0.1  # of the perimeter: peaks further apart than this are not the same
RIVAL = 0.7  # a peak this high, beside the highest, may be the highest in another drawing
SLIDE = 0.5  # the price of a difference in place, beside one in height


@compiled(nogil=True)
def peak_distances(queries: Floats, rows: Floats) -> Floats:
    """(q, n) distances between (q, 2, p) and (n, 2, p) falling heights, and places from 0 to 1.

    After Mokhtarian, Abbasi and Kittler (1996): line up a high peak of each, either way round,
    and pair the others greedily. A pair costs its distance, and a lone peak its height.
    """
    costs = np.full((len(queries), len(rows)), np.inf, np.float32)
    for q, first in enumerate(queries):
        for r, second in enumerate(rows):
            for i in range(_rivals(first)):
                for j in range(_rivals(second)):
                    for way in (1, -1):
                        costs[q, r] = min(costs[q, r], _cost(first, second, i, j, way))
    return costs


@compiled(nogil=True)
def _rivals(peaks: Floats) -> int:
    count = 1
    while count < min(3, peaks.shape[1]) and peaks[0, count] > RIVAL * peaks[0, 0]:
        count += 1
    return count


@compiled(nogil=True)
def _cost(first: Floats, second: Floats, anchor: int, other_anchor: int, way: int) -> float:
    cost, taken = 0.0, 0
    for i in range(first.shape[1]):
        if first[0, i] == 0:
            break
        place = way * (first[1, i] - first[1, anchor]) + second[1, other_anchor]
        price, partner, best = first[0, i], 0, 0.0
        for j in range(second.shape[1]):
            apart = abs(place - second[1, j] - np.rint(place - second[1, j]))
            if apart < NEAR and not taken >> j & 1:
                gap = np.sqrt((SLIDE * apart) ** 2 + (first[0, i] - second[0, j]) ** 2)
                saving = first[0, i] + second[0, j] - gap
                if saving > best:
                    price, partner, best = gap, 1 << j, saving
        cost += price
        taken |= partner
    for j in range(second.shape[1]):
        if not taken >> j & 1:
            cost += second[0, j]
    return cost
