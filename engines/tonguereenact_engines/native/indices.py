"""Positions in a tensor, kept as sums so that a vector's lanes are known to lie side by side."""

from dataclasses import dataclass
from operator import add


@dataclass(frozen=True, order=True)
class Variable:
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
        terms = sorted((variable, factor) for variable, factor in factors.items() if factor and variable.last)
        return cls(tuple(terms), tuple(offsets[:1] if len(set(offsets)) == 1 else offsets))

    def __add__(self, other: "Index | int") -> "Index":
        other = fixed(other) if isinstance(other, int) else other
        factors = dict(self.terms)
        for variable, factor in other.terms:
            factors[variable] = factors.get(variable, 0) + factor
        width = max(len(self.offsets), len(other.offsets))
        return Index.of(factors, list(map(add, self.lanes(width), other.lanes(width))))

    def __mul__(self, scale: int) -> "Index":
        factors = {variable: factor * scale for variable, factor in self.terms}
        return Index.of(factors, [offset * scale for offset in self.offsets])

    def lanes(self, width: int) -> tuple[int, ...]:
        return self.offsets * (width // len(self.offsets))

    @property
    def width(self) -> int:
        return max([len(self.offsets), *(variable.width for variable, _ in self.terms)])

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


def fixed(offset: int) -> Index:
    return Index((), (offset,))


def varying(variable: Variable) -> Index:
    return Index.of({variable: 1}, [0])
