"""Tensors as formulas: each says how to compute one of its elements from elements of others."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tonguereenact_engines.cuda.elements import Element, Expression, IndexText, tests_of
from tonguereenact_engines.graph.backend import Fold, Shape, Where
from tonguereenact_engines.graph.indices import Index, broadcast, fixed

_SHORT_FOLD = 4  # up to this many terms are written out
_LONGEST_FOLD = 4096  # a longer one is folded in two passes, so that many blocks share it


class Scope(IndexText):
    """Where a formula writes its C. It hands results around as C expressions of type float."""

    @abstractmethod
    def read(self, tensor: "Tensor", element: Element) -> str: ...

    @abstractmethod
    def loop(self, fold: Fold, length: int, term: Callable[[Index], str]) -> str: ...


@dataclass(eq=False)
class Tensor:
    shape: Shape
    formula: Callable[[Scope, Element], str] | None = None  # none for arguments and constants
    is_view: bool = False  # it only moves elements about
    kind: str = "float"  # its C type in memory
    values: np.ndarray | None = None  # of a constant

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def at(self, scope: Scope, *axes: Index) -> str:
        return scope.read(self, Element.at(self.shape, axes))

    def at_or(self, scope: Scope, axes: Sequence[Index], outside: str = "0.f") -> str:
        """`at`, for a place that may lie outside."""
        pairs = list(zip(axes, self.shape, strict=True))
        tests = [test for index, length in pairs for test in tests_of(index, length)]
        inside = self.at(scope, *(scope.clamped(index, length - 1) for index, length in pairs))
        return f"({' && '.join(tests)} ? {inside} : {outside})" if tests else inside

    def broadcast_at(self, scope: Scope, shape: Shape, element: Element) -> str:
        """For an element of the shape that it is broadcast to."""
        if self.size == math.prod(shape):
            return scope.read(self, element.moved(scope, shape, self.shape))
        return self.at(scope, *broadcast(self.shape, element.axes))


def constant(values: np.ndarray) -> Tensor:
    return Tensor(values.shape, values=values)


def elementwise(function: Callable[..., Expression], *operands: Tensor, operations: int = 1) -> Tensor:
    shape = np.broadcast_shapes(*(operand.shape for operand in operands))

    def formula(scope: Scope, element: Element) -> str:
        return function(*(Expression(each.broadcast_at(scope, shape, element)) for each in operands)).text

    return Tensor(shape, formula)


def view(source: Tensor, shape: Sequence[int], where: Where) -> Tensor:
    return Tensor(tuple(shape), lambda scope, element: source.at(scope, *where(scope, element.axes)), True)


def reshaped(source: Tensor, shape: Sequence[int]) -> Tensor:
    new = tuple(shape)
    if source.values is not None:
        return constant(source.values.reshape(new))
    return Tensor(
        new, lambda scope, element: scope.read(source, element.moved(scope, new, source.shape)), True
    )


def transposed(source: Tensor, axes: Sequence[int]) -> Tensor:
    shape = [source.shape[axis] for axis in axes]
    return view(source, shape, lambda _, place: [place[axis] for axis in np.argsort(axes)])


def combined(fold: Fold, terms: Sequence[str]) -> str:
    result, *others = terms
    for term in others:
        result = f"{fold.title()}::of({result}, {term})"
    return result


def folded(scope: Scope, fold: Fold, length: int, term: Callable[[Index], str]) -> str:
    if length > _SHORT_FOLD:
        return scope.loop(fold, length, term)
    return combined(fold, [term(fixed(step)) for step in range(length)])


def reduced(source: Tensor, axes: Sequence[int], fold: Fold) -> Tensor:
    axes = sorted(axes)
    lengths = [source.shape[axis] for axis in axes]
    shape = tuple(1 if axis in axes else length for axis, length in enumerate(source.shape))
    long_axes = [axis for axis in axes if source.shape[axis] > 1]
    if math.prod(lengths) > _LONGEST_FOLD and len(long_axes) > 1:
        return reduced(reduced(source, long_axes[-1:], fold), axes, fold)

    def formula(scope: Scope, element: Element) -> str:
        def term(step: Index) -> str:
            inner = dict(zip(axes, Element.numbered(scope, lengths, step).axes, strict=True))
            return source.at(scope, *(inner.get(axis, index) for axis, index in enumerate(element.axes)))

        return folded(scope, fold, math.prod(lengths), term)

    return Tensor(shape, formula)
