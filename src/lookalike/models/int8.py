"""Linear layers in 8-bit integers that stay close to float32, and need no calibration data."""

import math

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats
from lookalike.models.checkpoint import Affine
from lookalike.models.graph import Graph

_ROTATION_SIZE = 32
# GELU never goes below this, so a sixteenth of the 256 levels is enough for its negative side.
_GELU_FLOOR = -0.17
_GELU_ZERO = 16


def linears(graph: Graph, x: str, *layers: Affine) -> list[str]:
    """Apply each layer to tokens `x` that are alike in length, as they are after a norm.

    A few channels are far larger than the rest, and would take the whole range. So groups of
    channels are first mixed by a Hadamard matrix, which the weights undo (QuaRot: Ashkboos et al.,
    2024). One step size then serves all tokens.
    """
    width = layers[0].weight.shape[1]
    rotation = _hadamard(math.gcd(width, _ROTATION_SIZE))
    groups = graph.op("Reshape", x, [-1, len(rotation)])
    x = graph.op("Reshape", graph.op("MatMul", groups, rotation), [1, -1, width])
    outputs = []
    for layer in layers:
        weight = (layer.weight.reshape(-1, len(rotation)) @ rotation).reshape(-1, width)
        levels, scales = quantize_weight(weight)
        outputs.append(graph.op("DynamicQuantizeMatMul", x, levels, scales, "", layer.bias))
    return outputs


def linear_after_gelu(graph: Graph, x: str, layer: Affine) -> str:
    """Apply a layer to the output of a GELU, with one step size for each token.

    Here a few tokens are hundreds of times larger than the rest; a shared step would erase those.
    """
    steps = graph.op("Div", graph.op("ReduceMax", x, [-1]), np.float32(255 - _GELU_ZERO))
    steps = graph.op("Max", steps, np.float32(-_GELU_FLOOR / _GELU_ZERO))
    flat_steps, zero = graph.op("Reshape", steps, [-1]), np.uint8(_GELU_ZERO)
    zeros = graph.op("Expand", zero, graph.op("Shape", flat_steps))
    x = graph.op("QuantizeLinear", x, flat_steps, zeros, axis=1)
    levels, scales = quantize_weight(layer.weight)
    product = graph.op("MatMulIntegerToFloat", x, levels, np.float32(1), scales, zero)
    return graph.op("Add", graph.op("Mul", product, steps), layer.bias)


def quantize_weight(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Split (outputs, inputs) into int8 levels, (inputs, outputs), and a scale for each output.

    Without VNNI, x86 adds the products of two neighbouring inputs in an int16, which overflows if
    their weights sum to more than 128. Bounding those sums is finer than halving every weight.
    """
    pairs = np.add.reduceat(weight, np.arange(0, weight.shape[1], 2), axis=1)
    peaks = np.maximum(np.abs(weight).max(axis=1), np.abs(pairs).max(axis=1))
    scales = np.maximum(peaks, 1e-12) / 127
    return np.rint(weight.T / scales).astype(np.int8), scales


def _hadamard(size: int) -> Floats:
    """Sylvester's orthogonal matrix; `size` is a power of two."""
    index = np.arange(size)
    odd = np.bitwise_count(index[:, None] & index) % 2
    return (np.where(odd, -1, 1) / math.sqrt(size)).astype(np.float32)
