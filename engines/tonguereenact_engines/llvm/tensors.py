"""A stage as tensors that each know how to work out one element of themselves."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from itertools import count
from typing import Protocol

import numpy as np

from tonguereenact_engines.graph.backend import Shape, Where
from tonguereenact_engines.graph.indices import Index, IndexCode, Place, broadcast, divide, fixed, flattened
from tonguereenact_engines.llvm.code import Code, Value

CHANNELS_LAST = (0, 2, 3, 1)
FEW = 8  # an axis shorter than this is not worth a vector
_serials = count()


class Reader(Protocol):
    code: Code

    def __call__(self, tensor: "Tensor", place: Sequence[Index]) -> Value: ...

    def pair(self, tensor: "Tensor", place: Sequence[Index]) -> tuple[Value, Value]:
        """The element there, and the next along the last axis."""


class Use(IntEnum):
    """How a tensor reads another, from the easiest to fuse to the hardest."""

    IN_PLACE = 0  # each element once, for the element at the same place
    ONCE = 1
    REPEATEDLY = 2


@dataclass(eq=False)
class Tensor:
    shape: Shape
    sources: Sequence[tuple["Tensor", Use]] = ()
    order: Shape = ()  # its axes in memory, from the outermost
    margin: int = 0  # zeros around the last two axes, which a convolution reads as its padding
    operations: int = 0  # that make all of it; a multiply-add is one
    element: str = "float"  # in memory, by LLVM's name for it
    serial: int = field(default_factory=lambda: next(_serials))

    def __post_init__(self) -> None:
        self.order = self.order or self._best_order()

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def long_axes(self) -> list[int]:
        """Those with more than one element, from the outermost."""
        return [axis for axis in self.order if self.shape[axis] > 1]

    def _best_order(self) -> Shape:
        axes = tuple(range(len(self.shape)))
        if len(axes) == 4 and self.shape[1] >= FEW:
            return CHANNELS_LAST
        if axes and self.shape[-1] < FEW <= max(self.shape):
            return tuple(sorted(axes, key=lambda axis: self.shape[axis]))
        return axes


@dataclass(eq=False, kw_only=True)
class Input(Tensor):
    position: int


@dataclass(eq=False, kw_only=True)
class Constant(Tensor):
    values: np.ndarray

    @cached_property
    def uniform(self) -> float | None:
        """Its one value, if it has no other."""
        return float(self.values.min()) if self.values.min() == self.values.max() else None


@dataclass(eq=False, kw_only=True)
class Formula(Tensor):
    at: Callable[[Reader, Place], Value]


@dataclass(eq=False, kw_only=True)
class View(Formula):
    """Another tensor's elements in other places. It is never stored."""

    reshapes: Tensor | None = None


@dataclass(eq=False, kw_only=True)
class Reduction(Tensor):
    """Each element combines a term for every step of some nested loops."""

    steps: Shape
    term: Callable[[Reader, Place, Place], Value]
    combine: Callable[[Value, Value], Value] = Value.__add__
    start: float = 0.0
    unrolled: int = 1  # steps of one more loop, inside the others, that is written out
    along_steps: bool = False  # whether vectors run along the last loop, and not along the result
    # An axis, and for each position on it the steps of the one loop that are not zero.
    band: tuple[int, np.ndarray] | None = None


@dataclass(eq=False, kw_only=True)
class Joined(Tensor):
    """Its sources, end to end."""

    axis: int


def constant(values: np.ndarray | Sequence[float] | float, order: Shape = ()) -> Constant:
    array = np.asarray(values)
    return Constant(array.shape, order=order, values=array)


def elementwise(function: Callable[..., Value], *operands: Tensor, operations: int = 1) -> Formula:
    shape = np.broadcast_shapes(*(operand.shape for operand in operands))
    size = math.prod(shape)
    return Formula(
        shape,
        [(operand, _broadcast_use(operand, shape)) for operand in operands],
        operations=operations * size,
        at=lambda read, place: function(*(read(each, broadcast(each.shape, place)) for each in operands)),
    )


def copied(tensor: Tensor, order: Shape = ()) -> Formula:
    return Formula(tensor.shape, [(tensor, Use.IN_PLACE)], order, at=lambda read, place: read(tensor, place))


def view(source: Tensor, shape: Sequence[int], where: Where) -> View:
    return View(
        tuple(shape),
        [(source, Use.REPEATEDLY)],
        at=lambda read, place: read(source, where(read.code, place)),
    )


def reshaped(source: Tensor, shape: Sequence[int]) -> Tensor:
    if isinstance(source, View) and source.reshapes:
        source = source.reshapes
    if source.shape == tuple(shape):
        return source
    if isinstance(source, Constant):
        return constant(source.values.reshape(shape))
    lengths = [length for length in shape if length > 1]
    same_axes = lengths == [length for length in source.shape if length > 1]

    def where(code: IndexCode, place: Place) -> list[Index]:
        kept = [index for index, length in zip(place, shape, strict=True) if length > 1]
        if same_axes:
            return [kept.pop(0) if length > 1 else fixed(0) for length in source.shape]
        flat, found = flattened(lengths, kept), []
        for length in reversed(source.shape):
            flat, index = divide(code, flat, length)
            found.append(index)
        return found[::-1]

    result = view(source, shape, where)
    result.reshapes = source
    if same_axes:
        result.sources = [(source, Use.ONCE)]
    return result


def transposed(source: Tensor, axes: Sequence[int]) -> Tensor:
    if isinstance(source, Constant):
        return constant(source.values.transpose(axes))
    shape = [source.shape[axis] for axis in axes]
    return view(source, shape, lambda _, place: [place[axis] for axis in np.argsort(axes)])


def _broadcast_use(operand: Tensor, shape: Shape) -> Use:
    if operand.shape == shape:
        return Use.IN_PLACE
    return Use.ONCE if operand.size == math.prod(shape) else Use.REPEATEDLY
