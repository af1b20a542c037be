"""The pre-norm transformer of Dosovitskiy et al. (2021), for pictures and for text.

It knows no checkpoint's names: a model supplies its own `Block`s. Tokens are
(batch, count, width), and only a `half` graph takes a batch of more than one.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from onnx import TensorProto

from lookalike.arrays import Floats
from lookalike.models import int8
from lookalike.models.checkpoint import Affine
from lookalike.models.graph import Graph


@dataclass(frozen=True)
class Mlp:
    norm: Affine
    expand: Affine
    contract: Affine


@dataclass(frozen=True)
class Block:
    norm: Affine
    query: Affine
    key: Affine
    value: Affine
    output: Affine
    mlp: Mlp


def embed_patches(
    graph: Graph, pixels: str, patches: Affine, positions: Floats, gain: Floats, offset: Floats
) -> str:
    """Turn uint8 (batch, side, side, 3) into tokens, each channel taken as `x * gain + offset`."""
    width, _, patch, _ = patches.weight.shape
    kernel = patches.weight * gain[:, None, None]
    bias = patches.bias + patches.weight.sum(axis=(2, 3)) @ offset
    planes = graph.op("Transpose", pixels, perm=[0, 3, 1, 2])
    planes = graph.op("Cast", planes, to=TensorProto.FLOAT)
    grid = graph.op("Conv", planes, kernel, strides=[patch, patch])
    tokens = graph.op("Transpose", graph.op("Reshape", grid, [0, width, -1]), perm=[0, 2, 1])
    return graph.op("Add", tokens, positions + bias)


def encode(graph: Graph, tokens: str, blocks: Iterable[Block], heads: int, epsilon: float) -> str:
    for block in blocks:
        tokens = _add_attention(graph, tokens, block, heads, epsilon)
        tokens = add_mlp(graph, tokens, block.mlp, epsilon)
    return tokens


def add_mlp(graph: Graph, tokens: str, mlp: Mlp, epsilon: float) -> str:
    """The tokens plus their MLP, whose activation is GELU in its tanh form."""
    (hidden,) = _project(graph, graph.norm(tokens, mlp.norm, epsilon), mlp.expand)
    contract = _half_output if graph.half else int8.linear_after_gelu
    return graph.op("Add", tokens, contract(graph, graph.op("FastGelu", hidden), mlp.contract))


def _add_attention(graph: Graph, tokens: str, block: Block, heads: int, epsilon: float) -> str:
    normed = graph.norm(tokens, block.norm, epsilon)
    projections = _project(graph, normed, block.query, block.key, block.value)
    mixed = graph.op("MultiHeadAttention", *projections, num_heads=heads)
    if graph.half:
        change = _half_output(graph, mixed, block.output)
    else:
        (change,) = int8.linears(graph, mixed, block.output)
    return graph.op("Add", tokens, change)


def _project(graph: Graph, x: str, *layers: Affine) -> list[str]:
    """Each layer applied to float32 tokens: in float16 for a GPU, else in 8-bit integers."""
    if not graph.half:
        return int8.linears(graph, x, *layers)
    x = graph.op("Cast", x, to=TensorProto.FLOAT16)
    return [graph.linear(x, layer, np.float16) for layer in layers]


def _half_output(graph: Graph, x: str, layer: Affine) -> str:
    """A layer applied to float16 tokens, as float32, in which norms and residuals stay."""
    return graph.op("Cast", graph.linear(x, layer, np.float16), to=TensorProto.FLOAT)
