"""Reading a tensor somewhere else: by a table, on another grid, or over a window."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from tonguereenact_engines.graph.indices import Index, Place, fixed
from tonguereenact_engines.graph.node import UnsupportedError
from tonguereenact_engines.llvm.code import Value
from tonguereenact_engines.llvm.tensors import Formula, Reader, Shape, Tensor, Use, View, constant, copied


def gathered(source: Tensor, table: Tensor, axis: int) -> Tensor:
    end = axis + len(table.shape)

    def at(read: Reader, place: Place) -> Value:
        wanted, length = read(table, place[axis:end]), source.shape[axis]
        index = read.code.index(wanted.compare("<", 0).choose(wanted + length, wanted), length)
        return read(source, (*place[:axis], index, *place[end:]))

    shape = (*source.shape[:axis], *table.shape, *source.shape[axis + 1 :])
    return Formula(shape, _repeatedly(source, table), at=at)


def halved(image: Tensor, shape: Shape) -> Tensor:
    def at(read: Reader, place: Place) -> Value:
        *plane, y, x = place
        rows = [[read(image, (*plane, y * 2 + down, x * 2 + across)) for across in (0, 1)] for down in (0, 1)]
        return (rows[0][0] + rows[0][1] + (rows[1][0] + rows[1][1])) * 0.25

    return Formula(shape, _repeatedly(image), operations=image.size, at=at)


def interpolated(image: Tensor, rows: np.ndarray, columns: np.ndarray) -> Tensor:
    """Bilinearly, at these places along each axis."""
    lengths = image.shape[2:]
    image = copied(image) if isinstance(image, View) else image  # rearranged once, and not for every tap
    tables = []
    for places, length in zip((rows, columns), lengths, strict=True):
        before = np.floor(places.clip(0, length - 1))
        tables.append(constant(np.stack([before, before + 1, places.clip(0, length - 1) - before]), (0, 1)))

    def at(read: Reader, place: Place) -> Value:
        def taps(axis: int) -> tuple[list[Index], Value]:
            *ends, share = (read(tables[axis], (fixed(row), place[2 + axis])) for row in range(3))
            return [read.code.index(end, lengths[axis]) for end in ends], share

        (ys, down), (xs, across) = taps(0), taps(1)
        upper, lower = (_mix(*(read(image, (*place[:2], y, x)) for x in xs), share=across) for y in ys)
        return _mix(upper, lower, share=down)

    shape = (*image.shape[:2], len(rows), len(columns))
    return Formula(shape, _repeatedly(image, *tables), operations=4 * math.prod(shape), at=at)


def grid_sampled(image: Tensor, grid: Tensor) -> Tensor:
    """Bilinearly, with zeros outside, and -1 and 1 at the image's outer edges."""

    def at(read: Reader, place: Place) -> Value:
        batch, channel, row, column = place

        def taps(axis: int, length: int) -> tuple[Index, list[Value]]:
            """The first of two neighbours inside the image, and the share of each."""
            exact = read(grid, (batch, row, column, fixed(axis))) * (length / 2) + (length - 1) / 2
            first = exact.apply("floor").at_least(0).at_most(length - 2)
            nearness = (1 - (exact - first - step).apply("fabs") for step in (0, 1))
            return read.code.index(first, length - 1), [
                near.compare(">", 0).choose(near, 0) for near in nearness
            ]

        (y, downs), (x, acrosses) = taps(1, image.shape[2]), taps(0, image.shape[3])
        terms = [
            value * (down * across)
            for step, down in enumerate(downs)
            for value, across in zip(read.pair(image, (batch, channel, y + step, x)), acrosses, strict=True)
        ]
        return reduce(Value.__add__, terms)

    if min(image.shape[2:]) < 2:
        raise UnsupportedError("sampling an image one pixel across")
    shape = (*image.shape[:2], *grid.shape[1:3])
    return Formula(shape, _repeatedly(image, grid), operations=4 * math.prod(shape), at=at)


def max_pooled(image: Tensor, shape: Shape, side: int, stride: int, pads: Sequence[int]) -> Tensor:
    def at(read: Reader, place: Place) -> Value:
        def window(axis: int) -> list[Index]:
            indices = [place[2 + axis] * stride + (step - pads[axis]) for step in range(side)]
            last = image.shape[2 + axis] - 1
            # Repeating the edge leaves a maximum as it is.
            return [read.code.clamped(index, last) for index in indices] if max(pads) else indices

        return reduce(Value.at_least, (read(image, (*place[:2], y, x)) for y in window(0) for x in window(1)))

    return Formula(shape, _repeatedly(image), operations=math.prod(shape) * (side * side - 1), at=at)


def _repeatedly(*sources: Tensor) -> list[tuple[Tensor, Use]]:
    return [(source, Use.REPEATEDLY) for source in sources]


def _mix(*ends: Value, share: Value) -> Value:
    return ends[0] + (ends[1] - ends[0]) * share
