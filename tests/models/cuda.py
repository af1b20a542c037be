"""A stand-in for CUDA, whose sessions run on the CPU's provider. Files tell it how to behave."""

import os
import signal
import time

import numpy as np

from lookalike.ingest.workers import pool
from lookalike.models import gpu, runtime


class Cuda:
    def __init__(self, folder):
        self._fault, self._log = folder / "fault", folder / "batches"
        self._fault.touch(), self._log.touch()

    def suffer(self, fault):
        self._fault.write_text(fault)

    def batches(self):
        return [int(line.split()[1]) for line in self._log.read_text().splitlines()]

    def owners(self):
        return {int(line.split()[0]) for line in self._log.read_text().splitlines()}

    def start(self, *arguments):
        """Stands in for the initialiser of a pool's processes."""
        self.install(setattr)
        pool._start(*arguments)

    def install(self, patch):
        onnxruntime, cuda = runtime.load(), self

        class Session(onnxruntime.InferenceSession):
            def __init__(self, graph, options, providers, **rest):
                self.on_gpu = providers == [gpu.PROVIDER] and cuda._fault.read_text() != "no driver"
                super().__init__(graph, options, providers=["CPUExecutionProvider"], **rest)

            def get_providers(self):
                return [gpu.PROVIDER] * self.on_gpu + super().get_providers()

            def run(self, names, feed):
                (rows,) = super().run(names, feed)
                return [cuda._answer(rows) if self.on_gpu else rows]

        providers = [gpu.PROVIDER, "CPUExecutionProvider"]
        patch(onnxruntime, "InferenceSession", Session)
        patch(onnxruntime, "preload_dlls", lambda: None)
        patch(onnxruntime, "get_available_providers", lambda: providers)

    def _answer(self, rows):
        with self._log.open("a") as log:
            log.write(f"{os.getpid()} {len(rows)}\n")
        while (fault := self._fault.read_text()) == "hang":
            time.sleep(0.01)
        match fault:
            case "wrong":
                return rows[..., ::-1]
            case "overflow":
                return rows * np.nan
            case "full":
                raise RuntimeError("out of memory\nand a trace")
            case "death":
                signal.raise_signal(signal.SIGKILL)
        return rows


_leaked = []


def leak(size):
    _leaked.append(b"x" * size)
    time.sleep(1.1)  # loky looks once a second
