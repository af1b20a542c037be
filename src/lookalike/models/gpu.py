"""Embedding on an NVIDIA GPU, where ONNX Runtime has CUDA and its answers agree with the CPU's."""

import itertools
import os
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike.errors import UsageError
from lookalike.models import cache, runtime

PROVIDER = "CUDAExecutionProvider"
HOLDERS = 2  # processes on a machine, each with a copy of the model. The rest use the CPU.
BATCH = 32
LEAST_COSINE = 0.98  # the CPU's 8-bit integers account for up to 0.01 of the gap

Pixels = NDArray[np.uint8]
Rows = NDArray[np.float32]

notes: list[str] = []  # for the user, from this process
_seat: Any = None
_sessions: dict[Path, Any] = {}  # by model; None once it has failed


def device() -> str:
    """Where this machine's indexing runs SigLIP. It loads nothing, and touches no GPU."""
    if not _wanted():
        return "CPU"
    try:
        return _shared("verdict").read_text()
    except OSError:
        return "CPU, or the GPU if it passes its check at the next indexing"


def take_seat() -> None:
    """Let this process use the GPU until it ends, unless enough others do."""
    global _seat
    if _seat or not _wanted():
        return
    from filelock import FileLock

    for number in range(HOLDERS):
        with suppress(OSError):  # which a lock that is held also raises
            seat = FileLock(_shared(f"seat-{number}"), thread_local=False)
            seat.acquire(blocking=False)
            _seat = seat
            return


def embed(
    model: Path,
    pixels: Iterable[Pixels],
    graph: Callable[[], Path],
    sample: Callable[[], tuple[Pixels, Rows]],
) -> Rows | None:
    """The output for each picture as a row, or None if the CPU is to do it.

    On first use, `graph` builds the model in float16, and `sample` gives a picture with the CPU's
    embedding of it.
    """
    if not _seat or _sessions.get(model, True) is None:
        return None
    try:
        if model not in _sessions:
            _sessions[model] = _checked(_session(graph()), *sample())
            _record("GPU (CUDA, float16)")
        return _run(_sessions[model], pixels)
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        _sessions[model] = None
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        notes.append(f"Using the CPU, as the GPU failed: {cause}")
        _record(f"CPU, as the GPU failed: {cause}")
        return None


def _wanted() -> bool:
    from importlib import metadata

    choice = os.environ.get("LOOKALIKE_DEVICE") or "auto"
    if choice not in ("auto", "cpu"):
        raise UsageError(f"LOOKALIKE_DEVICE can be auto or cpu, but not {choice!r}.")
    return choice == "auto" and any(metadata.distributions(name="onnxruntime-gpu"))


def _session(graph: Path) -> Any:
    onnxruntime = runtime.load()
    if PROVIDER not in onnxruntime.get_available_providers():
        raise RuntimeError("ONNX Runtime has no CUDA provider; is onnxruntime installed over it?")
    onnxruntime.preload_dlls()  # finds the CUDA libraries that pip installed
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(
        str(graph), options, providers=[PROVIDER], enable_fallback=False
    )
    if PROVIDER not in session.get_providers():  # it takes the CPU's without raising
        raise RuntimeError("CUDA did not start; check the driver, CUDA and cuDNN")
    return session


def _checked(session: Any, picture: Pixels, expected: Rows) -> Any:
    rows = _run(session, [picture, picture])
    lengths = np.linalg.norm(rows, axis=1) * np.linalg.norm(expected)
    cosine = float((rows @ expected.ravel() / lengths).min())
    if cosine < LEAST_COSINE:
        raise RuntimeError(f"its embedding of a test picture has cosine {cosine:.3f} to the CPU's")
    return session


def _run(session: Any, pixels: Iterable[Pixels]) -> Rows:
    outputs, rest = [], iter(pixels)
    while batch := list(itertools.islice(rest, BATCH)):
        outputs.append(session.run(None, {"input": np.stack(batch)})[0].reshape(len(batch), -1))
    rows: Rows = np.concatenate(outputs)
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    if not (np.isfinite(lengths) & (lengths > 0)).all():
        raise RuntimeError("an embedding is out of float16's range")
    return rows


def _record(verdict: str) -> None:
    with suppress(OSError):
        _shared("verdict").write_text(verdict)


def _shared(name: str) -> Path:
    """A file that this machine's processes share, though other machines may use the cache."""
    return cache.root() / "gpu" / socket.gethostname() / name
