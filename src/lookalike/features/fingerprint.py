"""A tiny copy of a picture, or of a video several times a second, which finds clips and copies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lookalike.arrays import Array
from lookalike.descriptors.fingerprint import RATE, samples
from lookalike.features.base import Feature
from lookalike.geometry import Box
from lookalike.indexes.sequences import SequenceLayout
from lookalike.media.picture import Picture, Resolution

PREVIEW_SIZE = (128, 72)


@dataclass(frozen=True)
class Fingerprint(Feature):
    """A key frame's value holds the samples of the span of video that it stands for."""

    name: ClassVar[str] = "fingerprint"
    scorer: ClassVar[str] = "excerpts.ClipScorer"
    answers: ClassVar[tuple[str, ...]] = ("like",)
    only_verifies: ClassVar[bool] = True
    recipe: ClassVar[str] = "fingerprint/1"
    resolution: ClassVar[Resolution] = Resolution(long=max(PREVIEW_SIZE))
    layout: ClassVar[SequenceLayout] = SequenceLayout()

    def extract(self, pictures: Sequence[Picture], threads: int = 0) -> list[Array]:
        return [
            _of_video(picture) if picture.moment else _of_still(picture) for picture in pictures
        ]


def _of_still(picture: Picture) -> Array:
    from PIL import Image

    grey = np.asarray(picture.image.convert("L").resize(PREVIEW_SIZE, Image.Resampling.BOX))
    return samples(np.zeros(1), grey[None], Box(0, 0, 1, 1))


def _of_video(picture: Picture) -> Array:
    assert picture.moment
    span, shot = picture.moment.span, picture.moment.shot
    # The first frame in each tick of the shot's clock, wherever its spans begin.
    due = shot.times[np.unique(np.floor(shot.times * RATE), return_index=True)[1]]
    rows = np.isin(span.times, due)
    return samples(span.times[rows], span.greys[rows], span.box)
