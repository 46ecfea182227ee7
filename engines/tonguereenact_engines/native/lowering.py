"""ONNX's operators as tensors. Whole numbers and truth values are held as floats, like everything else."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tonguereenact_engines.native import functions, products, sampling
from tonguereenact_engines.native.code import Code, Value
from tonguereenact_engines.native.indices import Index, Place, fixed
from tonguereenact_engines.native.program import UnsupportedError
from tonguereenact_engines.native.tensors import (
    Constant,
    Input,
    Joined,
    Shape,
    Tensor,
    Use,
    View,
    broadcast,
    constant,
    elementwise,
    reshaped,
    transposed,
    view,
)

_ELEMENTS = {TensorProto.FLOAT: "float", TensorProto.UINT8: "i8"}
_SERIES_OPERATIONS = 10  # about what a function such as exp costs


@dataclass(frozen=True)
class Node:
    kind: str
    inputs: list[Any]  # tensors, and None for one that is left out
    shapes: list[Shape]  # of its outputs
    options: dict[str, Any]

    @property
    def shape(self) -> Shape:
        return self.shapes[0]

    def known(self, position: int, default: Any = None) -> Any:
        """The values of an input that must be constant."""
        given = self.inputs[position] if position < len(self.inputs) else None
        if given is not None and not isinstance(given, Constant):
            raise UnsupportedError(f"{self.kind} with a computed input {position}")
        return default if given is None else given.values

    def require(self, **supported: Any) -> None:
        for name, value in supported.items():
            if self.options.get(name, value) != value:
                raise UnsupportedError(f"{self.kind} with {name} {self.options[name]}")

    def both_ways(self, name: str) -> int:
        """An option that must be the same for rows and for columns."""
        first = self.options.get(name, [1])[0]
        self.require(**{name: [first, first]})
        return first


def lower(model: onnx.ModelProto) -> list[Tensor]:
    """The outputs of an export, whose inputs are named by their position."""
    graph = model.graph
    types = {value.name: value.type.tensor_type for value in [*graph.input, *graph.value_info, *graph.output]}
    shapes = {name: tuple(axis.dim_value for axis in kind.shape.dim) for name, kind in types.items()}
    tensors: dict[str, Tensor] = {
        each.name: constant(numpy_helper.to_array(each)) for each in graph.initializer
    }
    for name in (value.name for value in graph.input):
        if types[name].elem_type not in _ELEMENTS:
            raise UnsupportedError("an input that is neither float32 nor uint8")
        position, element = int(name.removeprefix("input_")), _ELEMENTS[types[name].elem_type]
        tensors[name] = Input(
            shapes[name], (), tuple(range(len(shapes[name]))), position=position, element=element
        )
    if any(types[value.name].elem_type != TensorProto.FLOAT for value in graph.output):
        raise UnsupportedError("an output that is not float32")

    for entry in graph.node:
        if entry.op_type not in _OPERATORS or not all(
            name in shapes and all(shapes[name]) for name in entry.output
        ):
            raise UnsupportedError(f"the operator {entry.op_type}")
        if entry.op_type == "Div" and types[entry.output[0]].elem_type != TensorProto.FLOAT:
            raise UnsupportedError("a division of whole numbers")
        options = {each.name: helper.get_attribute_value(each) for each in entry.attribute}
        inputs = [tensors.get(name) for name in entry.input]
        node = Node(entry.op_type, inputs, [shapes[name] for name in entry.output], options)
        results = _OPERATORS[node.kind](node)
        results = results if isinstance(results, list) else [results]
        if [result.shape for result in results] != node.shapes:
            raise UnsupportedError(f"this form of {node.kind}")
        tensors |= zip(entry.output, results, strict=True)
    return [tensors[value.name] for value in graph.output]


def _each(function: Callable[..., Value], operations: int = 1) -> Callable[[Node], Tensor]:
    return lambda node: elementwise(function, *node.inputs, operations=operations)


def _test(name: str) -> Callable[[Node], Tensor]:
    return _each(lambda first, second: first.compare(name, second).choose(1, 0))


def _clip(node: Node) -> Tensor:
    result = node.inputs[0]
    for function, bound in zip((Value.at_least, Value.at_most), node.inputs[1:], strict=False):
        result = result if bound is None else elementwise(function, result, bound)
    return result


def _power(node: Node) -> Tensor:
    base, exponent = node.inputs
    if isinstance(exponent, Constant) and exponent.size == 1:
        return elementwise(lambda x: functions.power(x, exponent.values.item()), base)
    return elementwise(functions.power, base, exponent, operations=2 * _SERIES_OPERATIONS)


def _cast(node: Node) -> Tensor:
    if node.options["to"] == TensorProto.FLOAT:
        return node.inputs[0]
    if node.options["to"] == TensorProto.BOOL:
        return elementwise(lambda x: x.compare("une", 0).choose(1, 0), node.inputs[0])
    node.require(to=TensorProto.INT64)
    return elementwise(lambda x: x.intrinsic("trunc"), node.inputs[0])


def _leaky_relu(node: Node) -> Tensor:
    slope = node.options.get("alpha", 0.01)
    return elementwise(lambda x: x.compare("ogt", 0).choose(x, x * slope), node.inputs[0], operations=2)


def _sliced(source: Tensor, shape: Shape, starts: dict[int, int], steps: dict[int, int]) -> Tensor:
    def where(_: Code, place: Place) -> list[Index]:
        return [index * steps.get(axis, 1) + starts.get(axis, 0) for axis, index in enumerate(place)]

    return source if shape == source.shape else view(source, shape, where)


def _slice(node: Node) -> Tensor:
    source, firsts = node.inputs[0], node.known(1)
    axes = [int(axis) % len(source.shape) for axis in node.known(3, range(len(firsts)))]
    steps = dict(zip(axes, map(int, node.known(4, [1] * len(axes))), strict=True))
    if min(steps.values()) < 1:
        raise UnsupportedError("a slice that runs backwards")
    starts = {
        axis: slice(int(first), None).indices(source.shape[axis])[0]
        for axis, first in zip(axes, firsts, strict=True)
    }
    return _sliced(source, node.shape, starts, steps)


def _split(node: Node) -> list[Tensor]:
    axis = node.options.get("axis", 0) % len(node.shape)
    return [
        _sliced(node.inputs[0], shape, {axis: sum(earlier[axis] for earlier in node.shapes[:part])}, {})
        for part, shape in enumerate(node.shapes)
    ]


def _gather(node: Node) -> Tensor:
    source, table = node.inputs
    axis = node.options.get("axis", 0) % len(source.shape)
    if isinstance(table, Constant) and not table.shape:
        index = fixed(int(table.values) % source.shape[axis])
        return view(source, node.shape, lambda _, place: (*place[:axis], index, *place[axis:]))
    return sampling.gathered(source, table, axis)


def _gather_rows(node: Node) -> Tensor:
    source, table = node.inputs
    node.require(batch_dims=0)
    if table.shape[-1] != 1:
        raise UnsupportedError("GatherND along several axes")
    return sampling.gathered(source, reshaped(table, table.shape[:-1]), 0)


def _joined(parts: list[Tensor], axis: int) -> Tensor:
    shape = list(parts[0].shape)
    shape[axis] = sum(part.shape[axis] for part in parts)
    return Joined(tuple(shape), [(part, Use.ONCE) for part in parts], axis=axis)


def _expanded(source: Tensor, shape: Shape) -> Tensor:
    return view(source, shape, lambda _, place: broadcast(source.shape, place))


def _pad(node: Node) -> Tensor:
    node.require(mode=b"constant")
    result, pads, filling = node.inputs[0], node.known(1), constant(np.reshape(node.known(2, 0), ()))
    if pads.min() < 0 or len(pads) != 2 * len(node.shape):
        raise UnsupportedError("this form of Pad")
    for axis, lengths in enumerate(pads.reshape(2, -1).T.tolist()):
        before, after = (
            [_expanded(filling, (*result.shape[:axis], length, *result.shape[axis + 1 :]))] if length else []
            for length in lengths
        )
        result = _joined([*before, result, *after], axis) if any(lengths) else result
    return result


def _depth_to_space(node: Node) -> Tensor:
    if node.options.get("mode") != b"CRD":
        raise UnsupportedError("DepthToSpace in TensorFlow's order")
    return _unfolded(node.inputs[0], node.options["blocksize"], node.shape)


def _unfolded(cells: Tensor, block: int, shape: Shape) -> Tensor:
    def where(code: Code, place: Place) -> Place:
        (y, down), (x, across) = (code.divide(index, block) for index in place[2:])
        return place[0], (place[1] * block + down) * block + across, y, x

    return view(cells, shape, where)


def _sum(source: Tensor, axes: list[int]) -> Tensor:
    return products.reduced(source, axes, Value.__add__, 0)


def _mean(source: Tensor, axes: list[int]) -> Tensor:
    count = math.prod(source.shape[axis] for axis in axes)
    return elementwise(lambda total: total * (1 / count), _sum(source, axes))


def _length(source: Tensor, axes: list[int]) -> Tensor:
    return elementwise(
        lambda total: total.intrinsic("sqrt"), _sum(elementwise(lambda x: x * x, source), axes)
    )


def _greatest(source: Tensor, axes: list[int]) -> Tensor:
    return products.reduced(source, axes, Value.at_least, -math.inf)


def _least(source: Tensor, axes: list[int]) -> Tensor:
    return products.reduced(source, axes, Value.at_most, math.inf)


def _over_axes(function: Callable[[Tensor, list[int]], Tensor]) -> Callable[[Node], Tensor]:
    def lowered(node: Node) -> Tensor:
        node.require(noop_with_empty_axes=0)
        rank = len(node.inputs[0].shape)
        axes = [int(axis) % rank for axis in node.known(1, [])] or list(range(rank))
        return reshaped(function(node.inputs[0], axes), node.shape)

    return lowered


def _softmax(node: Node) -> Tensor:
    source, axes = node.inputs[0], [node.options.get("axis", -1) % len(node.shape)]
    odds = elementwise(
        lambda x, top: functions.exp(x - top), source, _greatest(source, axes), operations=_SERIES_OPERATIONS
    )
    return elementwise(Value.__truediv__, odds, _sum(odds, axes))


def _by_channel(values: np.ndarray, rank: int) -> Tensor:
    return constant(values.reshape(1, -1, *[1] * (rank - 2)))


def _scaled_by_channel(source: Tensor, scale: np.ndarray, shift: np.ndarray) -> Tensor:
    factors = (_by_channel(values, len(source.shape)) for values in (scale, shift))
    return elementwise(lambda x, times, plus: x * times + plus, source, *factors)


def _batch_norm(node: Node) -> Tensor:
    node.require(training_mode=0)
    scale, shift, mean, variance = map(node.known, range(1, 5))
    scale = scale / np.sqrt(variance + node.options.get("epsilon", 1e-5))
    return _scaled_by_channel(node.inputs[0], scale, shift - mean * scale)


def _group_norm(node: Node) -> Tensor:
    """torch exports it as an instance norm of a reshaped image, which would undo the channels' layout."""
    groups, epsilon = node.shape[1], node.options.get("epsilon", 1e-5)
    image = node.inputs[0].reshapes if isinstance(node.inputs[0], View) else None
    if image is None or len(image.shape) != 4 or image.shape[0] != 1 or image.shape[1] % groups:
        raise UnsupportedError("an instance norm that is no group norm")
    size = image.shape[1] // groups
    averaging = constant(np.kron(np.eye(groups), np.full((size, size), 1 / size)))

    def group_mean(values: Tensor) -> Tensor:
        channels = reshaped(_mean(values, [2, 3]), (1, groups * size))
        return reshaped(products.matrix_product(channels, averaging), (1, groups * size, 1, 1))

    centred = elementwise(Value.__sub__, image, group_mean(image))
    variance = group_mean(elementwise(lambda x: x * x, centred))
    inverse = elementwise(lambda x: 1 / (x + epsilon).intrinsic("sqrt"), variance)
    scale, shift = (node.known(position).repeat(size) for position in (1, 2))
    return reshaped(
        _scaled_by_channel(elementwise(Value.__mul__, centred, inverse), scale, shift), node.shape
    )


