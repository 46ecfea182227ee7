"""An ONNX model as a back end's tensors."""

from typing import Generic, NamedTuple

import onnx
from onnx import TensorProto, helper, numpy_helper

from tonguereenact_engines.graph.backend import Backend, T
from tonguereenact_engines.graph.elementwise import ELEMENTWISE
from tonguereenact_engines.graph.node import Node, UnsupportedError
from tonguereenact_engines.graph.operators import OPERATORS

_KNOWN = ELEMENTWISE | OPERATORS


class Graph(NamedTuple, Generic[T]):
    arguments: dict[int, T]  # by their position among the stage's: an export drops those that it never reads
    results: list[T]


def read_graph(model: onnx.ModelProto, backend: Backend[T]) -> Graph[T]:
    graph = model.graph
    types = {value.name: value.type.tensor_type for value in [*graph.input, *graph.value_info, *graph.output]}
    shapes = {name: tuple(axis.dim_value for axis in kind.shape.dim) for name, kind in types.items()}
    if any(
        types[value.name].elem_type not in (TensorProto.FLOAT, TensorProto.UINT8) for value in graph.input
    ):
        raise UnsupportedError("an input that is neither float32 nor uint8")
    if any(types[value.name].elem_type != TensorProto.FLOAT for value in graph.output):
        raise UnsupportedError("an output that is not float32")

    tensors = {each.name: backend.constant(numpy_helper.to_array(each)) for each in graph.initializer}
    arguments = {}
    for name in (value.name for value in graph.input):
        position, is_bytes = int(name.removeprefix("input_")), types[name].elem_type == TensorProto.UINT8
        tensors[name] = arguments[position] = backend.argument(position, shapes[name], is_bytes)

    for entry in graph.node:
        is_static = all(name in shapes and all(shapes[name]) for name in entry.output)
        if entry.op_type not in _KNOWN or not is_static:
            raise UnsupportedError(f"the operator {entry.op_type}")
        if entry.op_type == "Div" and types[entry.output[0]].elem_type != TensorProto.FLOAT:
            raise UnsupportedError("a division of whole numbers")
        options = {each.name: helper.get_attribute_value(each) for each in entry.attribute}
        inputs = [tensors.get(name) for name in entry.input]
        node = Node(entry.op_type, inputs, [shapes[name] for name in entry.output], options, backend)
        results = _KNOWN[node.kind](node)
        results = results if isinstance(results, list) else [results]
        if [result.shape for result in results] != node.shapes:
            raise UnsupportedError(f"this form of {node.kind}")
        tensors |= zip(entry.output, results, strict=True)
    return Graph(arguments, [tensors[value.name] for value in graph.output])
