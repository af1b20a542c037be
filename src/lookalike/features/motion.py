"""How a shot moves: its camera, and the objects in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.features.base import Feature
from lookalike.indexes.vectors import VectorLayout
from lookalike.media.kinds import Kind
from lookalike.media.picture import Picture

SLOW = 0.03  # frame sides a second; above this, speeds are compared by their ratio
ALIKE = 1.5  # distance at which two motions are only just a good match


@dataclass(frozen=True)
class Motion(Feature):
    name: ClassVar[str] = "motion"
    scorer: ClassVar[str] = "motion.MotionScorer"
    answers: ClassVar[tuple[str, ...]] = ("like",)
    kinds: ClassVar[tuple[str, ...]] = (Kind.VIDEO,)
    recipe: ClassVar[str] = "motion/1"
    layout: ClassVar[VectorLayout] = VectorLayout(in_place=False)

    def extract(self, pictures: Sequence[Picture], threads: int = 0) -> list[Array]:
        from lookalike.descriptors.motion import motion

        shots = [picture.moment.shot for picture in pictures if picture.moment]
        values = {shot: motion(shot.times, shot.greys) for shot in set(shots)}
        return [values[shot].astype(self.layout.dtype) for shot in shots]

    def similarity(self, values: Floats, example: Array) -> Floats:
        """How like the example each row moves, from 0 to 1."""
        distances = np.linalg.norm(np.arcsinh(values / SLOW) - np.arcsinh(example / SLOW), axis=1)
        return np.asarray(1 / (1 + (distances / ALIKE) ** 2), np.float32)
