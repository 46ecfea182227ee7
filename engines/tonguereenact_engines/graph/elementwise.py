"""The operators whose every element comes from the same place in their operands."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from onnx import TensorProto

from tonguereenact_engines.graph.backend import Comparison, Number
from tonguereenact_engines.graph.node import Node

Operator = Callable[[Node], Any]  # gives a tensor, or a list of them
SERIES_OPERATIONS = 10  # about what a function such as exp costs


def _each(function: Callable[..., Number], operations: int = 1) -> Operator:
    return lambda node: node.backend.elementwise(function, *node.inputs, operations=operations)


def _function(name: str, operations: int = 1) -> Operator:
    return _each(lambda x: x.apply(name), operations)


def _test(test: Comparison) -> Operator:
    return _each(lambda first, second: first.compare(test, second).choose(1, 0))


def _greater(first: Number, second: Number) -> Number:
    return first.at_least(second)


def _lesser(first: Number, second: Number) -> Number:
    return first.at_most(second)


def _clip(node: Node) -> Any:
    result = node.inputs[0]
    for function, bound in zip((_greater, _lesser), node.inputs[1:], strict=False):
        result = result if bound is None else node.backend.elementwise(function, result, bound)
    return result


def _power(node: Node) -> Any:
    base, exponent = node.inputs[0], node.backend.values_of(node.inputs[1])
    if exponent is not None and exponent.size == 1:
        return node.backend.elementwise(lambda x: _raised(x, exponent.item()), base)
    return _each(lambda x, y: x.power(y), 2 * SERIES_OPERATIONS)(node)


def _raised(x: Number, exponent: float) -> Number:
    if exponent != round(exponent):
        return x.power(exponent)
    # By multiplying, which also holds for a negative base.
    if exponent < 1:
        return 1 / _raised(x, -exponent) if exponent else x * 0 + 1
    return x if exponent == 1 else x * _raised(x, exponent - 1)


def _cast(node: Node) -> Any:
    if node.options["to"] == TensorProto.FLOAT:
        return node.inputs[0]
    if node.options["to"] == TensorProto.BOOL:
        return _each(lambda x: x.compare("!=", 0).choose(1, 0))(node)
    node.require(to=TensorProto.INT64)
    return _function("trunc")(node)


def _hard_sigmoid(node: Node) -> Any:
    slope, middle = node.options.get("alpha", 0.2), node.options.get("beta", 0.5)
    return _each(lambda x: (x * slope + middle).at_least(0).at_most(1))(node)


def _leaky_relu(node: Node) -> Any:
    slope = node.options.get("alpha", 0.01)
    return _each(lambda x: x.compare(">", 0).choose(x, x * slope), 2)(node)


ELEMENTWISE: dict[str, Operator] = {
    "Add": _each(lambda x, y: x + y),
    "Sub": _each(lambda x, y: x - y),
    "Mul": _each(lambda x, y: x * y),
    "Div": _each(lambda x, y: x / y),
    "Neg": _each(lambda x: x * -1),
    "Reciprocal": _each(lambda x: 1 / x),
    "Pow": _power,
    "Abs": _function("fabs"),
    "Sqrt": _function("sqrt"),
    "Floor": _function("floor"),
    **{
        kind: _function(kind.lower(), SERIES_OPERATIONS)
        for kind in ("Exp", "Log", "Tanh", "Sin", "Cos", "Asin", "Atan")
    },
    "Max": _each(lambda *values: reduce(_greater, values)),
    "Min": _each(lambda *values: reduce(_lesser, values)),
    "Clip": _clip,
    "Relu": _each(lambda x: x.at_least(0)),
    "LeakyRelu": _leaky_relu,
    "Sigmoid": _each(lambda x: 1 / ((0 - x).apply("exp") + 1), SERIES_OPERATIONS),
    "HardSigmoid": _hard_sigmoid,
    "HardSwish": _each(lambda x: x * (x * (1 / 6) + 0.5).at_least(0).at_most(1), 4),
    "Equal": _test("=="),
    "Less": _test("<"),
    "LessOrEqual": _test("<="),
    "Greater": _test(">"),
    "GreaterOrEqual": _test(">="),
    "And": _each(_lesser),
    "Or": _each(_greater),
    "Not": _each(lambda x: 1 - x),
    "Where": _each(lambda test, first, second: test.compare("!=", 0).choose(first, second)),
    "Cast": _cast,
}
