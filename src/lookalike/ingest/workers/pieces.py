"""What a worker does with a file that is not pictures, or with the sound of a video."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import islice

from lookalike.features.base import Feature, values_of
from lookalike.ingest.workers import watchdog
from lookalike.media.kinds import Piece, Reading
from lookalike.media.picture import THUMBNAIL, thumbnail
from lookalike.store.contents import STRETCHES, Item

BATCH = 48  # consecutive pieces that a feature sees at once


def items_of(reading: Reading, kind: str, features: Mapping[int, Feature]) -> Iterator[Item]:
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
                yield _item(piece, {recipe: data for recipe, data in values.items() if data})
            watchdog.beat()


def _item(piece: Piece, values: dict[int, bytes]) -> Item:
    picture = piece.picture(THUMBNAIL.long)
    if piece.span is None:
        return Item(0, picture.size, thumbnail(picture), values)
    start, end = piece.span
    position = STRETCHES + round(1000 * start)
    return Item(position, picture.size, thumbnail(picture), values, time=start, until=end)
