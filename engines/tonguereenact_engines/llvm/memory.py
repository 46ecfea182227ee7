"""Where each element of a stored tensor lies."""

import math
from collections.abc import Sequence

import numpy as np

from tonguereenact_engines.graph.indices import Index, weighted
from tonguereenact_engines.llvm.tensors import Constant, Shape, Tensor

BYTES = {"float": 4, "half": 2, "i8": 1}
_LINE_BYTES = 64


def extents(tensor: Tensor) -> Shape:
    """Its shape with its margins."""
    return tuple(length + 2 * margin for length, margin in zip(tensor.shape, _margins(tensor), strict=True))


def offset(tensor: Tensor, place: Sequence[Index]) -> Index:
    lengths, margins = extents(tensor), _margins(tensor)
    parts, stride, start = [], 1, 0
    for axis in reversed(tensor.order):
        parts.append((place[axis], stride))
        start += margins[axis] * stride
        stride *= lengths[axis]
    return weighted(parts, start)


def laid_out(tensor: Constant) -> np.ndarray:
    """Its values as a kernel reads them, viewed as `floats(tensor)` floats."""
    values = tensor.values.astype(f"f{BYTES[tensor.element]}").transpose(tensor.order).ravel()
    return np.pad(values, (0, floats(tensor) * 4 // values.itemsize - len(values))).view(np.float32)


def floats(tensor: Tensor) -> int:
    """The room that it takes, in whole cache lines."""
    return -(-math.prod(extents(tensor)) * BYTES[tensor.element] // _LINE_BYTES) * _LINE_BYTES // 4


def _margins(tensor: Tensor) -> Shape:
    return (0, 0, tensor.margin, tensor.margin) if tensor.margin else (0,) * len(tensor.shape)
