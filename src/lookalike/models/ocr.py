"""PP-OCR's two networks, from the files in RapidOCR's package. None of its code is run."""

import hashlib
import importlib.util
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.errors import ModelError
from lookalike.models import runtime

DETECTOR, RECOGNISER = "PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx"
STRIDE = 32  # the detector's input is a multiple of this on each side
PIECE, OVERLAP = 1600, 128  # pixels of a long picture that the detector sees at once, and again
LINE_HEIGHT = 48  # of the recogniser's input
NARROWEST, WIDEST = 32, 3200
ALPHABET = "character"  # the key in a recogniser's metadata


class Recognised(NamedTuple):
    text: str
    confidence: float  # the mean probability of its characters


def text_map(pixels: Array, threads: int) -> Floats:
    """For each pixel of an RGB picture, the probability that it is in the core of a line.

    The sides are multiples of STRIDE. A long picture is taken in pieces, to bound the memory.
    """
    detector = _session(_packaged(DETECTOR), threads)
    axis = int(np.argmax(pixels.shape[:2]))
    length, pieces = pixels.shape[axis], []
    for start in range(0, length, PIECE):
        first, stop = max(start - OVERLAP, 0), min(start + PIECE, length)
        piece = _run(detector, pixels.take(range(first, min(stop + OVERLAP, length)), axis))[0]
        pieces.append(piece.take(range(start - first, stop - first), axis))
    return np.concatenate(pieces, axis)


@dataclass(frozen=True)
class Recogniser:
    model: str = ""  # an ONNX file; else the packaged one

    @property
    def identity(self) -> str:
        """What tells this model from others. Raises if it can't be used."""
        if not self.model:
            return self._file.stem
        _alphabet(self._file)
        return hashlib.sha256(self._file.read_bytes()).hexdigest()[:16]

    def read(self, line: Array, threads: int) -> Recognised:
        """The text in an upright RGB picture of one line, by greedy CTC decoding."""
        import cv2

        # Each line goes alone and at its own width, as padding costs as much as letters do.
        width = int(np.clip(LINE_HEIGHT * line.shape[1] / line.shape[0], NARROWEST, WIDEST))
        scaled = cv2.resize(np.ascontiguousarray(line), (width, LINE_HEIGHT))
        steps = _run(_session(self._file, threads), scaled)
        best = steps.argmax(axis=1)
        kept = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        alphabet = _alphabet(self._file, threads)
        text = "".join(alphabet[index] for index in best[kept]).strip()
        return Recognised(text, float(steps[kept, best[kept]].mean()) if text else 0.0)

    @property
    def _file(self) -> Path:
        if self.model and not os.path.isfile(self.model):
            raise ModelError(f"The text model {self.model!r} is not a file. Name an ONNX file.")
        return Path(self.model) if self.model else _packaged(RECOGNISER)


@cache
def _packaged(name: str) -> Path:
    spec = importlib.util.find_spec("rapidocr")
    file = Path(spec.origin).parent / "models" / name if spec and spec.origin else None
    if not (file and file.is_file()):
        raise ModelError(f"Reading text needs {name} from the package rapidocr. Install it again.")
    return file


@cache
def _alphabet(file: Path, threads: int = 1) -> list[str]:
    """What each class of a recogniser stands for. The first is CTC's blank."""
    session = _session(file, threads)
    if not (listed := session.get_modelmeta().custom_metadata_map.get(ALPHABET)):
        raise ModelError(f"{file} is not a PP-OCR recogniser with its characters in its metadata.")
    return ["", *listed.removesuffix("\n").split("\n"), " "]


def _session(file: Path, threads: int) -> Any:
    try:
        return runtime.session(file, threads, repack=True, optimise=True)
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise ModelError(f"The text model {file} can't be used ({error}).") from error


def _run(session: Any, rgb: Array) -> Array:
    planes = rgb.transpose(2, 0, 1)[None, ::-1].astype(np.float32, order="C")  # blue first
    [output] = session.run(None, {session.get_inputs()[0].name: planes / 127.5 - 1})
    return np.asarray(output[0])
