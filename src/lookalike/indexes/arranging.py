"""Points put in a grid, or in a line, so that neighbours are alike."""

import numpy as np

from lookalike.arrays import Array, Floats, Ids

SHRINKING, LEAST_RADIUS = 0.88, 0.8  # of the blur, in slots
ROUNDS = 12  # of swaps for each blur
BLOCK = 8192


def in_grid(points: Floats, width: int, axes: Floats) -> Ids:
    """Which point has each slot of a grid that is filled row by row.

    It starts sorted along the (2, d) `axes`, across and down. Then, as in a self-sorting map,
    points swap slots to agree with a blurred copy of the grid, and the blur shrinks.
    """
    count, height = len(points), -(-len(points) // width)
    across, down = axes @ points.T
    order = np.argsort(down, kind="stable")
    order = order[np.lexsort((across[order], np.arange(count) // width))]
    y, x = np.divmod(np.arange(count), width)
    chance, radius = np.random.default_rng(0), max(width, height) / 3
    while radius >= LEAST_RADIUS:
        wanted = _blurred(points[order], width, radius)
        lengths = np.einsum("ij,ij->i", wanted, wanted)
        # Equally long, or the slots that have a clear subject would outbid the rest.
        wanted /= np.sqrt(lengths + 1e-20)[:, None]
        for _ in range(ROUNDS):
            # Pairs of slots that are near each other, and now and then of any.
            reach = 2 * radius + 1 if chance.random() < 0.75 else width + height
            left, top = chance.random(2) * reach
            patch = (y + top) // reach * width + (x + left) // reach
            a, b = np.argsort(patch + chance.random(count))[: count // 2 * 2].reshape(-1, 2).T
            gain = np.einsum("ij,ij->i", points[order[b]] - points[order[a]], wanted[a] - wanted[b])
            a, b = a[gain > 0], b[gain > 0]
            order[a], order[b] = order[b], order[a]
        radius *= SHRINKING
    return order


def _blurred(points: Floats, width: int, radius: float) -> Floats:
    """The weighted sum of each slot's neighbours. Its own point would only hold it in place."""
    count, height = len(points), -(-len(points) // width)
    points = points - points.mean(axis=0)
    grid = np.pad(points, ((0, width * height - count), (0, 0))).reshape(height, width, -1)
    blurred = _bell(height, radius) @ (_bell(width, radius) @ grid).reshape(height, -1)
    return np.asarray(blurred.reshape(width * height, -1)[:count] - points)


def _bell(size: int, radius: float) -> Floats:
    apart = np.subtract.outer(np.arange(size), np.arange(size)) / radius
    return np.where(abs(apart) < 4, np.exp(-(apart**2) / 2), 0).astype(np.float32)


def share_out(points: Floats, rows: Ids, centres: Floats, room: Ids, places: Ids) -> list[Ids]:
    """For each of k cells, exactly as many of the rows as it has `room` for.

    The cells, at (k, 2) `places`, are halved again and again. Each half takes the rows that most
    prefer its nearest centre to the other half's.
    """
    shares = [rows[:0]] * len(centres)
    halves = np.einsum("ij,ij->i", centres, centres)[:, None] / 2

    def preference(some: Ids, first: Ids, second: Ids) -> Array:
        block = points[some].T
        one, other = ((centres[c] @ block - halves[c]).max(axis=0) for c in (first, second))
        return np.asarray(other - one)

    waiting = [(np.arange(len(centres)), rows)]
    while waiting:
        cells, rows = waiting.pop()
        if len(cells) == 1 or not len(rows):
            shares[cells[0]] = rows
            continue
        along = places[cells, np.ptp(places[cells], axis=0).argmax()]
        before = along <= (along.min() + along.max()) // 2
        first, second = cells[before], cells[~before]
        blocks = np.array_split(rows, len(rows) // BLOCK + 1)
        keys = np.concatenate([preference(block, first, second) for block in blocks])
        taken = int(room[first].sum())
        chosen = np.zeros(len(rows), bool)
        chosen[np.argpartition(keys, max(taken - 1, 0))[:taken]] = True
        waiting += [(first, rows[chosen]), (second, rows[~chosen])]
    return shares


def in_line(points: Floats) -> Ids:
    """An order that keeps each cluster together, and has the first point in its first half."""
    if len(points) < 3:
        return np.arange(len(points))
    from scipy.cluster import hierarchy

    order = hierarchy.leaves_list(hierarchy.linkage(points, "ward", optimal_ordering=True))
    return np.asarray(order if order.argmin() < len(order) / 2 else order[::-1], np.int64)
