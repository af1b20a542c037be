"""How far two things stand in a spatial relation, from 0 to 1, where 0.5 is the edge of "yes".

Each function takes two runs of n places, as `descriptors.places` makes them, and gives (n,) grades.
Mirroring both swaps left with right and changes nothing else, to the last bit.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from lookalike.arrays import Array

CLEAR = 2 / 3  # of the narrower thing's width: a shift by this much is wholly to one side
NEAR = 0.12  # gaps at the edge of "yes", in long sides of the picture
TOUCHING = 0.02
INSIDE = 0.8  # share of a thing that lies in another, at the edge of "yes"
TINY = np.float32(1e-9)


class Places(Protocol):
    def __getitem__(self, field: str, /) -> Array: ...


def left_of(first: Places, second: Places) -> Array:
    return _before(first["body"], second["body"], 0)


def right_of(first: Places, second: Places) -> Array:
    return left_of(second, first)


def above(first: Places, second: Places) -> Array:
    return _before(first["body"], second["body"], 1)


def below(first: Places, second: Places) -> Array:
    return above(second, first)


def near(first: Places, second: Places) -> Array:
    return _closer_than(NEAR, first["body"], second["body"])


def within(first: Places, second: Places) -> Array:
    """How far the first lies on the second or between parts of it, and is the smaller."""
    inner, outer = first["box"], second["box"]
    width, height = (np.maximum(_overlap(inner, outer, axis), 0) for axis in (0, 1))
    inside = width * height / _area(inner)
    rows = np.flatnonzero(inside > 2 * INSIDE - 1)
    cells = _grids(first, rows)
    covered = _count(cells & _filled(_grids(second, rows))) / np.maximum(_count(cells), 1)
    inside[rows] = np.minimum(inside[rows], covered)
    smaller = (1 - _area(inner) / _area(outer)) / (1 - INSIDE)
    return np.asarray(np.minimum(0.5 + (inside - INSIDE) / (2 - 2 * INSIDE), smaller).clip(0, 1))


def adjacent(first: Places, second: Places) -> Array:
    """How far two things touch, with neither within the other."""
    grades = _closer_than(TOUCHING, first["box"], second["box"])
    # The boxes of regions can overlap where the regions themselves are far apart.
    grades *= (_grown(_grids(first)) & _grids(second)).any(axis=0)
    return np.asarray(
        np.minimum(grades, 1 - np.maximum(within(first, second), within(second, first)))
    )


RELATIONS: dict[str, Callable[[Places, Places], Array]] = {
    "left of": left_of,
    "right of": right_of,
    "above": above,
    "below": below,
    "near": near,
    "within": within,
    "adjacent to": adjacent,
}


def _before(first: Array, second: Array, axis: int) -> Array:
    """How far both ends of the first come earlier on an axis, without being off to the side."""
    starts, ends = (second[:, edge] - first[:, edge] for edge in (axis, axis + 2))
    narrower = np.minimum(_length(first, axis), _length(second, axis)) + TINY
    shifted = np.clip(np.minimum(starts, ends) / (CLEAR * narrower), 0, 1)
    along, aside = np.square((starts + ends) / 2), _gap_squared(first, second, 1 - axis)
    return np.asarray(shifted * along / (along + aside + TINY))


def _closer_than(gap: float, first: Array, second: Array) -> Array:
    return np.asarray(
        np.exp2(-(_gap_squared(first, second, 0) + _gap_squared(first, second, 1)) / gap**2)
    )


def _overlap(first: Array, second: Array, axis: int) -> Array:
    """The length that boxes share along an axis, which is negative where there is a gap."""
    end = np.minimum(first[:, axis + 2], second[:, axis + 2])
    return np.asarray(end - np.maximum(first[:, axis], second[:, axis]))


def _gap_squared(first: Array, second: Array, axis: int) -> Array:
    return np.asarray(np.square(np.minimum(_overlap(first, second, axis), 0)))


def _length(boxes: Array, axis: int) -> Array:
    return np.asarray(boxes[:, axis + 2] - boxes[:, axis])


def _area(boxes: Array) -> Array:
    return np.asarray(_length(boxes, 0) * _length(boxes, 1) + TINY)


def _grids(places: Places, rows: Array | slice = slice(None)) -> Array:
    """The cells as (rows of the grid, n), since NumPy is slow along a short last axis."""
    return np.ascontiguousarray(places["cells"][rows].T)


def _count(cells: Array) -> Array:
    return np.asarray(np.bitwise_count(cells).sum(axis=0, dtype=np.uint16))


def _grown(cells: Array) -> Array:
    wide = cells | cells << 1 | cells >> 1
    grown: Array = wide.copy()
    grown[1:] |= wide[:-1]
    grown[:-1] |= wide[1:]
    return grown


def _filled(cells: Array) -> Array:
    """The cells, and every one that lies between two of them, in a row or in a column."""
    left, right, down, up = (cells.copy() for _ in range(4))
    for step in (1, 2, 4, 8):
        left |= left >> step
        right |= right << step
        down[step:] |= down[:-step]
        up[:-step] |= up[step:]
    return np.asarray(left & right | down & up)
