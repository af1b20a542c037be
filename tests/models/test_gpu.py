"""The GPU's graph on the CPU's provider, and the choice of device with a stand-in for CUDA."""

import numpy as np
import pytest
from filelock import FileLock

from lookalike.errors import UsageError
from lookalike.models import gpu, runtime
from tests.models import samples

WORKS = "GPU (CUDA, float16)"


@pytest.fixture
def cuda(cache, tmp_path, monkeypatch):
    """As if onnxruntime-gpu were installed. Its sessions run on the CPU."""
    info = tmp_path / "site" / "onnxruntime_gpu-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: onnxruntime-gpu\nVersion: 1.0\n")
    monkeypatch.syspath_prepend(info.parent)
    monkeypatch.delenv("LOOKALIKE_DEVICE", raising=False)
    onnxruntime = runtime.load()

    class Session(onnxruntime.InferenceSession):
        starts, batches, spoil = True, [], staticmethod(lambda rows: rows)

        def __init__(self, graph, options, providers, **rest):
            self.on_gpu = providers == [gpu.PROVIDER] and self.starts
            super().__init__(graph, options, providers=["CPUExecutionProvider"], **rest)

        def get_providers(self):
            return [gpu.PROVIDER] * self.on_gpu + super().get_providers()

        def run(self, names, feed):
            (rows,) = super().run(names, feed)
            if not self.on_gpu:
                return [rows]
            self.batches.append(len(rows))
            return [self.spoil(rows)]

    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    providers = [gpu.PROVIDER, "CPUExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: providers)
    for name, fresh in (("_seat", None), ("_sessions", {}), ("notes", [])):
        monkeypatch.setattr(gpu, name, fresh)
    return Session


def test_the_batched_graph_agrees_with_transformers(tiny, cuda, monkeypatch):
    monkeypatch.setattr(gpu, "BATCH", 4)
    on_cpu = tiny.embed_images(samples.pictures())
    assert cuda.batches == [] and gpu.device().startswith("CPU, or")  # a search takes no seat
    gpu.take_seat()
    rows = tiny.embed_images(samples.pictures())
    assert cuda.batches == [2, 4, 2] and gpu.device() == WORKS and not gpu.notes
    with np.load(samples.REFERENCE) as reference:
        assert (rows * reference["tiny_images"]).sum(axis=1).min() > 0.9995
    assert rows.dtype == np.float32 and (rows * on_cpu).sum(axis=1).min() > 0.999
    assert tiny.embed_images([]).shape == (0, tiny.dimensions)


def fail(rows):
    raise RuntimeError("out of memory\nand a trace")


@pytest.mark.parametrize(
    ("fault", "value", "words"),
    [
        ("starts", False, "CUDA did not start"),
        ("spoil", staticmethod(lambda rows: rows[..., ::-1]), "has cosine"),
        ("spoil", staticmethod(lambda rows: rows * np.nan), "out of float16's range"),
        ("spoil", staticmethod(fail), "out of memory"),
        ("spoil", staticmethod(lambda r: r if len(r) == 2 else fail(r)), "out of memory"),  # later
    ],
)
def test_a_gpu_that_fails_or_disagrees_is_left(tiny, cuda, fault, value, words):
    expected = tiny.embed_images(samples.pictures())
    setattr(cuda, fault, value)
    gpu.take_seat()
    for _ in range(2):
        np.testing.assert_array_equal(tiny.embed_images(samples.pictures()), expected)
    [note] = gpu.notes
    assert words in note and words in gpu.device() and gpu.device().startswith("CPU")


def test_few_processes_hold_the_gpu(tiny, cuda):
    others = [FileLock(gpu._shared(f"seat-{number}")) for number in range(gpu.HOLDERS)]
    for seat in others:
        seat.acquire()
    gpu.take_seat(), tiny.embed_images(samples.pictures())
    assert not cuda.batches
    others[-1].release()
    gpu.take_seat(), tiny.embed_images(samples.pictures())
    assert cuda.batches


def test_it_can_be_turned_off(tiny, cuda, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_DEVICE", "cpu")
    gpu.take_seat(), tiny.embed_images(samples.pictures())
    assert not cuda.batches and gpu.device() == "CPU"
    monkeypatch.setenv("LOOKALIKE_DEVICE", "tpu")
    with pytest.raises(UsageError, match="auto or cpu"):
        gpu.take_seat()
