"""SigLIP 2 (Tschannen et al., 2025): pictures and texts as unit vectors in one space."""

from __future__ import annotations

import functools
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lookalike.models import cache, runtime, sources
from lookalike.models import siglip_files as files

if TYPE_CHECKING:
    from PIL.Image import Image

DEFAULT_MODEL = "google/siglip2-base-patch16-224"
_PINS = {DEFAULT_MODEL: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"}


@dataclass(frozen=True)
class Siglip:
    """A handle on a built model: cheap to pickle, and loaded by each process on first use.

    The odds that a text describes a picture are `exp(cosine * logit_scale + logit_bias)`.
    """

    folder: Path
    identity: str
    """A digest of the weights, the same wherever they came from."""
    side: int
    """Pictures are squeezed into a square of this many pixels a side."""
    resample: int
    text_length: int
    dimensions: int
    logit_scale: float
    logit_bias: float

    @classmethod
    def open(cls, source: str = DEFAULT_MODEL, notify: cache.Notify | None = None) -> Siglip:
        """Open a hub model or a local folder, downloading and building it on first use.

        `notify` is told of each slow step, and turns on the download's progress bar on stderr.
        """
        origin = sources.find(source, files.CHECKPOINT, _PINS, "LOOKALIKE_MODEL")
        entry = cache.Entry.of(origin.name, f"{files.FORMAT} {origin.version}")

        def write(folder: Path) -> cache.Facts:
            checkpoint = origin.fetch(notify)
            from lookalike.models.siglip_build import build

            return build(checkpoint, folder, notify)

        return cls(entry.folder, **(entry.read() or entry.build(write, notify)))

    def embed_images(self, images: Sequence[Image], threads: int = 0) -> NDArray[np.float32]:
        """Unit rows, (len(images), dimensions), of RGB pictures. 0 threads means all cores."""
        graph = self.folder / files.IMAGE_GRAPH
        pixels = (runtime.square(image, self.side, self.resample) for image in images)
        return runtime.embed(graph, pixels, self.dimensions, threads=threads)

    def embed_texts(self, texts: Sequence[str], threads: int = 0) -> NDArray[np.float32]:
        """Unit rows, (len(texts), dimensions). Tokens beyond `text_length` are dropped."""
        graph, tokens = self.folder / files.TEXT_GRAPH, map(self._tokens, texts)
        return runtime.embed(graph, tokens, self.dimensions, threads=threads, repack=False)

    def _tokens(self, text: str) -> NDArray[np.float32]:
        # The model was trained on lower case. Lone surrogates, as in undecodable names, are lost.
        encoded = unicodedata.normalize("NFC", text).lower().encode(errors="ignore")
        with runtime.reporting_damage(self.folder):
            tokenizer, table = _vocabulary(self.folder)
        ids = [*tokenizer.encode(encoded.decode())[: self.text_length - 1], tokenizer.eos_id()]
        ids += [tokenizer.pad_id()] * (self.text_length - len(ids))
        return table[ids].astype(np.float32)


@functools.lru_cache(maxsize=2)
def _vocabulary(folder: Path) -> tuple[Any, NDArray[np.float16]]:
    from sentencepiece import SentencePieceProcessor

    tokenizer = SentencePieceProcessor(model_proto=(folder / files.TOKENIZER).read_bytes())
    return tokenizer, np.load(folder / files.TOKEN_TABLE, mmap_mode="r")
