"""Tensors of a safetensors file, read one at a time so that memory stays small."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from lookalike.arrays import Floats


@dataclass(frozen=True)
class Affine:
    """A linear layer, with its weight as (outputs, inputs), or the gain and bias of a norm."""

    weight: Floats
    bias: Floats


@dataclass(frozen=True)
class Weights:
    """The tensors whose names start with a prefix: `weights / "encoder" / "layers.0"`."""

    file: Path
    prefix: str = ""

    def __truediv__(self, name: str) -> "Weights":
        return Weights(self.file, f"{self.prefix}{name}.")

    def __contains__(self, name: str) -> bool:
        with self._open() as tensors:
            return self.prefix + name in set(tensors.keys())

    def shape(self, name: str) -> tuple[int, ...]:
        with self._open() as tensors:
            return tuple(tensors.get_slice(self.prefix + name).get_shape())

    def tensor(self, name: str, rows: slice = slice(None)) -> Floats:
        with self._open() as tensors:
            return np.asarray(tensors.get_slice(self.prefix + name)[rows], np.float32)

    def affine(self, name: str) -> Affine:
        return Affine(self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias"))

    def _open(self) -> Any:
        # Mapped anew for each read: one lasting map would end up resident in full.
        return safe_open(self.file, "numpy")
