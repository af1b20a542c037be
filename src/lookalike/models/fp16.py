"""Linear layers in float16, for a GPU. Norms and the sum of residuals stay in float32."""

import numpy as np
from onnx import TensorProto

from lookalike.models.graph import Graph
from lookalike.models.weights import Affine


def linears(graph: Graph, x: str, *layers: Affine) -> list[str]:
    """From float32 tokens to float16 ones."""
    x = graph.op("Cast", x, to=TensorProto.FLOAT16)
    return [_linear(graph, x, layer) for layer in layers]


def last_linear(graph: Graph, x: str, layer: Affine) -> str:
    """From float16 tokens to float32 ones."""
    return graph.op("Cast", _linear(graph, x, layer), to=TensorProto.FLOAT)


def _linear(graph: Graph, x: str, layer: Affine) -> str:
    product = graph.op("MatMul", x, layer.weight.T.astype(np.float16))
    return graph.op("Add", product, layer.bias.astype(np.float16))
