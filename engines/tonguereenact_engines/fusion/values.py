"""Tensors as recipes: each says how to compute one of its elements from elements of others."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tonguereenact_engines.fusion.indices import ZERO, Place, Whole

Shape = tuple[int, ...]
_SHORT_FOLD = 4  # up to this many terms are written out
_LONGEST_FOLD = 4096  # a longer one is folded in two passes, so that many blocks share it


class Scope(Protocol):
    """Where a recipe writes its C. It hands results around as C expressions."""

    def read(self, value: "Value", place: Place) -> str: ...

    def loop(self, operation: str, length: int, term: Callable[[Whole], str]) -> str: ...


Recipe = Callable[[Scope, Place], str]


@dataclass(eq=False)
class Value:
    shape: Shape
    recipe: Recipe | None = None  # none for arguments and constants
    kind: str = "float"  # its C type
    is_view: bool = False  # it only moves elements about
    constant: np.ndarray | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def at(self, scope: Scope, *axes: Whole) -> str:
        return scope.read(self, Place.at(self.shape, axes))

    def padded(self, scope: Scope, axes: Sequence[Whole], outside: str = "0.f") -> str:
        """`at`, for a place that may lie outside."""
        tests = [test for index, length in zip(axes, self.shape, strict=True) for test in index.tests(length)]
        element = self.at(scope, *map(Whole.clamped, axes, self.shape))
        return f"({' && '.join(tests)} ? {element} : {outside})" if tests else element

    def spread(self, shape: Shape, place: Place) -> Place:
        """Its own place, for a place in the shape that it is broadcast to."""
        if self.size == math.prod(shape):
            return place.moved(shape, self.shape)
        axes = zip(place.axes[len(shape) - len(self.shape) :], self.shape, strict=True)
        return Place.at(self.shape, [index if length > 1 else ZERO for index, length in axes])


def pointwise(formula: str, *operands: Value, kind: str = "float") -> Value:
    """`formula` is C, with {0}, {1} and so on for the operands."""
    shape = np.broadcast_shapes(*(operand.shape for operand in operands))

    def recipe(scope: Scope, place: Place) -> str:
        return formula.format(*(scope.read(operand, operand.spread(shape, place)) for operand in operands))

    return Value(shape, recipe, kind)


def view(source: Value, shape: Sequence[int], axes: Callable[[list[Whole]], Sequence[Whole]]) -> Value:
    """`axes` takes a place in the result to one in the source."""
    return Value(
        tuple(shape), lambda scope, place: source.at(scope, *axes(list(place.axes))), source.kind, True
    )


def reshaped(source: Value, shape: Sequence[int]) -> Value:
    return Value(
        tuple(shape),
        lambda scope, place: scope.read(source, place.moved(shape, source.shape)),
        source.kind,
        True,
    )


def transposed(source: Value, order: Sequence[int]) -> Value:
    shape = [source.shape[axis] for axis in order]
    return view(source, shape, lambda axes: [axes[position] for position in np.argsort(order)])


def joined(operation: str, terms: Sequence[str]) -> str:
    """`operation` is Sum, Max or Min."""
    result, *others = terms
    for term in others:
        result = f"{operation}::of({result}, {term})"
    return result


def fold(scope: Scope, operation: str, length: int, term: Callable[[Whole], str]) -> str:
    if length > _SHORT_FOLD:
        return scope.loop(operation, length, term)
    return joined(operation, [term(Whole.of(step)) for step in range(length)])


def reduced(operation: str, source: Value, axes: Sequence[int]) -> Value:
    """The reduced axes stay, at length 1."""
    axes = sorted(axis % len(source.shape) for axis in axes)
    folded = [source.shape[axis] for axis in axes]
    shape = tuple(1 if axis in axes else length for axis, length in enumerate(source.shape))
    long_axes = [axis for axis in axes if source.shape[axis] > 1]
    if math.prod(folded) > _LONGEST_FOLD and len(long_axes) > 1:
        return reduced(operation, reduced(operation, source, long_axes[-1:]), axes)

    def recipe(scope: Scope, place: Place) -> str:
        def term(step: Whole) -> str:
            inner = dict(zip(axes, Place.numbered(folded, step).axes, strict=True))
            return source.at(scope, *(inner.get(axis, index) for axis, index in enumerate(place.axes)))

        return fold(scope, operation, math.prod(folded), term)

    return Value(shape, recipe, source.kind)


def literal(number: float | int | np.generic) -> str:
    if not isinstance(number, float | np.floating):
        return f"({int(number)})"
    return f"({float(number)!r}f)" if math.isfinite(number) else f"({np.sign(number)}f / 0.f)"