def _convolution(node: Node) -> Tensor:
    node.require(dilations=[1, 1], auto_pad=b"NOTSET")
    stride, pads = node.both_ways("strides"), node.options.get("pads", [0] * 4)
    return _biased(
        products.convolution(node.inputs[0], node.known(1), node.shape, stride, pads), node.known(2)
    )


def _transposed_convolution(node: Node) -> Tensor:
    image, kernel, block = node.inputs[0], node.known(1), node.both_ways("strides")
    node.require(dilations=[1, 1], group=1, pads=[0] * 4, output_padding=[0, 0])
    if kernel.shape[2:] != (block, block):
        raise UnsupportedError("a transposed convolution whose windows overlap")
    kernel = kernel.reshape(len(kernel), -1).T[..., None, None]
    cells = products.convolution(image, kernel, (image.shape[0], len(kernel), *image.shape[2:]), 1, [0] * 4)
    return _biased(_unfolded(cells, block, node.shape), node.known(2))


def _biased(image: Tensor, bias: np.ndarray | None) -> Tensor:
    return image if bias is None else elementwise(Value.__add__, image, _by_channel(bias, 4), operations=0)


def _matrix_product(node: Node) -> Tensor:
    left, right = node.inputs
    left = reshaped(left, (1, *left.shape)) if len(left.shape) == 1 else left
    right = reshaped(right, (*right.shape, 1)) if len(right.shape) == 1 else right
    return reshaped(products.matrix_product(left, right), node.shape)


