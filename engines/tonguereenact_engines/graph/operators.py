"""The operators that move elements about, sum over them, or are a network's layers."""

import math
from collections.abc import Callable, Sequence
from operator import add, truediv

import numpy as np

from tonguereenact_engines.graph.backend import Backend, Fold, Resampling, Shape, T
from tonguereenact_engines.graph.elementwise import SERIES_OPERATIONS, Operator
from tonguereenact_engines.graph.indices import Index, IndexCode, Place, broadcast, divide, fixed
from tonguereenact_engines.graph.node import Node, UnsupportedError

_RESAMPLINGS: dict[tuple[bytes, bytes], Resampling] = {
    (b"nearest", b"asymmetric"): "nearest",
    (b"linear", b"half_pixel"): "linear",
    (b"linear", b"align_corners"): "linear between corners",
}


def expanded(backend: Backend[T], source: T, shape: Shape) -> T:
    return backend.view(source, shape, lambda _, place: broadcast(source.shape, place))


def mean(backend: Backend[T], source: T, axes: Sequence[int]) -> T:
    count = math.prod(source.shape[axis] for axis in axes)
    return backend.elementwise(lambda total: total * (1 / count), backend.reduced(source, axes, "sum"))


def scaled_by_channel(backend: Backend[T], source: T, scale: np.ndarray, shift: np.ndarray) -> T:
    factors = (_by_channel(backend, values, len(source.shape)) for values in (scale, shift))
    return backend.elementwise(lambda x, times, plus: x * times + plus, source, *factors)


def _by_channel(backend: Backend[T], values: np.ndarray, rank: int) -> T:
    return backend.constant(values.reshape(1, -1, *[1] * (rank - 2)))


def _part(node: Node, shape: Shape, starts: dict[int, int], steps: dict[int, int]) -> object:
    source = node.inputs[0]

    def where(code: IndexCode, place: Place) -> list[Index]:
        moved = (index * steps.get(axis, 1) + starts.get(axis, 0) for axis, index in enumerate(place))
        # An index that counts down becomes a variable of its own, as only those that count up are divided.
        return [
            code.clamped(index, source.shape[axis] - 1) if steps.get(axis, 1) < 0 else index
            for axis, index in enumerate(moved)
        ]

    is_whole = shape == source.shape and min(steps.values(), default=1) > 0
    return source if is_whole else node.backend.view(source, shape, where)


def _slice(node: Node) -> object:
    lengths, firsts = node.inputs[0].shape, node.known(1)
    axes = [int(axis) % len(lengths) for axis in node.known(3, range(len(firsts)))]
    steps = dict(zip(axes, map(int, node.known(4, [1] * len(axes))), strict=True))
    starts = {
        axis: range(lengths[axis])[int(first) :: steps[axis]].start
        for axis, first in zip(axes, firsts, strict=True)
    }
    return _part(node, node.shape, starts, steps)


def _split(node: Node) -> list[object]:
    axis = node.axis()
    return [
        _part(node, shape, {axis: sum(earlier[axis] for earlier in node.shapes[:part])}, {})
        for part, shape in enumerate(node.shapes)
    ]


def _gather(node: Node) -> object:
    (source, table), axis = node.inputs, node.axis()
    if not table.shape and (wanted := node.backend.values_of(table)) is not None:
        index = fixed(int(wanted) % source.shape[axis])
        return node.backend.view(source, node.shape, lambda _, place: (*place[:axis], index, *place[axis:]))
    return node.backend.gathered(source, table, axis)


def _gather_rows(node: Node) -> object:
    source, table = node.inputs
    node.require(batch_dims=0)
    if table.shape[-1] != 1:
        raise UnsupportedError("GatherND along several axes")
    return node.backend.gathered(source, node.backend.reshaped(table, table.shape[:-1]), 0)


def _pad(node: Node) -> object:
    node.require(mode=b"constant")
    pads = node.known(1).tolist()
    if min(pads) < 0 or len(pads) != 2 * len(node.shape):
        raise UnsupportedError("this form of Pad")
    return node.backend.padded(node.inputs[0], pads, np.asarray(node.known(2, 0)).item())


def _depth_to_space(node: Node) -> object:
    if node.options.get("mode") != b"CRD":
        raise UnsupportedError("DepthToSpace in TensorFlow's order")
    return _unfolded(node.backend, node.inputs[0], node.options["blocksize"], node.shape)


def _unfolded(backend: Backend[T], cells: T, block: int, shape: Shape) -> T:
    def where(code: IndexCode, place: Place) -> Place:
        (y, down), (x, across) = (divide(code, index, block) for index in place[2:])
        return place[0], (place[1] * block + down) * block + across, y, x

    return backend.view(cells, shape, where)


def _over_axes(function: Callable[[Backend[T], T, Sequence[int]], T]) -> Operator:
    def operator(node: Node) -> object:
        node.require(noop_with_empty_axes=0)
        rank = len(node.inputs[0].shape)
        axes = [int(axis) % rank for axis in node.known(1, [])] or list(range(rank))
        return node.backend.reshaped(function(node.backend, node.inputs[0], axes), node.shape)

    return operator


def _folded(fold: Fold) -> Operator:
    return _over_axes(lambda backend, source, axes: backend.reduced(source, axes, fold))


def _length(backend: Backend[T], source: T, axes: Sequence[int]) -> T:
    squares = backend.reduced(backend.elementwise(lambda x: x * x, source), axes, "sum")
    return backend.elementwise(lambda total: total.apply("sqrt"), squares)


