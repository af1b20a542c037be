"""What a picture is of: a SigLIP 2 embedding, in one space with text."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np

from lookalike.indexes.layout import Array, Floats
from lookalike.indexes.vectors import VectorLayout, Vectors
from lookalike.media.picture import Picture, Resolution
from lookalike.models.siglip import DEFAULT_MODEL, Siglip

PRIORS = Path(__file__).parent / "data"

# Calibration: docs/search.md says how these were chosen.
TEXT_GOOD = -5.5  # the model's logit from which a match is good
TEXT_LEAD = 7.0  # and its least lead over the logit of the mean photo
TEXT_SLOPE = 0.8
EXAMPLE_GOOD = 0.45  # centred cosine
EXAMPLE_SLOPE = 8.0
UNLIKE_FROM = 0.3  # centred cosine with an unwanted example from which a text match suffers
UNLIKE_SLOPE = 12.0
UNLIKE_PULL = 0.3

CENTRING = 0.9
PRIOR_PICTURES = 50  # so that a library of three photos works
PRIOR_SHARE = 0.4  # so that in a library of nothing but dogs, dogs are still alike


@dataclass(frozen=True)
class Semantic:
    model: str = ""  # a hub name or a folder; else LOOKALIKE_MODEL, else the default

    name: ClassVar[str] = "semantic"
    layout: ClassVar[VectorLayout] = VectorLayout()

    def prepare(self, notify: Callable[[str], None] | None) -> None:
        Siglip.open(self._source, notify)

    @property
    def recipe(self) -> str:
        return f"semantic/{self._siglip.identity}"

    @property
    def resolution(self) -> Resolution:
        return Resolution(short=self._siglip.side)

    def extract(self, pictures: Sequence[Picture], threads: int = 0) -> list[Array]:
        vectors = self._siglip.embed_images([picture.image for picture in pictures], threads)
        return list(vectors.astype(self.layout.dtype))

    def score(
        self, vectors: Vectors, text: str | None, like: Sequence[Array], unlike: Sequence[Array]
    ) -> Floats:
        odds = [self._text_odds(vectors, text)] if text else []
        penalty: Floats | float = 0.0
        if like or unlike:
            centre = self._centre(vectors)
            wanted, unwanted = (
                _unit(np.array(examples, np.float32).reshape(-1, len(centre)) - centre)
                for examples in (like, unlike)
            )
            cosines = _centred_cosines(vectors, centre)
            if like:
                odds.append(EXAMPLE_SLOPE * (cosines(_rocchio(wanted, unwanted))[0] - EXAMPLE_GOOD))
            if unlike:
                allowed = cosines(wanted).max(axis=0) if like else UNLIKE_FROM
                penalty = UNLIKE_SLOPE * np.maximum(cosines(unwanted).max(axis=0) - allowed, 0)
        # The geometric mean of the chances, so that a hit must suit both text and examples.
        return np.asarray(np.exp(-np.logaddexp(0, penalty - np.array(odds)).mean(axis=0)), "f4")

    def _text_odds(self, vectors: Vectors, text: str) -> Floats:
        """The model's own log-odds, moved from "is this its caption?" to "does it show this?"."""
        model = self._siglip
        query = model.embed_texts([text])
        logits = vectors.dot(query)[0] * model.logit_scale + model.logit_bias
        # Vague text and nonsense suit every picture a little, so they must do better than usual.
        usual = float(self._prior @ query[0]) * model.logit_scale + model.logit_bias
        return np.asarray(TEXT_SLOPE * (logits - max(TEXT_GOOD, usual + TEXT_LEAD)))

    def _centre(self, vectors: Vectors) -> Floats:
        """What all the pictures share, which says nothing about any of them."""
        count = len(vectors.items)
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


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9))


def _rocchio(wanted: Floats, unwanted: Floats) -> Floats:
    query = wanted.mean(axis=0, keepdims=True)
    return _unit(query - UNLIKE_PULL * unwanted.mean(axis=0) if len(unwanted) else query)


def _centred_cosines(vectors: Vectors, centre: Floats) -> Callable[[Floats], Floats]:
    """Cosines of unit queries with each (x - centre), from products with the stored unit x."""
    lengths = np.sqrt(1 - 2 * vectors.dot(centre[None])[0] + centre @ centre)
    return lambda queries: (vectors.dot(queries) - (queries @ centre)[:, None]) / lengths
