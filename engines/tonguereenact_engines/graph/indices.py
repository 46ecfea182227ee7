"""Positions in a tensor, kept as sums: their range is known, and so is which lanes lie side by side."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol


class Variable(NamedTuple):
    """A whole number from 0 to `last` that is known only when the code runs, or `width` of them."""

    name: str
    last: int
    width: int = 1


@dataclass(frozen=True)
class Index:
    """The sum of each variable times its factor, plus an offset: one for all lanes, or one for each."""

    terms: tuple[tuple[Variable, int], ...] = ()
    offsets: tuple[int, ...] = (0,)

    @classmethod
    def of(cls, factors: dict[Variable, int], offsets: list[int]) -> "Index":
        terms = sorted(
            [(variable, factor) for variable, factor in factors.items() if factor and variable.last]
        )
        return cls(tuple(terms), tuple(offsets[:1] if len(set(offsets)) == 1 else offsets))

    def __add__(self, other: "Index | int") -> "Index":
        if isinstance(other, int):
            return Index(self.terms, tuple([offset + other for offset in self.offsets]))
        return weighted([(self, 1), (other, 1)])

    def __mul__(self, scale: int) -> "Index":
        return weighted([(self, scale)])

    def lanes(self, width: int) -> tuple[int, ...]:
        return self.offsets * (width // len(self.offsets))

    @property
    def width(self) -> int:
        return max([len(self.offsets), *(variable.width for variable, _ in self.terms)])

    @property
    def first(self) -> int:
        return min(self.offsets) + sum(variable.last * min(factor, 0) for variable, factor in self.terms)

    @property
    def last(self) -> int:
        return max(self.offsets) + sum(variable.last * max(factor, 0) for variable, factor in self.terms)

    def split(self, divisor: int) -> tuple["Index", "Index"]:
        """`whole` and `rest` such that this is whole * divisor + rest. The rest may exceed the divisor."""
        whole = {variable: factor // divisor for variable, factor in self.terms if factor % divisor == 0}
        rest = {variable: factor for variable, factor in self.terms if variable not in whole}
        return (
            Index.of(whole, [offset // divisor for offset in self.offsets]),
            Index.of(rest, [offset % divisor for offset in self.offsets]),
        )


Place = tuple[Index, ...]  # an index for each axis


def weighted(parts: Iterable[tuple[Index, int]], start: int = 0) -> Index:
    """`start`, plus each index times its scale."""
    factors: dict[Variable, int] = {}
    lanes = [0]
    for index, scale in parts:
        for variable, factor in index.terms:
            factors[variable] = factors.get(variable, 0) + factor * scale
        if len(index.offsets) == 1:
            start += index.offsets[0] * scale
        else:
            width = max(len(lanes), len(index.offsets))
            pairs = zip(lanes * (width // len(lanes)), index.lanes(width), strict=True)
            lanes = [lane + offset * scale for lane, offset in pairs]
    return Index.of(factors, [lane + start for lane in lanes])


def fixed(offset: int) -> Index:
    return Index((), (offset,))


def varying(variable: Variable) -> Index:
    return Index.of({variable: 1}, [0])


class IndexCode(Protocol):
    """Writes the arithmetic that a sum cannot hold."""

    def divided(self, index: Index, divisor: int, /) -> tuple[str, str]:
        """The names of the quotient and the remainder."""

    def clamped(self, index: Index, last: int, /) -> Index: ...


def divide(code: IndexCode, index: Index, divisor: int) -> tuple[Index, Index]:
    """Quotient and remainder, worked out now where they can be."""
    whole, rest = index.split(divisor)
    if rest.last < divisor:
        return whole, rest
    # Lanes that cannot straddle a multiple of the divisor share one division.
    grain = math.gcd(divisor, *(factor for _, factor in rest.terms))
    (grains, within), steps = rest.split(grain), divisor // grain
    quotient, remainder = code.divided(grains, steps)
    return (
        whole + varying(Variable(quotient, grains.last // steps, grains.width)),
        varying(Variable(remainder, steps - 1, grains.width)) * grain + within,
    )


def flattened(shape: Sequence[int], place: Sequence[Index]) -> Index:
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    return weighted(zip(place, strides, strict=True))


def broadcast(shape: Sequence[int], place: Sequence[Index]) -> Place:
    """Where a tensor of this shape is read, for a place in a larger one."""
    aligned = place[len(place) - len(shape) :]
    return tuple(index if length > 1 else fixed(0) for index, length in zip(aligned, shape, strict=True))
