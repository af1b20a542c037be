import numpy as np
import pytest

from lookalike.models import int8, runtime
from lookalike.models.checkpoint import Affine
from lookalike.models.graph import Graph


def test_neighbouring_weights_cannot_overflow_an_int16():
    weight = np.random.default_rng(0).normal(size=(500, 64)).astype(np.float32)
    weight[0], weight[1] = 1, 0
    levels, scales = int8.quantize_weight(weight)
    assert 255 * np.abs(levels[::2].astype(int) + levels[1::2]).max() <= np.iinfo(np.int16).max
    assert (np.abs(levels * scales - weight.T) <= 0.501 * scales).all()


@pytest.fixture
def worst_error(tmp_path):
    """The largest relative error, over the tokens `x`, of a random layer that `add` writes."""

    def measure(add, x):
        random = np.random.default_rng(1)
        weight = random.normal(size=(48, x.shape[-1])).astype(np.float32)
        layer = Affine(weight, random.normal(size=48).astype(np.float32))
        graph = Graph(tmp_path / "layer.onnx", np.float32, x.shape)
        graph.save(add(graph, graph.input, layer))
        exact = x @ layer.weight.T + layer.bias
        error = runtime.run(tmp_path / "layer.onnx", x, threads=1) - exact
        return (np.linalg.norm(error, axis=-1) / np.linalg.norm(exact, axis=-1)).max()

    return measure


def test_one_large_channel_does_not_erase_the_others(worst_error):
    x = np.random.default_rng(0).normal(size=(1, 20, 768)).astype(np.float32)
    x[..., 5], x[..., 100] = 40, -40
    assert worst_error(lambda *arguments: int8.linears(*arguments)[0], x) < 0.025


def test_one_large_token_does_not_erase_the_others(worst_error):
    x = np.random.default_rng(0).normal(size=(1, 20, 256)).clip(-0.17).astype(np.float32)
    x[0, 3, 7] = 1000
    x[0, 4] = -0.17
    assert worst_error(int8.linear_after_gelu, x) < 0.025
