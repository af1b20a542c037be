"""Read a checkpoint as `transformers` saves it, and say what is wrong with one that is unusable."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError

from lookalike.arrays import Floats
from lookalike.errors import ModelError

_PARSE_ERRORS = (SafetensorError, ValueError, LookupError, TypeError, RuntimeError)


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
