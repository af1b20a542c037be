"""Telling whether two files hold the very same model.

Each format rounds coordinates in its own way, so no exact hash will do: some value would always lie
on a boundary. A digest of smooth sums is compared within a tolerance instead.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Doubles
from lookalike.media.mesh.surface import Surface

WAVES = 12
FREQUENCY = 6.0  # radians over the vertices' root mean square radius
Y_TO_Z = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])  # the turn that exporters make
MEASURES = 4  # the counts of faces and of vertices, and the logarithms of the size and the area
RANGES = np.array([1 << 23, 1 << 23, 128, 128, *[2] * 2 * WAVES])
DIGITS, BASE = 3, 1024  # half precision holds ten bits exactly
UNIT = 2.0**-14  # of a digit, so that beside other values the digest weighs next to nothing
LENGTH = DIGITS * len(RANGES)
WAVE_TOLERANCE = 3e-4  # over the root of the number of vertices, as rounding errors cancel
SIZE_TOLERANCE, AREA_TOLERANCE = 1e-4, 2e-3  # quads have two areas, as they are split


def digest(surface: Surface) -> Doubles:
    """(LENGTH,) numbers that half precision keeps exactly: measures, and means of plane waves."""
    points = surface.vertices - surface.vertices.mean(axis=0)
    size = np.sqrt(np.einsum("ni,ni->", points, points) / len(points))
    # Multiples of irrational numbers: scattered, and the same in every version of NumPy.
    waves = 2 * FREQUENCY * (np.outer(np.arange(1, WAVES + 1), np.sqrt([2, 3, 5])) % 1 - 0.5)
    means = [np.cos(points @ wave / size + 1).mean() for wave in (*waves, *waves @ Y_TO_Z)]
    logarithms = np.log([size * surface.radius, surface.areas.sum() / size**2])
    values = np.array([len(surface.faces), len(points), *logarithms, *means])
    whole = np.rint((values / RANGES + 1) / 2 * BASE**DIGITS)
    return np.asarray(whole[:, None] // BASE ** np.arange(DIGITS) % BASE * UNIT).ravel()


@dataclass(frozen=True, eq=False)
class Identity:
    """Equal for the same vertices at the same size, perhaps moved, or turned from Y up to Z up."""

    counts: tuple[int, int]
    size: float
    area: float
    waves: Doubles  # (2, WAVES): as it is, and turned

    @classmethod
    def of(cls, digits: Doubles) -> Identity:
        whole = np.reshape(digits, (-1, DIGITS)).astype(float) / UNIT @ BASE ** np.arange(DIGITS)
        values = (2 * whole / BASE**DIGITS - 1) * RANGES
        faces, vertices, size, area = values[:MEASURES].tolist()
        return cls((round(faces), round(vertices)), size, area, values[MEASURES:].reshape(2, -1))

    def __hash__(self) -> int:
        return hash(self.counts)

    def __eq__(self, other: object) -> bool:
        if not (
            isinstance(other, Identity)
            and self.counts == other.counts
            and abs(self.size - other.size) < SIZE_TOLERANCE
            and abs(self.area - other.area) < AREA_TOLERANCE
        ):
            return False
        gaps = np.abs(self.waves[:, None] - other.waves).max(axis=2)
        return bool(gaps.min() < WAVE_TOLERANCE / self.counts[1] ** 0.5)
