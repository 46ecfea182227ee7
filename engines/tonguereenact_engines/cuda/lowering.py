"""The graph's primitives as formulas in CUDA C."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, product
from operator import mul

import numpy as np
import onnx

from tonguereenact_engines.cuda.elements import Element, literal, text_of
from tonguereenact_engines.cuda.tensors import (
    Scope,
    Tensor,
    combined,
    constant,
    elementwise,
    folded,
    reduced,
    reshaped,
    transposed,
    view,
)
from tonguereenact_engines.graph.backend import Resampling, Shape
from tonguereenact_engines.graph.indices import Index, IndexCode, Place, divide, fixed
from tonguereenact_engines.graph.node import UnsupportedError
from tonguereenact_engines.graph.operators import mean, scaled_by_channel
from tonguereenact_engines.graph.reader import Graph, read_graph


def lower(model: onnx.ModelProto) -> Graph[Tensor]:
    arguments, results = read_graph(model, _CudaBackend())
    # A copy each, as a result may be an argument, or the same tensor as another.
    return Graph(arguments, [elementwise(lambda x: x, result) for result in results])


class _CudaBackend:
    constant = staticmethod(constant)
    elementwise = staticmethod(elementwise)
    view = staticmethod(view)
    reshaped = staticmethod(reshaped)
    transposed = staticmethod(transposed)
    reduced = staticmethod(reduced)

    def argument(self, position: int, shape: Shape, is_bytes: bool) -> Tensor:
        return Tensor(shape, kind="byte" if is_bytes else "float")

    def values_of(self, tensor: Tensor) -> np.ndarray | None:
        return tensor.values

    def joined(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        ends = list(accumulate(part.shape[axis] for part in parts))

        def formula(scope: Scope, element: Element) -> str:
            axes, index, result = list(element.axes), element.axes[axis], ""
            for part, end in reversed(list(zip(parts, ends, strict=True))):
                start = end - part.shape[axis]
                if index.last >= start and index.first < end:
                    axes[axis] = scope.clamped(index + -start, part.shape[axis] - 1)
                    own = part.at(scope, *axes)
                    result = f"({text_of(index)} < {end} ? {own} : {result})" if result else own
            return result

        return Tensor((*parts[0].shape[:axis], ends[-1], *parts[0].shape[axis + 1 :]), formula)

    def padded(self, source: Tensor, pads: Sequence[int], filling: float) -> Tensor:
        def formula(scope: Scope, element: Element) -> str:
            axes = [index + -before for index, before in zip(element.axes, pads, strict=False)]
            return source.at_or(scope, axes, literal(filling))

        return Tensor(tuple((np.reshape(pads, (2, -1)).sum(0) + source.shape).tolist()), formula)

    def gathered(self, source: Tensor, table: Tensor, axis: int) -> Tensor:
        end, length = axis + len(table.shape), source.shape[axis]

        def formula(scope: Scope, element: Element) -> str:
            entry = Element.at(table.shape, element.axes[axis:end])
            if table.values is not None and not entry.flat.terms:
                index = fixed(int(table.values.flat[entry.flat.first]) % length)
            else:
                wanted = f"(int){scope.read(table, entry)}"
                from_start = f"({wanted} < 0 ? {wanted} + {length} : {wanted})"
                index = scope.variable(f"min(max({from_start}, 0), {length - 1})", length - 1)
            return source.at(scope, *element.axes[:axis], index, *element.axes[end:])

        shape = (*source.shape[:axis], *table.shape, *source.shape[axis + 1 :])
        return Tensor(shape, formula, is_view=table.values is not None)

    def matrix_product(self, left: Tensor, right: Tensor) -> Tensor:
        rows = reshaped(left, [*left.shape, 1])
        columns = reshaped(right, [*right.shape[:-2], 1, *right.shape[-2:]])
        terms = elementwise(mul, rows, columns)
        sums = reduced(terms, [len(terms.shape) - 2], "sum")
        return reshaped(sums, (*sums.shape[:-2], sums.shape[-1]))

    def convolution(
        self, image: Tensor, kernel: np.ndarray, shape: Shape, stride: int, pads: Sequence[int]
    ) -> Tensor:
        weights, inputs = constant(kernel), kernel.shape[1]
        outputs = len(kernel) * inputs // image.shape[1]  # of each group

        def formula(scope: Scope, element: Element) -> str:
            batch, channel = element.axes[:2]
            group, _ = divide(scope, channel, outputs)

            def term(step: Index) -> str:
                plane = group * inputs + step
                products = [
                    f"{image.at_or(scope, [batch, plane, *under])} * {weights.at(scope, channel, step, *tap)}"
                    for tap, under in _taps(element.axes, kernel.shape[2:], stride, pads)
                ]
                return combined("sum", products)

            # A wide kernel is long enough for one thread, even on three channels.
            is_wide = inputs > 1 and kernel.shape[2] > 1
            return scope.loop("sum", inputs, term) if is_wide else folded(scope, "sum", inputs, term)

        return Tensor(shape, formula)

    def max_pooled(self, image: Tensor, shape: Shape, side: int, stride: int, pads: Sequence[int]) -> Tensor:
        def formula(scope: Scope, element: Element) -> str:
            places = (
                [*element.axes[:2], *under] for _, under in _taps(element.axes, (side, side), stride, pads)
            )
            return combined("max", [image.at_or(scope, place, "Max::none") for place in places])

        return Tensor(shape, formula)

    def resized(self, image: Tensor, shape: Shape, how: Resampling) -> Tensor:
        sides = list(zip(image.shape[2:], shape[2:], strict=True))
        if how == "linear between corners":
            raise UnsupportedError("a Resize that aligns corners")

        def nearest(code: IndexCode, place: Place) -> list[Index]:
            pairs = zip(place[2:], sides, strict=True)
            return [*place[:2], *(divide(code, index * old, new)[0] for index, (old, new) in pairs)]

        def formula(scope: Scope, element: Element) -> str:
            around, shares = [], []
            for index, (old, new) in zip(element.axes[2:], sides, strict=True):
                # In halves of a new pixel, and one old pixel on, so that it stays whole and positive.
                after, rest = divide(scope, index * (2 * old) + (old + new), 2 * new)
                around.append([scope.clamped(after + step, old - 1) for step in (-1, 0)])
                shares.append(f"{text_of(rest)} * {literal(0.5 / new)}")
            corners = [image.at(scope, *element.axes[:2], *corner) for corner in product(*around)]
            return f"bilinear({', '.join(corners + shares)})"

        return view(image, shape, nearest) if how == "nearest" else Tensor(shape, formula)

    def grid_sampled(self, image: Tensor, grid: Tensor) -> Tensor:
        def formula(scope: Scope, element: Element) -> str:
            batch, channel, *pixel = element.axes
            around, shares = [], []
            for coordinate, length in zip((1, 0), image.shape[2:], strict=True):
                exact = f"(({grid.at(scope, batch, *pixel, fixed(coordinate))} + 1.f) * {length / 2}f - 0.5f)"
                point = f"fminf(fmaxf({exact}, -1.f), {length}.f)"
                after = scope.variable(f"((int)floorf({point}) + 1)", length + 1)
                around.append([after + -1, after])
                shares.append(f"{point} - floorf({point})")
            corners = [image.at_or(scope, [batch, channel, *corner]) for corner in product(*around)]
            return f"bilinear({', '.join(corners + shares)})"

        return Tensor((*image.shape[:2], *grid.shape[1:3]), formula)

    def instance_norm(self, source: Tensor, scale: np.ndarray, shift: np.ndarray, epsilon: float) -> Tensor:
        axes = range(2, len(source.shape))
        # From the mean square, so that both sums are taken in one launch.
        average, square = (mean(self, each, axes) for each in (source, elementwise(lambda x: x * x, source)))
        inverse = elementwise(
            lambda x, xx: ((xx - x * x).at_least(0) + epsilon).apply("rsqrt"), average, square
        )
        normal = elementwise(lambda x, centre, times: (x - centre) * times, source, average, inverse)
        return scaled_by_channel(self, normal, scale, shift)


def _taps(place: Place, kernel: Shape, stride: int, pads: Sequence[int]) -> Iterator[tuple[Place, Place]]:
    """Each tap's row and column in the kernel, and in the picture."""
    for tap in product(*map(range, kernel)):
        yield tuple(map(fixed, tap)), tuple(place[2 + i] * stride + (tap[i] - pads[i]) for i in (0, 1))
