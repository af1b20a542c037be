"""Write an ONNX graph node by node."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import helper, numpy_helper

from lookalike.models.checkpoint import Affine

_CONTRIB_DOMAIN = "com.microsoft"
_CONTRIB_OPS = {"DynamicQuantizeMatMul", "FastGelu", "MatMulIntegerToFloat", "MultiHeadAttention"}
_INLINE_BYTES = 1024
_ALIGNMENT = 64


class Graph:
    """A graph of one input and one output. A value is known by its name.

    Large constants go straight to a file beside the graph, which the runtime memory-maps. A `half`
    graph is for a GPU: its transformer layers are in float16, and not in 8-bit integers.
    """

    input = "input"

    def __init__(
        self, path: Path, dtype: DTypeLike, shape: Sequence[int | str], *, half: bool = False
    ) -> None:
        self.half = half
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

    def linear(self, x: str, layer: Affine, dtype: DTypeLike = np.float32) -> str:
        product = self.op("MatMul", x, layer.weight.T.astype(dtype, copy=False))
        return self.op("Add", product, layer.bias.astype(dtype, copy=False))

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