def _softmax(node: Node) -> object:
    backend, source, axes = node.backend, node.inputs[0], [node.axis(-1)]
    greatest = backend.reduced(source, axes, "max")
    odds = backend.elementwise(
        lambda x, top: (x - top).apply("exp"), source, greatest, operations=SERIES_OPERATIONS
    )
    return backend.elementwise(truediv, odds, backend.reduced(odds, axes, "sum"))


def _batch_norm(node: Node) -> object:
    node.require(training_mode=0)
    scale, shift, average, variance = map(node.known, range(1, 5))
    scale = scale / np.sqrt(variance + node.options.get("epsilon", 1e-5))
    return scaled_by_channel(node.backend, node.inputs[0], scale, shift - average * scale)


def _instance_norm(node: Node) -> object:
    epsilon = node.options.get("epsilon", 1e-5)
    return node.backend.instance_norm(node.inputs[0], node.known(1), node.known(2), epsilon)


def _convolution(node: Node) -> object:
    node.require(dilations=[1, 1], auto_pad=b"NOTSET")
    stride, pads = node.both_ways("strides"), node.options.get("pads", [0] * 4)
    return _biased(node, node.backend.convolution(node.inputs[0], node.known(1), node.shape, stride, pads))


def _transposed_convolution(node: Node) -> object:
    image, kernel, block = node.inputs[0], node.known(1), node.both_ways("strides")
    node.require(dilations=[1, 1], group=1, pads=[0] * 4, output_padding=[0, 0])
    if kernel.shape[2:] != (block, block):
        raise UnsupportedError("a transposed convolution whose windows overlap")
    kernel = kernel.reshape(len(kernel), -1).T[..., None, None]
    shape = (image.shape[0], len(kernel), *image.shape[2:])
    cells = node.backend.convolution(image, kernel, shape, 1, [0] * 4)
    return _biased(node, _unfolded(node.backend, cells, block, node.shape))


def _biased(node: Node, image: T) -> T:
    if (bias := node.known(2)) is None:
        return image
    return node.backend.elementwise(add, image, _by_channel(node.backend, bias, 4), operations=0)


def _matrix_product(node: Node) -> object:
    backend, (left, right) = node.backend, node.inputs
    left = backend.reshaped(left, (1, *left.shape)) if len(left.shape) == 1 else left
    right = backend.reshaped(right, (*right.shape, 1)) if len(right.shape) == 1 else right
    return backend.reshaped(backend.matrix_product(left, right), node.shape)


def _linear(node: Node) -> object:
    node.require(alpha=1, beta=1, transA=0)
    backend, (left, right) = node.backend, node.inputs[:2]
    result = backend.matrix_product(
        left, backend.transposed(right, (1, 0)) if node.options.get("transB") else right
    )
    return backend.elementwise(add, result, backend.constant(np.asarray(node.known(2, 0.0))), operations=0)


def _max_pool(node: Node) -> object:
    node.require(dilations=[1, 1], auto_pad=b"NOTSET", ceil_mode=0)
    side, stride = node.both_ways("kernel_shape"), node.both_ways("strides")
    return node.backend.max_pooled(
        node.inputs[0], node.shape, side, stride, node.options.get("pads", [0] * 4)
    )


def _resize(node: Node) -> object:
    node.require(antialias=0)
    placing = node.options.get("coordinate_transformation_mode", b"")
    if placing == b"pytorch_half_pixel" and 1 not in node.shape[2:]:  # torch 2.11's name, and the same there
        placing = b"half_pixel"
    how = _RESAMPLINGS.get((node.options.get("mode", b""), placing))
    if how is None or len(node.shape) != 4:
        raise UnsupportedError("this form of Resize")
    if how == "nearest" and node.options.get("nearest_mode") != b"floor":
        raise UnsupportedError("a Resize that rounds to the nearest pixel")
    # A scale that gives no whole size places the samples by itself, and not by the two sizes.
    scales = node.known(2, ())
    if len(scales) and not np.allclose(np.multiply(scales, node.inputs[0].shape), node.shape):
        raise UnsupportedError("a Resize by a scale that gives no whole size")
    return node.backend.resized(node.inputs[0], node.shape, how)


def _grid_sample(node: Node) -> object:
    node.require(align_corners=0, mode=b"linear", padding_mode=b"zeros")
    return node.backend.grid_sampled(*node.inputs)


OPERATORS: dict[str, Operator] = {
    **dict.fromkeys(
        ["Identity", "Reshape", "Squeeze", "Unsqueeze", "Flatten"],
        lambda node: node.backend.reshaped(node.inputs[0], node.shape),
    ),
    "Transpose": lambda node: node.backend.transposed(node.inputs[0], node.options["perm"]),
    "Expand": lambda node: expanded(node.backend, node.inputs[0], node.shape),
    "Slice": _slice,
    "Split": _split,
    "Gather": _gather,
    "GatherND": _gather_rows,
    "Concat": lambda node: node.backend.joined(node.inputs, node.axis()),
    "Pad": _pad,
    "DepthToSpace": _depth_to_space,
    "ReduceSum": _folded("sum"),
    "ReduceMax": _folded("max"),
    "ReduceMin": _folded("min"),
    "ReduceMean": _over_axes(mean),
    "ReduceL2": _over_axes(_length),
    "Softmax": _softmax,
    "BatchNormalization": _batch_norm,
    "InstanceNormalization": _instance_norm,
    "Conv": _convolution,
    "ConvTranspose": _transposed_convolution,
    "MatMul": _matrix_product,
    "Gemm": _linear,
    "MaxPool": _max_pool,
    "Resize": _resize,
    "GridSample": _grid_sample,
}
