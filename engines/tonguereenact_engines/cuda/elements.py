"""Positions and numbers in CUDA C. An index knows its range, so needless tests and divisions drop out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tonguereenact_engines.graph.backend import Comparison, Shape
from tonguereenact_engines.graph.indices import Index, Place, Variable, divide, fixed, flattened, varying


def text_of(index: Index) -> str:
    terms = [
        variable.name if factor == 1 else f"{variable.name} * {factor}" for variable, factor in index.terms
    ]
    terms += [str(index.offsets[0])] if index.offsets[0] or not terms else []
    return terms[0] if len(terms) == 1 and terms[0].isidentifier() else f"({' + '.join(terms)})"


def tests_of(index: Index, length: int) -> list[str]:
    """What must hold for it to lie inside an axis of that length."""
    text = text_of(index)
    return [f"{text} >= 0"] * (index.first < 0) + [f"{text} < {length}"] * (index.last >= length)


class IndexText(ABC):
    """The index arithmetic that has to wait until the kernel runs."""

    @abstractmethod
    def name_integer(self, text: str) -> str: ...

    def variable(self, text: str, last: int) -> Index:
        return varying(Variable(self.name_integer(text), last))

    def divided(self, index: Index, divisor: int) -> tuple[str, str]:
        quotient, remainder = (f"(int)((unsigned){text_of(index)} {sign} {divisor}u)" for sign in "/%")
        return self.name_integer(quotient), self.name_integer(remainder)

    def clamped(self, index: Index, last: int) -> Index:
        if index.last <= 0 or index.first >= last:
            return fixed(min(max(index.first, 0), last))
        if index.first >= 0 and index.last <= last and all(factor > 0 for _, factor in index.terms):
            return index
        text = text_of(index) if index.first >= 0 else f"max({text_of(index)}, 0)"
        return self.variable(text if index.last <= last else f"min({text}, {last})", min(index.last, last))


class Element(NamedTuple):
    """One place in a contiguous tensor. The flat index is kept, as the axes may not add up to it again."""

    axes: Place
    flat: Index

    @classmethod
    def at(cls, shape: Sequence[int], axes: Sequence[Index]) -> "Element":
        return cls(tuple(axes), flattened(shape, axes))

    @classmethod
    def numbered(cls, code: IndexText, shape: Sequence[int], flat: Index) -> "Element":
        # Each axis from the flat index itself, so that no division waits for another.
        above = (divide(code, flat, math.prod(shape[axis + 1 :]))[0] for axis in range(len(shape)))
        return cls(
            tuple(divide(code, index, length)[1] for index, length in zip(above, shape, strict=True)), flat
        )

    def moved(self, code: IndexText, old: Shape, new: Shape) -> "Element":
        """The same element after a reshape."""
        if [length for length in old if length > 1] != [length for length in new if length > 1]:
            return Element.numbered(code, new, self.flat)
        long_axes = (index for index, length in zip(self.axes, old, strict=True) if length > 1)
        return Element(tuple(next(long_axes) if length > 1 else fixed(0) for length in new), self.flat)


def literal(number: float | np.generic) -> str:
    number = float(np.float32(number))
    return f"({number!r}f)" if math.isfinite(number) else f"({np.sign(number)}f / 0.f)"


@dataclass(frozen=True)
class Expression:
    """A float, or the result of a comparison."""

    text: str

    def __add__(self, other: "Operand") -> "Expression":
        return _formula("({} + {})", self, other)

    def __sub__(self, other: "Operand") -> "Expression":
        return _formula("({} - {})", self, other)

    def __mul__(self, other: "Operand") -> "Expression":
        return _formula("({} * {})", self, other)

    def __truediv__(self, other: "Operand") -> "Expression":
        return _formula("({} / {})", self, other)

    def __rsub__(self, other: float) -> "Expression":
        return _formula("({} - {})", other, self)

    def __rtruediv__(self, other: float) -> "Expression":
        return _formula("({} / {})", other, self)

    def compare(self, test: Comparison, other: "Operand") -> "Expression":
        return _formula(f"({{}} {test} {{}})", self, other)

    def choose(self, chosen: "Operand", otherwise: "Operand") -> "Expression":
        return _formula("({} ? {} : {})", self, chosen, otherwise)

    def at_least(self, bound: "Operand") -> "Expression":
        return _formula("fmaxf({}, {})", self, bound)

    def at_most(self, bound: "Operand") -> "Expression":
        return _formula("fminf({}, {})", self, bound)

    def apply(self, function: str) -> "Expression":
        return _formula(f"{function}f({{}})", self)

    def power(self, exponent: "Operand") -> "Expression":
        return _formula("powf({}, {})", self, exponent)


Operand = Expression | float


def _formula(text: str, *operands: Operand) -> Expression:
    return Expression(text.format(*(x.text if isinstance(x, Expression) else literal(x) for x in operands)))
