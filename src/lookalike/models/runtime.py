"""ONNX Runtime sessions, loaded once in each process."""

import functools
import os
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray


def run(
    graph: Path, value: NDArray[Any], *, threads: int, repack: bool = True
) -> NDArray[np.float32]:
    """Run a graph of one input and one output on `threads` cores, or on all of them if 0.

    `repack` copies the weights into the CPU's preferred layout on loading. That pays over many
    runs; without it they are only memory-mapped, and the first answer comes sooner.
    """
    (output,) = _session(graph, threads, repack).run(None, {"input": value})
    return cast("NDArray[np.float32]", output)


@functools.lru_cache(maxsize=8)
def _session(graph: Path, threads: int, repack: bool) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, on import.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # Failures are raised; it need not print them too.
    # The graphs are written fused already, so the optimiser would only slow the loading.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.disable_prepacking", "0" if repack else "1")
    # Threads that spin while they wait take the cores from other workers.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(
        str(graph), options, providers=["CPUExecutionProvider"], enable_fallback=False
    )
