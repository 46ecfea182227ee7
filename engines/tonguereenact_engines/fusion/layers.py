"""ONNX's network layers, as recipes. Pictures are (batch, channel, row, column)."""

from collections.abc import Iterator
from itertools import product

from tonguereenact_engines.fusion.indices import Place, Whole
from tonguereenact_engines.fusion.operators import Call, Operator, UnsupportedError
from tonguereenact_engines.fusion.values import (
    Scope,
    Value,
    fold,
    joined,
    literal,
    pointwise,
    reduced,
    reshaped,
    transposed,
    view,
)


def _taps(call: Call, kernel: tuple[int, ...], place: Place) -> Iterator[tuple[list[Whole], list[Whole]]]:
    """Each tap's row and column in the kernel, and in the picture."""
    call.expect(auto_pad=b"NOTSET", dilations=[1, 1], ceil_mode=0)
    strides, pads = call.settings.get("strides", [1, 1]), call.settings.get("pads", [0, 0])
    for tap in product(*map(range, kernel)):
        under = [place.axes[2 + axis] * strides[axis] + (tap[axis] - pads[axis]) for axis in (0, 1)]
        yield [Whole.of(step) for step in tap], under


def _per_channel(numbers: Value, like: Value) -> Value:
    return reshaped(numbers, [numbers.size] + [1] * (len(like.shape) - 2))


def _convolve(call: Call) -> Value:
    source, weights, *bias = call.operands
    inputs, outputs = weights.shape[1], weights.shape[0] // call.settings.get("group", 1)

    def recipe(scope: Scope, place: Place) -> str:
        batch, channel = place.axes[:2]

        def term(step: Whole) -> str:
            plane = channel // outputs * inputs + step
            products = [
                f"{source.padded(scope, [batch, plane, *under])} * {weights.at(scope, channel, step, *tap)}"
                for tap, under in _taps(call, weights.shape[2:], place)
            ]
            return joined("Sum", products)

        # A wide kernel is long enough for one thread, even on three channels.
        total = (
            scope.loop("Sum", inputs, term)
            if inputs > 1 and weights.shape[2] > 1
            else fold(scope, "Sum", inputs, term)
        )
        return joined("Sum", [total, *(numbers.at(scope, channel) for numbers in bias)])

    return Value(call.shape, recipe)


def _max_pool(call: Call) -> Value:
    def recipe(scope: Scope, place: Place) -> str:
        taps = _taps(call, call.settings["kernel_shape"], place)
        return joined(
            "Max", [call.operands[0].padded(scope, [*place.axes[:2], *at], "Max::none") for _, at in taps]
        )

    return Value(call.shape, recipe)


def _product(left: Value, right: Value) -> Value:
    """As numpy's matmul, but a vector's axis stays, at length 1."""
    left = reshaped(left, [1, left.size]) if len(left.shape) == 1 else left
    right = reshaped(right, [right.size, 1]) if len(right.shape) == 1 else right
    rows = reshaped(left, [*left.shape, 1])
    columns = reshaped(right, [*right.shape[:-2], 1, *right.shape[-2:]])
    return reduced("Sum", pointwise("({0} * {1})", rows, columns), [-2])


def _linear(call: Call) -> Value:
    call.expect(alpha=1, beta=1, transA=0)
    source, weights, *bias = call.operands
    weights = transposed(weights, [1, 0]) if call.settings.get("transB") else weights
    result = reshaped(_product(source, weights), call.shape)
    return pointwise("({0} + {1})", result, *bias) if bias else result


def _normalised(call: Call, mean: Value, variance: Value) -> Value:
    source, scale, bias = call.operands[:3]
    spread = pointwise(f"rsqrtf(fmaxf({{0}}, 0.f) + {literal(call.settings.get('epsilon', 1e-5))})", variance)
    scale, bias = _per_channel(scale, source), _per_channel(bias, source)
    return pointwise("(({0} - {1}) * {2} * {3} + {4})", source, mean, spread, scale, bias)


