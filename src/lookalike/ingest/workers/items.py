"""Making items, with their thumbnails and values, from what a worker has decoded."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice

from lookalike.arrays import Array
from lookalike.features.base import Feature, values_of
from lookalike.features.semantic import RegionCodes, Semantic
from lookalike.ingest.workers import watchdog
from lookalike.media.kinds import Piece, Reading
from lookalike.media.picture import THUMBNAIL, Picture, Resolution, thumbnail
from lookalike.models import gpu
from lookalike.store.contents import FIRST_WINDOW, Item

BATCH = 48  # consecutive pieces that a feature sees at once


def resolution_for(features: Iterable[Feature]) -> Resolution:
    resolution = THUMBNAIL
    for feature in features:
        resolution |= feature.resolution
    return resolution


def describe(pictures: Sequence[Picture], features: Mapping[int, Feature]) -> list[Item]:
    """The items of one page, or of the key frames of one shot."""
    if gpu.pipe:  # the other features are extracted while the GPU works
        on_gpu = {r: f for r, f in features.items() if isinstance(f, Semantic | RegionCodes)}
        others = {r: f for r, f in features.items() if r not in on_gpu}
        with ThreadPoolExecutor(1) as thread:
            embedded = thread.submit(_columns, pictures, on_gpu)
            columns = _columns(pictures, others) | embedded.result()
    else:
        columns = _columns(pictures, features)
    return [
        _picture_item(
            picture, {recipe: column[row].tobytes() for recipe, column in columns.items()}
        )
        for row, picture in enumerate(pictures)
    ]


def _columns(
    pictures: Sequence[Picture], features: Mapping[int, Feature]
) -> dict[int, Sequence[Array]]:
    columns: dict[int, Sequence[Array]] = {}
    for recipe, feature in features.items() if pictures else ():
        columns[recipe] = feature.extract(pictures, threads=1)
        watchdog.beat()
    return columns


def _picture_item(picture: Picture, values: dict[int, bytes]) -> Item:
    small = thumbnail(picture)
    if moment := picture.moment:
        position, size = round(1000 * moment.time), moment.frame_size
        return Item(position, size, small, values, time=moment.time, crop=moment.crop)
    return Item((picture.page or 1) - 1, picture.size, small, values, picture.page)


def items_of(reading: Reading, kind: str, features: Mapping[int, Feature]) -> Iterator[Item]:
    """The items of a 3D model, or of the windows of a sound or of motion capture."""
    features = {recipe: f for recipe, f in features.items() if kind in f.kinds}
    with closing(reading.pieces) as pieces:
        while batch := list(islice(pieces, BATCH)):
            columns = {}
            for recipe, feature in features.items():
                watchdog.beat(extra_seconds=getattr(feature, "patience", 0))  # for a slow model
                columns[recipe] = values_of(feature, batch, threads=1)
            watchdog.beat()
            for row, piece in enumerate(batch):
                values = {r: column[row].tobytes() for r, column in columns.items()}
                yield _piece_item(piece, {recipe: data for recipe, data in values.items() if data})
            watchdog.beat()


def _piece_item(piece: Piece, values: dict[int, bytes]) -> Item:
    picture = piece.picture(THUMBNAIL.long)
    if piece.span is None:
        return Item(0, picture.size, thumbnail(picture), values)
    start, end = piece.span
    position = FIRST_WINDOW + round(1000 * start)
    return Item(position, picture.size, thumbnail(picture), values, time=start, until=end)
