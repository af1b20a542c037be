"""The settings and tensors of a checkpoint as `transformers` saves it, with plain errors."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from lookalike.arrays import Floats
from lookalike.errors import ModelError

_PARSE_ERRORS = (SafetensorError, ValueError, LookupError, TypeError, RuntimeError)


@dataclass(frozen=True)
class Affine:
    """A linear layer, with its weight as (outputs, inputs), or the gain and bias of a norm."""

    weight: Floats
    bias: Floats


@dataclass(frozen=True)
class Weights:
    """The tensors whose names start with a prefix: `weights / "encoder" / "layers.0"`.

    They are read one at a time, so that memory stays small.
    """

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


@contextmanager
def converting(checkpoint: Mapping[str, Path], family: str) -> Iterator[None]:
    """Turn what a wrong or damaged checkpoint raises into an error that the user can mend."""
    try:
        yield
    except _PARSE_ERRORS as error:
        cause = f"no setting {error}" if isinstance(error, KeyError) else error
        raise ModelError(
            f"{next(iter(checkpoint.values())).parent} is not a usable {family} checkpoint: "
            f"{cause}. Download {', '.join(checkpoint)} again, all from one such model."
        ) from error


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Name the file at fault, which its parser's own message does not."""
    try:
        yield
    except (OSError, *_PARSE_ERRORS) as error:
        raise ValueError(f"{path.name} is not {kind} ({error})") from error


def read_json(path: Path) -> dict[str, Any]:
    with reading(path, "a JSON object"):
        return dict(json.loads(path.read_bytes()))


def read_config(path: Path, model_type: str) -> dict[str, Any]:
    config = read_json(path)
    if config.get("model_type") != model_type:
        raise ValueError(f"its model_type is {config.get('model_type')!r}, not {model_type!r}")
    return config


def gain_and_offset(preprocessor: Mapping[str, Any]) -> tuple[Floats, Floats]:
    """For each channel, what turns a byte into the model's input."""
    mean = np.array(preprocessor["image_mean"], np.float32)
    deviation = np.array(preprocessor["image_std"], np.float32)
    return preprocessor["rescale_factor"] / deviation, -mean / deviation


def digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:16]
