"""Whole numbers in generated code. Each knows its range, so that needless tests and divisions drop out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Whole:
    text: str
    low: int
    high: int

    @staticmethod
    def of(value: "Whole | int") -> "Whole":
        return value if isinstance(value, Whole) else Whole(str(value), value, value)

    @property
    def is_fixed(self) -> bool:
        return self.low == self.high

    def __str__(self) -> str:
        return str(self.low) if self.is_fixed else self.text

    def __add__(self, other: "Whole | int") -> "Whole":
        other = Whole.of(other)
        if other.low == other.high == 0:
            return self
        if self.low == self.high == 0:
            return other
        return Whole(f"({self} + {other})", self.low + other.low, self.high + other.high)

    def __mul__(self, factor: int) -> "Whole":
        low, high = sorted((self.low * factor, self.high * factor))
        return self if factor == 1 else Whole(f"({self} * {factor})", low, high)

    def __floordiv__(self, divisor: int) -> "Whole":
        assert self.low >= 0
        text = f"(int)((unsigned){self} / {divisor}u)"
        return self if divisor == 1 else Whole(text, self.low // divisor, self.high // divisor)

    def __mod__(self, divisor: int) -> "Whole":
        assert self.low >= 0
        return self if self.high < divisor else Whole(f"(int)((unsigned){self} % {divisor}u)", 0, divisor - 1)

    def clamped(self, length: int) -> "Whole":
        """Held inside an axis of that length."""
        text = str(self) if self.low >= 0 else f"max({self}, 0)"
        text = text if self.high < length else f"min({text}, {length - 1})"
        return Whole(text, *(min(max(end, 0), length - 1) for end in (self.low, self.high)))

    def tests(self, length: int) -> list[str]:
        """What must hold for it to lie inside an axis of that length."""
        return [f"{self} >= 0"] * (self.low < 0) + [f"{self} < {length}"] * (self.high >= length)


ZERO = Whole.of(0)


@dataclass(frozen=True)
class Place:
    """One element of a contiguous tensor."""

    axes: tuple[Whole, ...]
    flat: Whole

    @staticmethod
    def at(shape: Sequence[int], axes: Sequence[Whole]) -> "Place":
        flat = ZERO
        for length, index in zip(shape, axes, strict=True):
            flat = flat * length + index
        return Place(tuple(axes), flat)

    @staticmethod
    def numbered(shape: Sequence[int], flat: Whole) -> "Place":
        axes = (flat // math.prod(shape[axis + 1 :]) % length for axis, length in enumerate(shape))
        return Place(tuple(axes), flat)

    def moved(self, old: Sequence[int], new: Sequence[int]) -> "Place":
        """The same element after a reshape."""
        if [length for length in old if length > 1] != [length for length in new if length > 1]:
            return Place.numbered(new, self.flat)
        long_axes = (index for index, length in zip(self.axes, old, strict=True) if length > 1)
        return Place(tuple(next(long_axes) if length > 1 else ZERO for length in new), self.flat)
