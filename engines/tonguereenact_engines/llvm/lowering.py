"""The graph's primitives as tensors for the CPU."""

import math
from collections.abc import Sequence
from operator import add, mul, sub

import numpy as np
import onnx

from tonguereenact_engines.graph.backend import Fold, Resampling, Shape
from tonguereenact_engines.graph.node import UnsupportedError
from tonguereenact_engines.graph.operators import expanded, mean, scaled_by_channel
from tonguereenact_engines.graph.reader import read_graph
from tonguereenact_engines.llvm import products, sampling
from tonguereenact_engines.llvm.code import Value
from tonguereenact_engines.llvm.tensors import (
    Constant,
    Input,
    Joined,
    Tensor,
    Use,
    View,
    constant,
    elementwise,
    reshaped,
    transposed,
    view,
)

_FOLDS = {"sum": (add, 0), "max": (Value.at_least, -math.inf), "min": (Value.at_most, math.inf)}


def lower(model: onnx.ModelProto) -> list[Tensor]:
    """The outputs of an export."""
    return read_graph(model, _LlvmBackend()).results


class _LlvmBackend:
    constant = staticmethod(constant)
    elementwise = staticmethod(elementwise)
    view = staticmethod(view)
    reshaped = staticmethod(reshaped)
    transposed = staticmethod(transposed)
    gathered = staticmethod(sampling.gathered)
    matrix_product = staticmethod(products.matrix_product)
    convolution = staticmethod(products.convolution)
    max_pooled = staticmethod(sampling.max_pooled)
    grid_sampled = staticmethod(sampling.grid_sampled)

    def argument(self, position: int, shape: Shape, is_bytes: bool) -> Tensor:
        order = tuple(range(len(shape)))
        return Input(shape, (), order, position=position, element="i8" if is_bytes else "float")

    def values_of(self, tensor: Tensor) -> np.ndarray | None:
        return tensor.values if isinstance(tensor, Constant) else None

    def joined(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        shape = list(parts[0].shape)
        shape[axis] = sum(part.shape[axis] for part in parts)
        return Joined(tuple(shape), [(part, Use.ONCE) for part in parts], axis=axis)

    def padded(self, source: Tensor, pads: Sequence[int], filling: float) -> Tensor:
        filler: Tensor = constant(filling)
        for axis, lengths in enumerate(np.reshape(pads, (2, -1)).T.tolist()):
            before, after = (
                [expanded(self, filler, (*source.shape[:axis], length, *source.shape[axis + 1 :]))]
                if length
                else []
                for length in lengths
            )
            source = self.joined([*before, source, *after], axis) if any(lengths) else source
        return source

    def reduced(self, source: Tensor, axes: Sequence[int], fold: Fold) -> Tensor:
        return products.reduced(source, axes, *_FOLDS[fold])

    def resized(self, image: Tensor, shape: Shape, how: Resampling) -> Tensor:
        sides = list(zip(image.shape[2:], shape[2:], strict=True))
        if how == "nearest":
            return sampling.interpolated(image, *(np.arange(new) * old // new for old, new in sides))
        if how == "linear between corners":
            return sampling.interpolated(image, *(np.linspace(0, old - 1, new) for old, new in sides))
        if all(old == 2 * new for old, new in sides):
            return sampling.halved(image, shape)
        return sampling.interpolated(image, *((np.arange(new) + 0.5) * old / new - 0.5 for old, new in sides))

    def instance_norm(self, source: Tensor, scale: np.ndarray, shift: np.ndarray, epsilon: float) -> Tensor:
        """torch exports a group norm as this, of a reshaped image, which would undo the channels' layout."""
        groups, image = source.shape[1], source.reshapes if isinstance(source, View) else None
        if image is None or len(image.shape) != 4 or image.shape[0] != 1 or image.shape[1] % groups:
            raise UnsupportedError("an instance norm that is no group norm")
        size = image.shape[1] // groups
        averaging = constant(np.kron(np.eye(groups), np.full((size, size), 1 / size)))

        def group_mean(values: Tensor) -> Tensor:
            channels = reshaped(mean(self, values, [2, 3]), (1, groups * size))
            return reshaped(products.matrix_product(channels, averaging), (1, groups * size, 1, 1))

        centred: Tensor = elementwise(sub, image, group_mean(image))
        variance = group_mean(elementwise(lambda x: x * x, centred))
        inverse = elementwise(lambda x: 1 / (x + epsilon).apply("sqrt"), variance)
        normal: Tensor = elementwise(mul, centred, inverse)
        return reshaped(scaled_by_channel(self, normal, scale.repeat(size), shift.repeat(size)), source.shape)
