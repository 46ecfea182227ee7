"""Where each element of a stored tensor lies."""

from collections.abc import Sequence

import numpy as np

from tonguereenact_engines.native.indices import Index, fixed
from tonguereenact_engines.native.tensors import Constant, Shape, Tensor

LINE = 16  # floats in a cache line


def extents(tensor: Tensor) -> Shape:
    """Its shape with its margins."""
    return tuple(length + 2 * margin for length, margin in zip(tensor.shape, _margins(tensor), strict=True))


def offset(tensor: Tensor, place: Sequence[Index]) -> Index:
    lengths, margins, total = extents(tensor), _margins(tensor), fixed(0)
    for axis in tensor.order:
        total = total * lengths[axis] + place[axis] + margins[axis]
    return total


def laid_out(tensor: Constant) -> np.ndarray:
    """Its values as a kernel reads them, in whole cache lines."""
    values = tensor.values.astype(np.float32).transpose(tensor.order).ravel()
    return np.pad(values, (0, in_lines(len(values)) - len(values)))


def in_lines(floats: int) -> int:
    return -(-floats // LINE) * LINE


def _margins(tensor: Tensor) -> Shape:
    return (0, 0, tensor.margin, tensor.margin) if tensor.margin else (0,) * len(tensor.shape)
