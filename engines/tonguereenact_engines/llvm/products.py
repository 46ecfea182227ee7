"""Convolutions, matrix products and other sums over axes."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import product

import numpy as np

from tonguereenact_engines.graph.indices import Index, Place, broadcast, divide, fixed
from tonguereenact_engines.graph.node import UnsupportedError
from tonguereenact_engines.llvm import winograd
from tonguereenact_engines.llvm.code import Value
from tonguereenact_engines.llvm.tensors import (
    CHANNELS_LAST,
    FEW,
    Constant,
    Formula,
    Reader,
    Reduction,
    Shape,
    Tensor,
    Use,
    View,
    constant,
    copied,
    elementwise,
)

_UNROLLED = 4  # terms that are written out, so that their sum fuses like any formula
_NARROW = 16  # output channels
# So many weights, each used for so few pixels, take longer to fetch than to use. They are kept as float16.
_STREAMED, _FEW_PIXELS, _HALF_LIMIT = 8192, 144, 6e4
_WEIGHT_BLOCK = 32  # output channels whose weights lie together, to be read as one stream


def convolution(image: Tensor, kernel: np.ndarray, shape: Shape, stride: int, pads: Sequence[int]) -> Tensor:
    outputs, inputs, height, width = kernel.shape
    depthwise = inputs == 1 and outputs == image.shape[1]
    if not depthwise and inputs != image.shape[1]:
        raise UnsupportedError("a convolution in groups")
    if depthwise and (height, width, stride, max(pads)) == (1, 1, 1, 0):
        return elementwise(Value.__mul__, image, constant(kernel.reshape(1, -1, 1, 1)))
    if max(pads):
        image = image if type(image) in (Formula, Reduction, winograd.Winograd) else copied(image)
        image.margin = max(image.margin, *pads)
    if winograd.suits(kernel, shape, stride, pads):
        return winograd.convolution(image, kernel, shape)
    block = _WEIGHT_BLOCK if outputs % (2 * _WEIGHT_BLOCK) == 0 and not depthwise else outputs
    weights = constant(kernel.reshape(-1, block, inputs, height, width), (0, 3, 4, 2, 1))

    if kernel.size > _STREAMED and shape[2] * shape[3] <= _FEW_PIXELS and np.abs(kernel).max() < _HALF_LIMIT:
        weights.element = "half"
    # With one vector of outputs, each multiply-add needs a load, unless a row of taps shares its pixels.
    unrolled = width if outputs <= _NARROW and not depthwise else 1

    def term(read: Reader, place: Place, steps: Place) -> Value:
        (batch, output, y, x), (down, across, channel, further) = place, steps
        across += further
        under = y * stride + down + -pads[0], x * stride + across + -pads[1]
        blocked = (fixed(0), output) if block == outputs else divide(read.code, output, block)
        pixel = read(image, (batch, output if depthwise else channel, *under))
        return pixel * read(weights, (*blocked, channel, down, across))

    sources = [(image, Use.REPEATEDLY), (weights, Use.REPEATEDLY)]
    steps = (height, width // unrolled, inputs)
    result = Reduction(shape, sources, CHANNELS_LAST, steps=steps, term=term, unrolled=unrolled)
    result.operations = result.size * height * width * inputs
    result.along_steps = outputs == 1 and image.order == CHANNELS_LAST
    return written_out(result) if depthwise else result


def matrix_product(left: Tensor, right: Tensor) -> Tensor:
    """Both have at least two axes. The zeros of a constant's band, such as a resampler's, are skipped."""
    shape = (*np.broadcast_shapes(left.shape[:-2], right.shape[:-2]), left.shape[-2], right.shape[-1])
    depth = left.shape[-1]

    def term(read: Reader, place: Place, steps: Place) -> Value:
        *batch, row, column = place
        first = read(left, broadcast(left.shape, (*batch, row, steps[0])))
        return first * read(right, broadcast(right.shape, (*batch, steps[0], column)))

    result = Reduction(shape, steps=(depth,), term=term, operations=math.prod(shape) * depth)
    result.along_steps = max(shape) < FEW < depth
    if isinstance(left, Constant) and len(left.shape) == 2:
        left = constant(left.values, (0, 1) if result.along_steps else (1, 0))
        result.band = len(shape) - 2, left.values != 0
    elif isinstance(right, Constant) and len(right.shape) == 2:
        result.band = len(shape) - 1, right.values.T != 0
    elif isinstance(right, View) and depth > _UNROLLED:
        right = copied(right)  # transposed once, and not by every row that reads it
    if result.band:
        result.operations = round(result.operations * result.band[1].mean())
    result.sources = [(left, Use.REPEATEDLY), (right, Use.REPEATEDLY)]
    return written_out(result) if depth <= _UNROLLED else result


def reduced(
    source: Tensor, axes: Sequence[int], combine: Callable[[Value, Value], Value], start: float
) -> Tensor:
    """The axes are kept, with one element each."""
    looped = [axis for axis in source.long_axes if axis in axes]
    shape = tuple(1 if axis in axes else length for axis, length in enumerate(source.shape))

    def term(read: Reader, place: Place, steps: Place) -> Value:
        stepped: dict[int, Index] = dict(zip(looped, steps, strict=False))
        return read(source, [stepped.get(axis, index) for axis, index in enumerate(place)])

    steps = tuple(source.shape[axis] for axis in looped)
    result = Reduction(
        shape,
        [(source, Use.ONCE)],
        steps=steps,
        term=term,
        combine=combine,
        start=start,
        operations=source.size,
    )
    result.along_steps = looped[-1:] == source.long_axes[-1:]
    return written_out(result) if math.prod(steps) <= _UNROLLED else result


def written_out(whole: Reduction) -> Formula:
    def at(read: Reader, place: Place) -> Value:
        steps = product(*map(range, (*whole.steps, whole.unrolled)))
        return reduce(whole.combine, (whole.term(read, place, tuple(map(fixed, step))) for step in steps))

    return Formula(whole.shape, whole.sources, operations=whole.operations, at=at)
