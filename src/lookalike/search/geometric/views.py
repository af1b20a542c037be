"""Views of a query: as it is, mirrored, tilted, or through a verified hit."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lookalike.arrays import Floats
from lookalike.descriptors import sift, views
from lookalike.descriptors.sift import Grey, Points
from lookalike.features.keypoints import FIRST_STRIP_TILE, TILE_LEVELS, Keypoints
from lookalike.geometry import Box
from lookalike.indexes.vectors import unit_rows
from lookalike.matching.agreement import Thumbnail
from lookalike.matching.homography import Matrix
from lookalike.media.picture import THUMBNAIL, Resolution
from lookalike.search.examples import Example

FAR = 0.4  # scale at which a query resembles a small instance of itself
TILTS = [(2.2, direction) for direction in np.arange(4) * np.pi / 4]


@dataclass(frozen=True, eq=False)
class View:
    """Points, and the map from their pixels to those of the query's full-size picture."""

    points: Points
    to_query: Matrix
    item: int | None = None  # the hit that the points are from, if not from the query
    ceiling: float = math.inf  # the most strength of what is found through that hit
    upright: bool = True  # the points are as they were photographed: not mirrored or tilted
    flat: bool = False  # one plane explained most of that hit

    @cached_property
    def unit(self) -> Floats:
        return unit_rows(self.points.descriptors.astype(np.float32))

    def mirrored(self) -> View:
        to_query = self.to_query @ np.diag([-1.0, 1, 1])
        return View(sift.mirrored(self.points, 0), to_query, upright=False)


@dataclass(frozen=True)
class Target:
    """The part of the query's picture that is looked for, and how it looks."""

    region: Box
    thumbnail: Thumbnail | None


class Subject:
    """What is being looked for: an example, or its box."""

    def __init__(self, example: Example, feature: Keypoints) -> None:
        self._example, self._feature = example, feature
        self.picture, self.region = example.part(feature.resolution)
        self.grey = feature.grey(self.picture)
        self.plain = self._view(self.grey)

    @cached_property
    def target(self) -> Target:
        """A box has no thumbnail, as it asks for that very part, even if it is only print."""
        if self._example.box is not None:
            return Target(self.region, None)
        scale = min(THUMBNAIL.long / max(self.grey.shape), 1)
        return Target(self.region, Thumbnail(views.resized(self.grey, scale), self.region))

    def far(self) -> View:
        return self._view(views.resized(self.grey, FAR))

    def tilted(self) -> Iterator[View]:
        for tilt, direction in TILTS:
            grey, to_plain = views.tilted(self.grey, tilt, direction)
            yield View(self._feature.detect(grey), self.plain.to_query @ to_plain, upright=False)

    def close(self) -> Iterator[View]:
        """Tiles of a large query, for something small in it."""
        side, size = self._feature.side, self.picture.size
        if max(size) < 1.6 * side:
            return
        finest = max(TILE_LEVELS[0] * side, self._feature.side_of(FIRST_STRIP_TILE, size))
        long = min(round(finest), max(size))
        grey = self._feature.grey(self._example.part(Resolution(long=long))[0], long)
        for tile, left, top in views.tiles(grey, side):
            shift = np.array([[1, 0, left], [0, 1, top], [0, 0, 1]])
            yield View(self._feature.detect(tile), placing(grey.shape[::-1], self.region) @ shift)

    def _view(self, grey: Grey) -> View:
        return View(self._feature.detect(grey), placing(grey.shape[::-1], self.region))


def placing(size: tuple[float, ...], box: Box) -> Matrix:
    """The map that lays a picture of this size over a box."""
    return np.array([[box.width / size[0], 0, box.x], [0, box.height / size[1], box.y], [0, 0, 1]])
