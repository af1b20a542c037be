"""A ResNet of bottleneck blocks (He et al., 2016), by the names that `timm` gives its weights."""

import itertools

import numpy as np

from lookalike.models.checkpoint import Weights
from lookalike.models.graph import Graph

_STAGES = 4
_EPSILON = 1e-5


def encode(graph: Graph, planes: str, weights: Weights) -> str:
    """Turn (1, 3, height, width) into the last stage's planes, 32 times smaller each way."""
    planes = graph.op("Relu", _convolve(graph, planes, weights, "conv1", "bn1", stride=2))
    planes = graph.op("MaxPool", planes, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for number in range(1, _STAGES + 1):
        blocks = (weights / f"layer{number}.{index}" for index in itertools.count())
        first = next(blocks)
        stride = 1 if number == 1 else 2
        shortcut = _convolve(graph, planes, first, "downsample.0", "downsample.1", stride)
        planes = _bottleneck(graph, planes, shortcut, first, stride)
        for block in itertools.takewhile(lambda block: "conv1.weight" in block, blocks):
            planes = _bottleneck(graph, planes, planes, block, stride=1)
    return planes


def _bottleneck(graph: Graph, planes: str, shortcut: str, block: Weights, stride: int) -> str:
    planes = graph.op("Relu", _convolve(graph, planes, block, "conv1", "bn1"))
    planes = graph.op("Relu", _convolve(graph, planes, block, "conv2", "bn2", stride))
    planes = _convolve(graph, planes, block, "conv3", "bn3")
    return graph.op("Relu", graph.op("Add", planes, shortcut))


def _convolve(
    graph: Graph, planes: str, weights: Weights, name: str, norm: str, stride: int = 1
) -> str:
    """A convolution, with the batch norm that follows it folded in."""
    kernel, affine = weights.tensor(f"{name}.weight"), weights.affine(norm)
    gains = affine.weight / np.sqrt(weights.tensor(f"{norm}.running_var") + _EPSILON)
    bias = affine.bias - gains * weights.tensor(f"{norm}.running_mean")
    kernel = kernel * gains[:, None, None, None]
    pads = [kernel.shape[-1] // 2] * 4
    return graph.op("Conv", planes, kernel, bias, strides=[stride, stride], pads=pads)
