"""What a picture is of: a SigLIP 2 embedding, in one space with text."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import ClassVar

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.features.base import TextFeature
from lookalike.indexes.vectors import Centred, Vectors
from lookalike.media.kinds import Kind
from lookalike.media.picture import Picture, Resolution
from lookalike.models.siglip import DEFAULT_MODEL, Siglip

PRIORS = Path(__file__).parent / "data"

# Calibration: docs/search.md says how these were chosen.
TEXT_GOOD = -5.5  # the model's logit from which a match is good
TEXT_LEAD = 7.0  # and its least lead over the logit of the mean photo
TEXT_SLOPE = 0.8
EXAMPLE_GOOD = 0.45  # centred cosine
EXAMPLE_SLOPE = 8.0

SOON, SAME_COLORS = 2.5, 0.85  # seconds; share of the pixels

CENTRING = 0.95
PRIOR_PICTURES = 50  # so that a library of three photos works
PRIOR_SHARE = 0.25  # so that in a library of nothing but dogs, dogs are still alike


@dataclass(frozen=True)
class Semantic(TextFeature):
    model: str = ""  # a hub name or a folder; else LOOKALIKE_MODEL, else the default

    name: ClassVar[str] = "semantic"
    sketch_weight: ClassVar[float] = 0.5  # it knows what is drawn, but not the lines
    kinds: ClassVar[tuple[str, ...]] = (Kind.IMAGE, Kind.VIDEO, Kind.MESH)

    def prepare(self, notify: Callable[[str], None] | None) -> None:
        Siglip.open(self._source, notify)

    @property
    def recipe(self) -> str:
        return f"semantic/{self._siglip.identity}"

    @property
    def resolution(self) -> Resolution:
        return Resolution(short=self._siglip.side)

    def extract(self, pictures: Sequence[Picture], threads: int = 0) -> list[Array]:
        sources = _stand_ins(pictures)
        fresh = sorted(set(sources))
        vectors = self._siglip.embed_images([pictures[row].image for row in fresh], threads)
        return list(vectors.astype(self.layout.dtype)[np.searchsorted(fresh, sources)])

    def text_vector(self, text: str) -> Floats:
        return _embedded(self._siglip, text)

    def text_odds(self, vectors: Vectors, text: str) -> Floats:
        """The model's own log-odds, moved from "is this its caption?" to "does it show this?"."""
        model, query = self._siglip, self.text_vector(text)[None]
        logits = vectors.dot(query)[0] * model.logit_scale + model.logit_bias
        # Vague text and nonsense suit every picture a little, so they must do better than usual.
        usual = float(self._prior @ query[0]) * model.logit_scale + model.logit_bias
        return np.asarray(TEXT_SLOPE * (logits - max(TEXT_GOOD, usual + TEXT_LEAD)))

    def space(self, vectors: Vectors) -> Centred:
        return Centred(vectors, self._centre(vectors.whole))

    def example_odds(self, cosines: Floats) -> Floats:
        return np.asarray(EXAMPLE_SLOPE * (cosines - EXAMPLE_GOOD))

    def _centre(self, vectors: Vectors) -> Floats:
        """What all the pictures share, which says nothing about any of them."""
        count = len(vectors)
        weight = PRIOR_PICTURES + PRIOR_SHARE * count
        return np.asarray(CENTRING * (vectors.sum() + weight * self._prior) / (count + weight))

    @cached_property
    def _prior(self) -> Floats:
        """The mean embedding of assorted photos, for the models that we have measured."""
        file = PRIORS / f"semantic-{self._siglip.identity}.npy"
        return np.load(file) if file.exists() else np.zeros(self._siglip.dimensions, np.float32)

    @property
    def _source(self) -> str:
        return self.model or os.environ.get("LOOKALIKE_MODEL") or DEFAULT_MODEL

    @cached_property
    def _siglip(self) -> Siglip:
        return Siglip.open(self._source)


@lru_cache(maxsize=256)
def _embedded(model: Siglip, text: str) -> Floats:
    """A text's vector, cached because each page and each round of feedback asks again."""
    vector: Floats = model.embed_texts([text])[0]
    return vector


def _stand_ins(pictures: Sequence[Picture]) -> list[int]:
    """For each picture, the one whose embedding serves it.

    Key frames follow a moving view closely, for the sake of keypoints. One that comes soon after
    another of its shot, and has the same colours, shows the same subject.
    """
    sources: list[int] = []
    for row, picture in enumerate(pictures):
        before = pictures[sources[-1]] if sources else picture
        now, then = picture.moment, before.moment
        soon = row and now and then and now.shot is then.shot and now.time - then.time < SOON
        same = soon and np.minimum(_colors(picture), _colors(before)).sum() >= SAME_COLORS
        sources.append(sources[-1] if same else row)
    return sources


def _colors(picture: Picture) -> Array:
    bins = (np.asarray(picture.image)[::4, ::4] // 64).reshape(-1, 3) @ (16, 4, 1)
    return np.asarray(np.bincount(bins, minlength=64) / len(bins))
