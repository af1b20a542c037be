"""Write an ONNX graph node by node, with int8 linear layers."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import helper, numpy_helper

from lookalike.models.weights import Affine, Floats

_CONTRIB_DOMAIN = "com.microsoft"
_CONTRIB_OPS = {"FastGelu", "MatMulIntegerToFloat", "MultiHeadAttention"}
_INLINE_BYTES = 1024
_ALIGNMENT = 64

# Without VNNI, x86 sums two uint8 x int8 products in an int16, which larger weights overflow.
_WEIGHT_LIMIT = 63
# GELU never goes below this, so a sixteenth of the 256 levels is enough for its negative side.
_GELU_FLOOR = -0.17
_GELU_ZERO = 16


class Quantized(NamedTuple):
    """Tokens as `(levels - zero) * steps`."""

    levels: str
    steps: str
    zero: int


class Graph:
    """A graph of one input and one output. A value is known by its name.

    Large constants go straight to a file beside the graph, which the runtime memory-maps.
    """

    input = "input"

    def __init__(self, path: Path, dtype: DTypeLike, shape: Sequence[int]) -> None:
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._input = helper.make_tensor_value_info(self.input, element, shape)
        self._path = path
        self._data = path.with_suffix(".data")
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._names = (f"v{number}" for number in itertools.count())

    def op(self, kind: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        """Add a node. Inputs that are not names become constants."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        domain = _CONTRIB_DOMAIN if kind in _CONTRIB_OPS else None
        output = next(self._names)
        self._nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def norm(self, x: str, layer: Affine, epsilon: float) -> str:
        return self.op("LayerNormalization", x, layer.weight, layer.bias, epsilon=epsilon)

    def linear(self, x: str, layer: Affine) -> str:
        """A linear layer in float32."""
        return self.op("Add", self.op("MatMul", x, layer.weight.T), layer.bias)

    def quantize(self, x: str, *, after_gelu: bool = False) -> Quantized:
        """Round (1, tokens, width) to uint8, with one step size for each token.

        A few tokens are hundreds of times larger than the rest; a shared step would erase those.
        """
        if after_gelu:
            zero, least, magnitudes = _GELU_ZERO, -_GELU_FLOOR / _GELU_ZERO, x
        else:
            zero, least, magnitudes = 128, 1e-12, self.op("Abs", x)
        peaks = self.op("ReduceMax", magnitudes, [-1])
        steps = self.op("Max", self.op("Div", peaks, np.float32(255 - zero)), np.float32(least))
        flat_steps = self.op("Reshape", steps, [-1])
        zeros = self.op("Expand", np.uint8(zero), self.op("Shape", flat_steps))
        return Quantized(self.op("QuantizeLinear", x, flat_steps, zeros, axis=1), steps, zero)

    def product(self, x: Quantized, weight: Floats) -> str:
        """`x @ weight.T` in integers, with one weight scale for each output."""
        scales = np.maximum(np.abs(weight).max(axis=1), 1e-12) / _WEIGHT_LIMIT
        levels = np.rint(weight.T / scales).astype(np.int8)
        product = self.op(
            "MatMulIntegerToFloat", x.levels, levels, np.float32(1), scales, np.uint8(x.zero)
        )
        return self.op("Mul", product, x.steps)

    def save(self, output: str) -> None:
        result = helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None)
        graph = helper.make_graph(
            self._nodes, self._path.stem, [self._input], [result], self._constants
        )
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(_CONTRIB_DOMAIN, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        self._path.write_bytes(model.SerializeToString())

    def _constant(self, value: ArrayLike) -> str:
        array, name = np.asarray(value), next(self._names)
        if array.nbytes <= _INLINE_BYTES:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        with self._data.open("ab") as stream:
            stream.write(bytes(-stream.tell() % _ALIGNMENT))
            place = {"location": self._data.name, "offset": stream.tell(), "length": array.nbytes}
            stream.write(array.tobytes())
        tensor = onnx.TensorProto(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=onnx.TensorProto.EXTERNAL,
        )
        for key, setting in place.items():
            tensor.external_data.add(key=key, value=str(setting))
        self._constants.append(tensor)
        return name
