"""Quantised descriptors, packed into numbers that half precision holds exactly."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

WORD = 11  # bits


def pack(levels: NDArray[np.int64], widths: Sequence[int]) -> NDArray[np.int64]:
    """(d,) levels, each of so many bits, as words."""
    bits = np.concatenate([n >> np.arange(w) & 1 for n, w in zip(levels, widths, strict=True)])
    return np.asarray(np.pad(bits, (0, -len(bits) % WORD)).reshape(-1, WORD) @ 2 ** np.arange(WORD))


def unpack(words: NDArray[Any], widths: Sequence[int]) -> NDArray[np.int64]:
    """The (n, d) levels in n rows of words."""
    bits = (words.astype(np.int16)[..., None] >> np.arange(WORD, dtype=np.int16)) & 1
    fields = np.split(bits.reshape(len(words), -1), np.cumsum(widths), axis=1)[:-1]
    return np.stack([field @ 2 ** np.arange(field.shape[1]) for field in fields], axis=1)
