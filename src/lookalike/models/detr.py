"""DETR (Carion et al., 2020): the objects in a picture, each with its class and box."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lookalike.errors import ModelError
from lookalike.models import cache, runtime, sources
from lookalike.models import detr_files as files
from lookalike.models.detections import Detections

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = ["DEFAULT_MODEL", "MAX_SIDE", "SIDE", "Detections", "Detr"]

DEFAULT_MODEL = "facebook/detr-resnet-50"
_PINS = {DEFAULT_MODEL: "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"}

SIDE = 400  # Half the published side, for a quarter of the work. Small objects need more.
MAX_SIDE = 1333  # Attention takes memory by the fourth power of the side.
_LONG_SIDE = 1333 / 800  # at most, for a short side of 1, as published


@dataclass(frozen=True)
class Detr:
    """A handle on a built model: cheap to pickle, and loaded by each process on first use."""

    folder: Path
    identity: str
    """A digest of the weights, the same wherever they came from."""
    labels: tuple[str, ...]
    """The name of each class by its index, or "" for one that is never detected."""

    @classmethod
    def open(cls, source: str = DEFAULT_MODEL, notify: cache.Notify | None = None) -> Detr:
        """Open a hub model or a local folder, downloading and building it on first use."""
        origin = sources.find(source, files.CHECKPOINT, _PINS, "objects(model=...)")
        folder, properties = sources.prepare(origin, f"detr {files.FORMAT}", "detr_build", notify)
        return cls(folder, properties["identity"], tuple(properties["labels"]))

    def detect(
        self, images: Sequence[Image], side: int = SIDE, threads: int = 0
    ) -> list[Detections]:
        """The objects in each picture, seen at this short side. 0 threads means all cores."""
        named = np.array([bool(label) for label in self.labels])
        guesses = (self.guess(image, side, threads) for image in images)
        return [Detections.select(scores * named, boxes) for scores, boxes in guesses]

    def guess(
        self, image: Image, side: int = SIDE, threads: int = 0
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The model's own output: each query's class probabilities, and its centre and size."""
        if not 1 <= side <= MAX_SIDE:
            raise ModelError(f"The side for objects must be 1 to {MAX_SIDE} pixels, not {side}.")
        pixels = _pixels(image, side)
        with runtime.reporting_damage(self.folder):
            (rows,) = runtime.run(self.folder / files.GRAPH, pixels, threads=threads, optimise=True)
        return rows[:, : len(self.labels)], rows[:, -4:]


def _pixels(image: Image, side: int) -> NDArray[np.uint8]:
    """The whole picture in its own proportions, as (1, height, width, 3)."""
    from PIL.Image import Resampling

    scale = min(side / min(image.size), side * _LONG_SIDE / max(image.size))
    width, height = (max(1, round(length * scale)) for length in image.size)
    rgb = image if image.mode == "RGB" else image.convert("RGB")
    return np.asarray(rgb.resize((width, height), Resampling.BILINEAR))[None]