def _linear(node: Node) -> Tensor:
    node.require(alpha=1, beta=1, transA=0)
    weights = node.known(1).T if node.options.get("transB") else node.known(1)
    result = products.matrix_product(node.inputs[0], constant(weights))
    return elementwise(Value.__add__, result, constant(node.known(2, 0.0)), operations=0)


def _max_pool(node: Node) -> Tensor:
    node.require(dilations=[1, 1], auto_pad=b"NOTSET", ceil_mode=0)
    side, stride = node.both_ways("kernel_shape"), node.both_ways("strides")
    return sampling.max_pooled(node.inputs[0], node.shape, side, stride, node.options.get("pads", [0] * 4))


def _resize(node: Node) -> Tensor:
    node.require(antialias=0)
    image = node.inputs[0]
    sides = list(zip(image.shape[2:], node.shape[2:], strict=True))
    match node.options.get("mode"), node.options.get("coordinate_transformation_mode"):
        case b"linear", b"half_pixel" if all(old == 2 * new for old, new in sides):
            return sampling.halved(image, node.shape)
        case b"linear", b"half_pixel" if all(new % old == 0 for old, new in sides):
            places = [(np.arange(new) + 0.5) * old / new - 0.5 for old, new in sides]
        case b"linear", b"align_corners":
            places = [np.linspace(0, old - 1, new) for old, new in sides]
        case b"nearest", b"asymmetric" if node.options.get("nearest_mode") == b"floor":
            places = [np.arange(new) * old // new for old, new in sides]
        case _:
            raise UnsupportedError("this form of Resize")
    return sampling.interpolated(image, *places)


def _grid_sample(node: Node) -> Tensor:
    node.require(align_corners=0, mode=b"linear", padding_mode=b"zeros")
    return sampling.grid_sampled(*node.inputs)


_SERIES = ("Exp", "Log", "Sigmoid", "Tanh", "Sin", "Cos", "Asin", "Atan")
_OPERATORS: dict[str, Callable[[Node], Any]] = {
    "Add": _each(Value.__add__),
    "Sub": _each(Value.__sub__),
    "Mul": _each(Value.__mul__),
    "Div": _each(Value.__truediv__),
    "Neg": _each(lambda x: x * -1),
    "Reciprocal": _each(lambda x: 1 / x),
    "Abs": _each(lambda x: x.intrinsic("fabs")),
    "Sqrt": _each(lambda x: x.intrinsic("sqrt")),
    "Floor": _each(lambda x: x.intrinsic("floor")),
    "Max": _each(lambda *values: reduce(Value.at_least, values)),
    "Min": _each(lambda *values: reduce(Value.at_most, values)),
    "Relu": _each(lambda x: x.at_least(0)),
    "LeakyRelu": _leaky_relu,
    "HardSwish": _each(lambda x: x * (x * (1 / 6) + 0.5).at_least(0).at_most(1), 4),
    "Clip": _clip,
    "Pow": _power,
    **{kind: _each(getattr(functions, kind.lower()), _SERIES_OPERATIONS) for kind in _SERIES},
    "Equal": _test("oeq"),
    "Less": _test("olt"),
    "LessOrEqual": _test("ole"),
    "Greater": _test("ogt"),
    "GreaterOrEqual": _test("oge"),
    "And": _each(Value.at_most),
    "Or": _each(Value.at_least),
    "Not": _each(lambda x: 1 - x),
    "Where": _each(lambda test, first, second: test.compare("one", 0).choose(first, second)),
    "Cast": _cast,
    **dict.fromkeys(
        ["Identity", "Reshape", "Squeeze", "Unsqueeze"], lambda node: reshaped(node.inputs[0], node.shape)
    ),
    "Transpose": lambda node: transposed(node.inputs[0], node.options["perm"]),
    "Expand": lambda node: _expanded(node.inputs[0], node.shape),
    "Slice": _slice,
    "Split": _split,
    "Gather": _gather,
    "GatherND": _gather_rows,
    "Concat": lambda node: _joined(node.inputs, node.options["axis"] % len(node.shape)),
    "Pad": _pad,
    "DepthToSpace": _depth_to_space,
    "ReduceSum": _over_axes(_sum),
    "ReduceMean": _over_axes(_mean),
    "ReduceL2": _over_axes(_length),
    "ReduceMax": _over_axes(_greatest),
    "ReduceMin": _over_axes(_least),
    "Softmax": _softmax,
    "BatchNormalization": _batch_norm,
    "InstanceNormalization": _group_norm,
    "Conv": _convolution,
    "ConvTranspose": _transposed_convolution,
    "MatMul": _matrix_product,
    "Gemm": _linear,
    "MaxPool": _max_pool,
    "Resize": _resize,
    "GridSample": _grid_sample,
}
