"""Elementary functions as series, which work on whole vectors and call no library."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tonguereenact_engines.llvm.code import Value

_MANTISSA_BITS = 23
_LN2 = (0.693359375, math.log(2) - 0.693359375)  # the first part has few bits, so its multiples are exact
_PI = (3.140625, math.pi - 3.140625)
_HALF_ROOT_2_BITS = 0x3F3504F3


def exp(x: Value) -> Value:
    x = x.at_least(-87).at_most(88)
    twos = (x * (1 / math.log(2))).apply("rint")
    rest = x - twos * _LN2[0] - twos * _LN2[1]
    exponent = x.code.binary("shl", (twos + 127).cast("fptosi", "i32"), _MANTISSA_BITS)
    return _series(rest, [1 / math.factorial(n) for n in range(8)]) * exponent.cast("bitcast", "float")


def log(x: Value) -> Value:
    """For a positive number. Zero gives about -88."""
    binary, bits = x.code.binary, x.cast("bitcast", "i32")
    twos = binary("ashr", binary("sub", bits, _HALF_ROOT_2_BITS), _MANTISSA_BITS)
    near_one = binary("sub", bits, binary("shl", twos, _MANTISSA_BITS)).cast("bitcast", "float")
    ratio = (near_one - 1) / (near_one + 1)
    rest = ratio * _series(ratio * ratio, [2 / n for n in range(1, 10, 2)])
    return twos.cast("sitofp", "float") * math.log(2) + rest


def tanh(x: Value) -> Value:
    near_zero = x * _series(x * x, [1, -1 / 3, 2 / 15, -17 / 315])
    return x.apply("fabs").compare("<", 0.2).choose(near_zero, 1 - 2 / (exp(x * 2) + 1))


def sin(x: Value, half_turns: float = 0) -> Value:
    """The sine of x + π * half_turns."""
    turns = (x * (1 / math.pi) + half_turns).apply("rint")
    rest = x - (turns - half_turns) * _PI[0] - (turns - half_turns) * _PI[1]
    sign = 1 - (turns - (turns * 0.5).apply("floor") * 2) * 2
    return sign * rest * _series(rest * rest, [(-1) ** n / math.factorial(2 * n + 1) for n in range(7)])


def cos(x: Value) -> Value:
    return sin(x, 0.5)


def atan(x: Value) -> Value:
    x = x.at_least(-1e15).at_most(1e15)
    return _from_half_tangent(x / ((x * x + 1).apply("sqrt") + 1))


def asin(x: Value) -> Value:
    return _from_half_tangent(x / (((1 - x) * (x + 1)).apply("sqrt") + 1))


def _from_half_tangent(half: Value) -> Value:
    quarter = half / ((half * half + 1).apply("sqrt") + 1)
    return quarter * _series(quarter * quarter, [4 * (-1) ** n / (2 * n + 1) for n in range(9)])


def _series(x: Value, coefficients: Sequence[float]) -> Value:
    total = x.code.number(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    return total


SERIES: dict[str, Callable[[Value], Value]] = {
    function.__name__: function for function in (exp, log, tanh, sin, cos, atan, asin)
}
