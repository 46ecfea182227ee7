"""ONNX's arithmetic and its ways of moving elements, as recipes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from typing import Any

from tonguereenact_engines.fusion.indices import Place, Whole
from tonguereenact_engines.fusion.values import (
    Scope,
    Shape,
    Value,
    literal,
    pointwise,
    reduced,
    reshaped,
    transposed,
    view,
)

_INT_RANGE = -(2**31), 2**31 - 1


class UnsupportedError(Exception):
    """The export holds an operator, or a setting of one, that has no recipe."""


@dataclass(frozen=True)
class Call:
    """One output of one ONNX node."""

    inputs: Sequence[Value | None]
    settings: dict[str, Any]
    shapes: Sequence[Shape]  # of all the node's outputs
    position: int
    kind: str

    @property
    def shape(self) -> Shape:
        return self.shapes[self.position]

    @property
    def operands(self) -> list[Value]:
        return [value for value in self.inputs if value]

    def optional(self, position: int) -> Value | None:
        return self.inputs[position] if position < len(self.inputs) else None

    def numbers(self, position: int, default: Sequence[int] = ()) -> list[int]:
        """An operand that is known before the stage runs."""
        value = self.optional(position)
        if value and value.constant is None:
            raise UnsupportedError("a shape that depends on data")
        return value.constant.ravel().tolist() if value and value.constant is not None else list(default)

    def axis(self, default: int = 0) -> int:
        return self.settings.get("axis", default) % len(self.operands[0].shape)

    def expect(self, **settings: Any) -> None:
        for name, value in settings.items():
            if self.settings.get(name, value) != value:
                raise UnsupportedError(f"{name}={self.settings[name]}")


Operator = Callable[[Call], Value]

_FUNCTIONS = ["Asin", "Atan", "Cos", "Exp", "Floor", "Log", "Sin", "Sqrt", "Tanh"]
_SIGNS = {"Add": "+", "Sub": "-", "Mul": "*", "Div": "/", "And": "&&", "Or": "||", "Equal": "=="}
_SIGNS |= {"Less": "<", "LessOrEqual": "<=", "Greater": ">", "GreaterOrEqual": ">="}
_FORMULAS = {
    **{name: f"{name.lower()}f({{0}})" for name in _FUNCTIONS},
    **{name: f"({{0}} {sign} {{1}})" for name, sign in _SIGNS.items()},
    "Abs": "fabsf({0})",
    "Cast": "{0}",
    "Identity": "{0}",
    "Neg": "(-{0})",
    "Not": "(!{0})",
    "Reciprocal": "(1.f / {0})",
    "Relu": "fmaxf({0}, 0.f)",
    "Sigmoid": "(1.f / (1.f + expf(-{0})))",
    "Where": "({0} ? {1} : {2})",
}


def _formula(text: str) -> Operator:
    return lambda call: pointwise(text, *call.operands, kind=call.kind)


def _extreme(operation: str, operands: Sequence[Value]) -> Value:
    return reduce(lambda a, b: pointwise(operation + "::of({0}, {1})", a, b, kind=a.kind), operands)


def _clip(call: Call) -> Value:
    value = call.operands[0]
    for operation, bound in (("Max", call.optional(1)), ("Min", call.optional(2))):
        value = _extreme(operation, [value, bound]) if bound else value
    return value


def _power(call: Call) -> Value:
    base, exponent = call.operands
    if exponent.constant is not None and call.numbers(1) in ([2], [3], [4]):
        return pointwise("(" + " * ".join(["{0}"] * int(call.numbers(1)[0])) + ")", base)
    return pointwise("powf({0}, {1})", base, exponent)


def _reduction(operation: str, before: str = "", after: str = "{0}") -> Operator:
    def operator(call: Call) -> Value:
        call.expect(noop_with_empty_axes=0)
        source = pointwise(before, call.operands[0]) if before else call.operands[0]
        result = reduced(operation, source, call.numbers(1, range(len(source.shape))))
        formula = after.replace("COUNT", literal(source.size / result.size))
        return reshaped(pointwise(formula, result, kind=call.kind), call.shape)

    return operator


def _softmax(call: Call) -> Value:
    (source,), axes = call.operands, [call.axis(-1)]
    raised = pointwise("expf({0} - {1})", source, reduced("Max", source, axes))
    return pointwise("({0} / {1})", raised, reduced("Sum", raised, axes))


def _part(source: Value, shape: Shape, starts: dict[int, int], steps: dict[int, int]) -> Value:
    return view(
        source,
        shape,
        lambda axes: [index * steps.get(axis, 1) + starts.get(axis, 0) for axis, index in enumerate(axes)],
    )


def _slice(call: Call) -> Value:
    source, starts = call.operands[0], call.numbers(1)
    axes = [axis % len(source.shape) for axis in call.numbers(3, range(len(starts)))]
    steps = dict(zip(axes, call.numbers(4, [1] * len(axes)), strict=True))
    first = {
        axis: range(source.shape[axis])[start :: steps[axis]].start
        for axis, start in zip(axes, starts, strict=True)
    }
    return _part(source, call.shape, first, steps)


def _split(call: Call) -> Value:
    start = sum(shape[call.axis()] for shape in call.shapes[: call.position])
    return _part(call.operands[0], call.shape, {call.axis(): start}, {})


def _concat(call: Call) -> Value:
    axis = call.axis()
    ends = list(accumulate(part.shape[axis] for part in call.operands))

    def recipe(scope: Scope, place: Place) -> str:
        axes, index, result = list(place.axes), place.axes[axis], ""
        for part, end in reversed(list(zip(call.operands, ends, strict=True))):
            start = end - part.shape[axis]
            if index.high >= start and index.low < end:
                axes[axis] = (index + -start).clamped(part.shape[axis])
                element = part.at(scope, *axes)
                result = f"({index} < {end} ? {element} : {result})" if result else element
        return result

    return Value(call.shape, recipe, call.kind)


def _pad(call: Call) -> Value:
    call.expect(mode=b"constant")
    source, outside = call.operands[0], literal(float(call.numbers(2, [0])[0]))
    before = dict(zip(call.numbers(3, range(len(source.shape))), call.numbers(1), strict=False))

    def recipe(scope: Scope, place: Place) -> str:
        return source.padded(scope, [i + -before.get(axis, 0) for axis, i in enumerate(place.axes)], outside)

    return Value(call.shape, recipe, call.kind)


def _looked_up(scope: Scope, table: Value, axes: Sequence[Whole], length: int) -> Whole:
    """An index from a tensor. It may count from the end, and never leaves the axis."""
    place = Place.at(table.shape, axes)
    if table.constant is not None and place.flat.is_fixed:
        return Whole.of(int(table.constant.flat[place.flat.low]) % length)
    index = scope.read(table, place)
    return Whole(f"({index} < 0 ? {index} + {length} : {index})", *_INT_RANGE).clamped(length)


def _gather(call: Call) -> Value:
    (source, table), axis = call.operands, call.axis()
    end = axis + len(table.shape)

    def recipe(scope: Scope, place: Place) -> str:
        index = _looked_up(scope, table, place.axes[axis:end], source.shape[axis])
        return source.at(scope, *place.axes[:axis], index, *place.axes[end:])

    return Value(call.shape, recipe, call.kind, is_view=table.constant is not None)


def _gather_points(call: Call) -> Value:
    call.expect(batch_dims=0)
    source, table = call.operands
    lead = len(table.shape) - 1

    def recipe(scope: Scope, place: Place) -> str:
        chosen = [
            _looked_up(scope, table, [*place.axes[:lead], Whole.of(axis)], source.shape[axis])
            for axis in range(table.shape[-1])
        ]
        return source.at(scope, *chosen, *place.axes[lead:])

    return Value(call.shape, recipe, call.kind, is_view=table.constant is not None)


def _expand(call: Call) -> Value:
    source = call.operands[0]
    return Value(
        call.shape, lambda scope, at: scope.read(source, source.spread(call.shape, at)), call.kind, True
    )


def _reshape(call: Call) -> Value:
    assert math.prod(call.shape) == call.operands[0].size
    return reshaped(call.operands[0], call.shape)


OPERATORS: dict[str, Operator] = {
    **{name: _formula(text) for name, text in _FORMULAS.items()},
    **dict.fromkeys(["Reshape", "Squeeze", "Unsqueeze"], _reshape),
    "Clip": _clip,
    "Concat": _concat,
    "Expand": _expand,
    "Gather": _gather,
    "GatherND": _gather_points,
    "Max": lambda call: _extreme("Max", call.operands),
    "Min": lambda call: _extreme("Min", call.operands),
    "Pad": _pad,
    "Pow": _power,
    "ReduceL2": _reduction("Sum", "({0} * {0})", "sqrtf({0})"),
    "ReduceMax": _reduction("Max"),
    "ReduceMean": _reduction("Sum", after="({0} / COUNT)"),
    "ReduceMin": _reduction("Min"),
    "ReduceSum": _reduction("Sum"),
    "Slice": _slice,
    "Softmax": _softmax,
    "Split": _split,
    "Transpose": lambda call: transposed(call.operands[0], call.settings["perm"]),
}
