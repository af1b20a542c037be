"""The everyday objects in a picture, each with its class and box: DETR."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.descriptors import places
from lookalike.errors import UsageError
from lookalike.features.base import Feature
from lookalike.indexes.sets import SetLayout, Sets
from lookalike.media.picture import Picture, Resolution
from lookalike.models.detr import DEFAULT_MODEL, MAX_SIDE, SIDE, Detections, Detr

OBJECT = np.dtype([*places.FIELDS, ("label", "<u2"), ("probability", "<f4")])
LEAST_PROBABILITY = 0.05  # doubtful detections are kept, since they order the weak hits
MOST_OBJECTS = 64
SIDES = range(64, MAX_SIDE + 1)

SURE = 0.7  # the probability at the edge of a good match: DETR is overconfident
PLACE_WEIGHT, PLACE_EDGE = 0.3, 0.25  # how much, and how soon, a match loses by lying elsewhere


@dataclass(frozen=True)
class Objects(Feature):
    model: str = ""  # a hub name or a folder; else the default
    side: int = SIDE

    name: ClassVar[str] = "objects"
    scorer: ClassVar[str] = "scene.SceneScorer"
    answers: ClassVar[tuple[str, ...]] = ("text", "like")
    layout: ClassVar[SetLayout] = SetLayout(OBJECT)

    def __post_init__(self) -> None:
        if self.side not in SIDES:
            raise UsageError(f"side can be {SIDES[0]} to {SIDES[-1]}, but not {self.side}.")

    def prepare(self, notify: Callable[[str], None] | None) -> None:
        Detr.open(self.model or DEFAULT_MODEL, notify)

    @property
    def recipe(self) -> str:
        """Values hold classes by number, so the list of their names is part of it."""
        names = zlib.crc32("\n".join(self.labels).encode())
        return f"objects/1/{self._detr.identity}/{names:08x}/{self.side}"

    @property
    def resolution(self) -> Resolution:
        return Resolution(short=self.side)

    @property
    def labels(self) -> Sequence[str]:
        """Names by number, with "" for those unused. Reading them loads no weights."""
        return self._detr.labels

    def extract(self, pictures: Sequence[Picture], threads: int = 0) -> list[Array]:
        found = self._detr.detect([picture.image for picture in pictures], self.side, threads)
        return [_rows(each, picture.size) for each, picture in zip(found, pictures, strict=True)]

    def classed(self, objects: Sets, label: int) -> Floats:
        """How surely each object is of a class, from 0 to 1."""
        return np.asarray(_score(objects["probability"]) * (objects["label"] == label))

    def importance(self, value: Array) -> Floats:
        """The part that each of an example's objects has in its query: none, if it is doubtful."""
        sides = value["box"][:, 2:] - value["box"][:, :2]
        return np.asarray(np.sqrt(sides.prod(axis=1)) * (value["probability"] >= SURE))

    def similarity(self, objects: Sets, wanted: Array, *, placed: bool) -> Floats:
        """How like one object each is, from 0 to 1; if `placed`, in position and size too."""
        sureness = self.classed(objects, int(wanted["label"])) / _score(wanted["probability"])
        scores: Floats = np.minimum(sureness, 1)
        if placed:
            rows = np.flatnonzero(scores)
            squares = np.square((objects["box"][rows] - wanted["box"]) / PLACE_EDGE).mean(axis=1)
            scores[rows] *= 1 - PLACE_WEIGHT * squares / (1 + squares)
        return scores

    @cached_property
    def _detr(self) -> Detr:
        return Detr.open(self.model or DEFAULT_MODEL)


def _score(probabilities: Floats) -> Floats:
    """Probabilities with their odds divided, so that SURE gives 0.5."""
    return np.asarray(probabilities / (probabilities + (1 - probabilities) * SURE / (1 - SURE)))


def _rows(found: Detections, size: tuple[int, int]) -> Array:
    kept = np.flatnonzero(found.scores >= LEAST_PROBABILITY)[:MOST_OBJECTS]
    rows = np.zeros(len(kept), OBJECT)
    rows[[name for name, *_ in places.FIELDS]] = places.of_boxes(found.boxes[kept], size)
    rows["label"], rows["probability"] = found.labels[kept], found.scores[kept]
    return rows
