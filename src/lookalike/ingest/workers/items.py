"""Decoded pictures to items."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from lookalike.features.base import Feature
from lookalike.ingest.workers import watchdog
from lookalike.media.picture import THUMBNAIL, Picture, Resolution, thumbnail
from lookalike.store.contents import Item


def resolution_for(features: Iterable[Feature]) -> Resolution:
    resolution = THUMBNAIL
    for feature in features:
        resolution |= feature.resolution
    return resolution


def describe(pictures: Sequence[Picture], features: Mapping[int, Feature]) -> list[Item]:
    """Of one page, or of the key frames of one shot."""
    columns = {}
    for recipe, feature in features.items() if pictures else ():
        columns[recipe] = feature.extract(pictures, threads=1)
        watchdog.beat()
    return [
        _item(picture, {recipe: column[row].tobytes() for recipe, column in columns.items()})
        for row, picture in enumerate(pictures)
    ]


def _item(picture: Picture, values: dict[int, bytes]) -> Item:
    small = thumbnail(picture)
    if moment := picture.moment:
        position, size = round(1000 * moment.time), moment.frame_size
        return Item(position, size, small, values, time=moment.time, crop=moment.crop)
    return Item((picture.page or 1) - 1, picture.size, small, values, picture.page)
