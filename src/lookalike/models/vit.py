"""The pre-norm transformer of Dosovitskiy et al. (2021), for pictures and for text.

It knows no checkpoint's names: a model supplies its own `Block`s. Tokens are
(batch, count, width), and only a `half` graph takes a batch of more than one.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from onnx import TensorProto

from lookalike.arrays import Floats
from lookalike.models import fp16, int8
from lookalike.models.graph import Graph
from lookalike.models.weights import Affine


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
    expand = fp16.linears if graph.half else int8.linears
    contract = fp16.last_linear if graph.half else int8.linear_after_gelu
    (hidden,) = expand(graph, graph.norm(tokens, mlp.norm, epsilon), mlp.expand)
    change = contract(graph, graph.op("FastGelu", hidden), mlp.contract)
    return graph.op("Add", tokens, change)


def _add_attention(graph: Graph, tokens: str, block: Block, heads: int, epsilon: float) -> str:
    normed = graph.norm(tokens, block.norm, epsilon)
    project = fp16.linears if graph.half else int8.linears
    projections = project(graph, normed, block.query, block.key, block.value)
    mixed = graph.op("MultiHeadAttention", *projections, num_heads=heads)
    if graph.half:
        change = fp16.last_linear(graph, mixed, block.output)
    else:
        (change,) = int8.linears(graph, mixed, block.output)
    return graph.op("Add", tokens, change)