def _batch_norm(call: Call) -> Value:
    return _normalised(call, *(_per_channel(numbers, call.operands[0]) for numbers in call.operands[3:]))


def _instance_norm(call: Call) -> Value:
    source = call.operands[0]
    axes, share = range(2, len(source.shape)), literal(source.shape[0] * source.shape[1] / source.size)
    mean = pointwise(f"({{0}} * {share})", reduced("Sum", source, axes))
    # From the mean square, so that both sums are taken in one launch.
    squares = reduced("Sum", pointwise("({0} * {0})", source), axes)
    return _normalised(call, mean, pointwise(f"({{0}} * {share} - {{1}} * {{1}})", squares, mean))


def _bilinear(corners: list[str], row: str, column: str) -> str:
    return f"bilinear({', '.join(corners)}, {row} - floorf({row}), {column} - floorf({column}))"


def _resize(call: Call) -> Value:
    source = call.operands[0]
    old, new = source.shape[2:], call.shape[2:]
    call.expect(antialias=0)
    if call.settings["mode"] == b"nearest":
        call.expect(coordinate_transformation_mode=b"asymmetric", nearest_mode=b"floor")
        return view(source, call.shape, lambda at: [*at[:2], *(at[2 + i] * old[i] // new[i] for i in (0, 1))])
    call.expect(mode=b"linear", coordinate_transformation_mode=b"half_pixel")

    def recipe(scope: Scope, place: Place) -> str:
        # In halves of a new pixel, and one old pixel on, so that it stays whole and positive.
        ahead = [place.axes[2 + i] * (2 * old[i]) + (old[i] + new[i]) for i in (0, 1)]
        around = [[(ahead[i] // (2 * new[i]) + step).clamped(old[i]) for step in (-1, 0)] for i in (0, 1)]
        corners = [source.at(scope, *place.axes[:2], *corner) for corner in product(*around)]
        shares = [f"{ahead[i] % (2 * new[i])} * {literal(0.5 / new[i])}" for i in (0, 1)]
        return f"bilinear({', '.join(corners + shares)})"

    return Value(call.shape, recipe)


def _grid_sample(call: Call) -> Value:
    call.expect(align_corners=0, mode=b"linear", padding_mode=b"zeros")
    source, grid = call.operands

    def recipe(scope: Scope, place: Place) -> str:
        batch, channel, *pixel = place.axes
        points, around = [], []
        for coordinate, length in zip((1, 0), source.shape[2:], strict=True):
            point = f"(({grid.at(scope, batch, *pixel, Whole.of(coordinate))} + 1.f) * {length / 2}f - 0.5f)"
            points.append(f"fminf(fmaxf({point}, -1.f), {length}.f)")
            before = Whole(f"(int)floorf({points[-1]})", -1, length)
            around.append([before, before + 1])
        corners = [source.padded(scope, [batch, channel, *corner]) for corner in product(*around)]
        return _bilinear(corners, *points)

    return Value(call.shape, recipe)


def _pixel_shuffle(call: Call) -> Value:
    if call.settings.get("mode") != b"CRD":
        raise UnsupportedError("DepthToSpace by depth first")
    n = call.settings["blocksize"]
    return view(
        call.operands[0],
        call.shape,
        lambda at: [at[0], (at[1] * n + at[2] % n) * n + at[3] % n, at[2] // n, at[3] // n],
    )


def _leaky_relu(call: Call) -> Value:
    return pointwise(f"({{0}} > 0.f ? {{0}} : {{0}} * {literal(call.settings['alpha'])})", *call.operands)


LAYERS: dict[str, Operator] = {
    "BatchNormalization": _batch_norm,
    "Conv": _convolve,
    "DepthToSpace": _pixel_shuffle,
    "Gemm": _linear,
    "GridSample": _grid_sample,
    "InstanceNormalization": _instance_norm,
    "LeakyRelu": _leaky_relu,
    "MatMul": lambda call: reshaped(_product(*call.operands), call.shape),
    "MaxPool": _max_pool,
    "Resize": _resize,
}
