"""An ONNX model as recipes."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tonguereenact_engines.fusion.layers import LAYERS
from tonguereenact_engines.fusion.operators import OPERATORS, Call, UnsupportedError
from tonguereenact_engines.fusion.values import Value, pointwise

_KINDS: dict[int, str] = {
    TensorProto.FLOAT: "float",
    TensorProto.INT64: "int",
    TensorProto.INT32: "int",
    TensorProto.BOOL: "bool",
    TensorProto.UINT8: "byte",
}
_KNOWN = OPERATORS | LAYERS


def read_model(model: onnx.ModelProto) -> tuple[dict[str, Value], list[Value]]:
    """Its inputs by name, and its outputs, which are all float."""
    graph = model.graph
    types = {entry.name: entry.type.tensor_type for entry in (*graph.value_info, *graph.input, *graph.output)}
    shapes = {name: tuple(axis.dim_value for axis in kind.shape.dim) for name, kind in types.items()}
    inputs = {e.name: Value(shapes[e.name], kind=_KINDS[types[e.name].elem_type]) for e in graph.input}
    values = inputs | {tensor.name: _constant(tensor) for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type not in _KNOWN:
            raise UnsupportedError(f"the operator {node.op_type}")
        operands = [values[name] if name else None for name in node.input]
        settings = {setting.name: helper.get_attribute_value(setting) for setting in node.attribute}
        for position, name in enumerate(node.output):
            kind = _KINDS[types[name].elem_type]
            call = Call(operands, settings, [shapes[output] for output in node.output], position, kind)
            values[name] = _KNOWN[node.op_type](call)
            assert values[name].shape == call.shape, node.name
    # A copy each, as an output may be an input, or the same value as another.
    return inputs, [pointwise("{0}", values[entry.name]) for entry in graph.output]


def _constant(tensor: TensorProto) -> Value:
    numbers = numpy_helper.to_array(tensor)
    if _KINDS[tensor.data_type] == "int":
        limits = np.iinfo(np.int32)
        numbers = np.asarray(numbers.clip(limits.min, limits.max), np.int32)
    return Value(numbers.shape, kind=_KINDS[tensor.data_type], constant=numbers)
