"""3x3 convolutions with a quarter of the multiplications: F(4x4, 3x3) of Lavin and Gray (2016).

Each 6x6 patch of the image is spread into 36 terms. Each term takes one matrix product over the channels, and
the 36 products are folded into a 4x4 block of the result.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tonguereenact_engines.llvm.code import Value
from tonguereenact_engines.llvm.tensors import CHANNELS_LAST, Shape, Tensor, Use, constant

BLOCK, PATCH = 4, 6
TERMS = PATCH * PATCH
_CHANNELS = 16  # a whole number of vectors on every processor
_FEWEST_BLOCKS = 9  # below that, four times the weights take longer to fetch than the products saved
_CACHED_TERMS = 48 * 1024  # floats of terms and products that stay in the second cache
_TRANSFORM_OPERATIONS = 144, 100  # for a patch, and for a block
_KERNEL_TERMS = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24

Square = Sequence[Sequence[Value]]


@dataclass(eq=False, kw_only=True)
class Winograd(Tensor):
    """Its sources are the image, which has a margin, and the (TERMS, inputs, streams, outputs) weights."""

    rows: int  # of blocks that are made together


def suits(kernel: np.ndarray, shape: Shape, stride: int, pads: Sequence[int]) -> bool:
    outputs, inputs, *sides = kernel.shape
    batch, _, height, width = shape
    return (
        (batch, sides, stride, set(pads)) == (1, [3, 3], 1, {1})
        and outputs % _CHANNELS == inputs % _CHANNELS == height % BLOCK == width % BLOCK == 0
        and height * width >= _FEWEST_BLOCKS * BLOCK**2
    )


def convolution(image: Tensor, kernel: np.ndarray, shape: Shape) -> Winograd:
    outputs, inputs = kernel.shape[:2]
    down, across = shape[2] // BLOCK, shape[3] // BLOCK
    terms = np.einsum("ay,bx,oiyx->abio", _KERNEL_TERMS, _KERNEL_TERMS, kernel, optimize=True)
    together = math.gcd(
        outputs, 2 * _CHANNELS
    )  # outputs whose weights lie together, to be read as one stream
    weights = constant(terms.reshape(TERMS, inputs, -1, together), (0, 2, 1, 3))
    # Weights that outgrow the cache are fetched once for each group of rows, so there the groups are large.
    room = max(_CACHED_TERMS, weights.size) // (across * TERMS * (inputs + outputs))
    rows = max(count for count in range(1, max(room, 1) + 1) if down % count == 0)
    each = weights.size + int(np.dot(_TRANSFORM_OPERATIONS, (inputs, outputs)))
    return Winograd(
        shape,
        [(image, Use.REPEATEDLY), (weights, Use.REPEATEDLY)],
        CHANNELS_LAST,
        operations=down * across * each,
        rows=rows,
    )


def spread(patch: Square) -> list[Value]:
    def line(a: Value, b: Value, c: Value, d: Value, e: Value, f: Value) -> list[Value]:
        even, odd, far_even, far_odd = e - c * 4, d - b * 4, e - c, d - b
        inner = even + odd, even - odd, far_even + far_odd * 2, far_even - far_odd * 2
        return [(a - c) * 4 + far_even, *inner, f - d - far_odd * 4]

    return _both_ways(line, patch)


def folded(products: Square) -> list[Value]:
    def line(a: Value, b: Value, c: Value, d: Value, e: Value, f: Value) -> list[Value]:
        even, odd, far_even, far_odd = b + c, b - c, d + e, d - e
        return [a + even + far_even, odd + far_odd * 2, even + far_even * 4, odd + far_odd * 8 + f]

    return _both_ways(line, products)


def _both_ways(line: Callable[..., list[Value]], square: Square) -> list[Value]:
    """Along the rows, then down the columns. The result runs row by row."""
    columns = [line(*column) for column in zip(*(line(*row) for row in square), strict=True)]
    return [value for row in zip(*columns, strict=True) for value in row]
