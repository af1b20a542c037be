"""A picture's regions of one colour and texture, and where they lie: Blobworld."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.descriptors import color_wheel, places
from lookalike.features.base import Feature
from lookalike.indexes.sets import SetLayout, Sets
from lookalike.media.picture import Picture, Resolution

REGION = np.dtype(
    [
        *places.FIELDS,
        ("area", "<f4"),  # as a share of the picture
        ("ellipse", "<f4", (3,)),  # about the centre of `body`: half-axes and angle
        ("texture", "<f4", (2,)),
        ("colors", "i1", (2, 3)),  # CIELAB, the commoner first
        ("wheel", "i1", (2, 3)),  # the same two, as `color_wheel` places them
        ("share", "<f4"),  # of the first colour
    ]
)
SIDE = 192

MAIN_SHARE = 0.4  # of a region: a colour that covers this much is fully the region's
LARGE, SIZE_WEIGHT = 0.25, 0.25  # a region counts for more up to this area, by this much
# Differences between two regions that each alone make an example's match only just good.
COLOR_EDGE = np.array([24, 14, 14], np.float32)
TEXTURE_EDGE, PLACE_EDGE, SHAPE_EDGE = 3.0, 0.5, 0.4


@dataclass(frozen=True)
class Regions(Feature):
    name: ClassVar[str] = "regions"
    scorer: ClassVar[str] = "scene.SceneScorer"
    answers: ClassVar[tuple[str, ...]] = ("text", "like")
    recipe: ClassVar[str] = "regions/1"
    resolution: ClassVar[Resolution] = Resolution(long=SIDE)
    layout: ClassVar[SetLayout] = SetLayout(REGION)

    def extract(self, pictures: Sequence[Picture], threads: int = 0) -> list[Array]:
        return [_describe(picture) for picture in pictures]

    def colored(self, regions: Sets, rgb: Sequence[float]) -> Floats:
        """How well each region answers to the name of an sRGB colour, from 0 to 1."""
        first, second = color_wheel.similarity(regions["wheel"], rgb).T
        second = second * np.minimum((1 - regions["share"]) / MAIN_SHARE, 1)
        size = np.sqrt(np.minimum(regions["area"] / LARGE, 1))
        return np.asarray(np.maximum(first, second) * (1 - SIZE_WEIGHT * (1 - size)))

    def importance(self, value: Array) -> Floats:
        """The part that each of an example's regions has in its query."""
        return np.asarray(value["area"])

    def similarity(self, regions: Sets, region: Array, *, placed: bool) -> Floats:
        """How like one region each is, from 0 to 1; if `placed`, in position and shape too."""
        squares = _squares(regions["texture"], region["texture"], TEXTURE_EDGE)
        if placed:
            squares += _squares(regions["body"], region["body"], PLACE_EDGE) / 2
            squares += _squares(regions["ellipse"][:, :2], region["ellipse"][:2], SHAPE_EDGE)
        return np.asarray(_color_similarity(regions, region) / (1 + squares))


def _color_similarity(regions: Sets, region: Array) -> Array:
    """The mean similarity of pixels, when those of two regions are paired off in the best way."""
    (first_first, first_second), (second_first, second_second) = (
        [1 / (1 + _squares(theirs, own, COLOR_EDGE)) for own in region["colors"].astype(np.float32)]
        for theirs in regions["colors"].swapaxes(0, 1)
    )
    shares, share = regions["share"], region["share"]
    # The share of pairs of first colours fixes the rest, and is best at one end of its range.
    fewest, most = (
        paired * first_first
        + (shares - paired) * first_second
        + (share - paired) * second_first
        + (1 - shares - share + paired) * second_second
        for paired in (shares + share - 1, np.minimum(shares, share))
    )
    return np.asarray(np.maximum(fewest, most))


def _squares(rows: Array, row: Array, edges: Array | float) -> Array:
    """Squared distances, a column at a time, which is quicker than along so short an axis."""
    columns = zip(rows.T, row, np.full(len(row), edges, np.float32), strict=True)
    return np.asarray(sum(np.square((column - own) / edge) for column, own, edge in columns))


def _describe(picture: Picture) -> Array:
    from PIL.Image import Resampling

    from lookalike.descriptors.blobworld import blobs
    from lookalike.descriptors.color_spaces import lab

    width, height = (2 * max(round(SIDE / 2 * n / max(picture.size)), 1) for n in picture.size)
    image = picture.image.resize((width, height), Resampling.BOX).convert("RGB")
    rows = [
        (
            *places.of_mask(blob.mask).item(),
            blob.mask.mean(),
            blob.ellipse,
            blob.texture,
            np.rint(lab(blob.colors)),
            [color_wheel.position(color) for color in blob.colors],
            blob.share,
        )
        for blob in blobs(np.asarray(image))
    ]
    return np.array(rows, REGION)
