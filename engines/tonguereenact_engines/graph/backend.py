"""What a compiler supplies. Whole numbers and truth values are held as floats, like everything else."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol, Self, TypeVar

import numpy as np

from tonguereenact_engines.graph.indices import Index, IndexCode, Place

Shape = tuple[int, ...]
Comparison = Literal["==", "!=", "<", "<=", ">", ">="]
Fold = Literal["sum", "max", "min"]
Resampling = Literal["nearest", "linear", "linear between corners"]
Where = Callable[[IndexCode, Place], Sequence[Index]]  # from a place in a view to one in its source


class Number(Protocol):
    """One element in the code that is being written, or a vector of them."""

    def __add__(self, other: Self | float, /) -> Self: ...

    def __sub__(self, other: Self | float, /) -> Self: ...

    def __mul__(self, other: Self | float, /) -> Self: ...

    def __truediv__(self, other: Self | float, /) -> Self: ...

    def __rsub__(self, other: float, /) -> Self: ...

    def __rtruediv__(self, other: float, /) -> Self: ...

    def compare(self, test: Comparison, other: Self | float, /) -> Self: ...

    def choose(self, chosen: Self | float, otherwise: Self | float, /) -> Self:
        """For the result of `compare`."""

    def at_least(self, bound: Self | float, /) -> Self: ...

    def at_most(self, bound: Self | float, /) -> Self: ...

    def apply(self, function: str, /) -> Self:
        """A function of one argument, by its name in C's math.h."""

    def power(self, exponent: Self | float, /) -> Self: ...


class Shaped(Protocol):
    @property
    def shape(self) -> Shape: ...


T = TypeVar("T", bound=Shaped)


class Backend(Protocol[T]):
    """Makes its own kind of tensor. Pictures are (batch, channel, row, column), and `pads` are ONNX's.

    A form that it has no code for raises `UnsupportedError`.
    """

    def argument(self, position: int, shape: Shape, is_bytes: bool, /) -> T: ...

    def constant(self, values: np.ndarray, /) -> T: ...

    def values_of(self, tensor: T, /) -> np.ndarray | None:
        """None unless they are known before the stage runs."""

    def elementwise(self, function: Callable[..., Any], /, *operands: T, operations: int = 1) -> T:
        """`function` takes a `Number` from each operand, and costs so many multiply-adds."""

    def view(self, source: T, shape: Shape, where: Where, /) -> T: ...

    def reshaped(self, source: T, shape: Sequence[int], /) -> T: ...

    def transposed(self, source: T, axes: Sequence[int], /) -> T: ...

    def joined(self, parts: Sequence[T], axis: int, /) -> T: ...

    def padded(self, source: T, pads: Sequence[int], filling: float, /) -> T: ...

    def gathered(self, source: T, table: T, axis: int, /) -> T:
        """An index may count from the end. Whatever it is, nothing outside the source is read."""

    def reduced(self, source: T, axes: Sequence[int], fold: Fold, /) -> T:
        """The axes are kept, with one element each."""

    def matrix_product(self, left: T, right: T, /) -> T:
        """Both have at least two axes."""

    def convolution(
        self, image: T, kernel: np.ndarray, shape: Shape, stride: int, pads: Sequence[int], /
    ) -> T: ...

    def max_pooled(self, image: T, shape: Shape, side: int, stride: int, pads: Sequence[int], /) -> T: ...

    def resized(self, image: T, shape: Shape, how: Resampling, /) -> T: ...

    def grid_sampled(self, image: T, grid: T, /) -> T:
        """Bilinearly, with zeros outside, and -1 and 1 at the image's outer edges."""

    def instance_norm(self, source: T, scale: np.ndarray, shift: np.ndarray, epsilon: float, /) -> T: ...
