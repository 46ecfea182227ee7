"""Eight floats as one value in numba, so that a Gaussian's lanes are added to a pixel in one instruction."""

from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from tonguereenact_kernels.gaussians import COVER, LANES

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)
_FUSED = ["contract"]
_AROUND = [(row, column) for row in (-1, 0, 1) for column in (-1, 0, 1) if row or column]  # one a lane


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _row(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [index])


def _repeated(builder: Any, value: Any) -> Any:
    return _lane(builder, builder.insert_element(_VECTOR(ir.Undefined), value, _INDEX(0)), 0)


def _lane(builder: Any, vector: Any, lane: int) -> Any:
    """That lane's value in every lane."""
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, LANES)([lane] * LANES))


def _bounded(builder: Any, vector: Any, side: str, bound: float) -> Any:
    """Lanes that are not on that side of the bound, NaNs included, become the bound."""
    bounds = _VECTOR([bound] * LANES)
    return builder.select(builder.fcmp_ordered(side, vector, bounds), vector, bounds)


def _accumulate(builder: Any, row: Any, values: Any, factors: Any) -> None:
    product = builder.fmul(values, factors, flags=_FUSED)
    builder.store(builder.fadd(builder.load(row, align=4), product, flags=_FUSED), row, align=4)


@intrinsic
def load_scaled(_: Any, rows: Any, index: Any, scale: Any, cover_scale: Any) -> Any:
    """Row `index` of a contiguous (N, 8) array times `scale`, but its cover lane times `cover_scale`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, at, most, cover = arguments
        scales = builder.insert_element(_repeated(builder, most), cover, _INDEX(COVER))
        return builder.fmul(builder.load(_row(context, builder, rows, array, at), align=4), scales)

    return _lanes(rows, types.int64, types.float32, types.float32), generate


@intrinsic
def add_scaled(_: Any, rows: Any, index: Any, lanes: Any, scale: Any) -> Any:
    """rows[index] += lanes * scale, with no bounds check."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, at, values, factor = arguments
        _accumulate(builder, _row(context, builder, rows, array, at), values, _repeated(builder, factor))
        return context.get_dummy_value()

    return types.none(rows, types.int64, _lanes, types.float32), generate


@intrinsic
def add_around(_: Any, rows: Any, centre: Any, stride: Any, lanes: Any, offset: Any, conic: Any) -> Any:
    """Add `lanes` to the eight pixels around `centre`, whose falloffs are worked out as one vector.

    `offset` is (x, y) from the Gaussian to the centre pixel, and `conic` its terms in x², xy and y².
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, at, step, values, pair, terms = arguments
        mul, add = partial(builder.fmul, flags=_FUSED), partial(builder.fadd, flags=_FUSED)
        x, y = (_repeated(builder, builder.extract_value(pair, index)) for index in range(2))
        xx, xy, yy = (_repeated(builder, builder.extract_value(terms, index)) for index in range(3))
        dy = add(y, _VECTOR([float(row) for row, _ in _AROUND]))
        dx = add(x, _VECTOR([float(column) for _, column in _AROUND]))
        squared = add(mul(dx, add(mul(xx, dx), mul(xy, dy))), mul(yy, mul(dy, dy)))
        room = _bounded(builder, builder.fsub(_VECTOR([1.0] * LANES), squared), ">", 0.0)
        falloff = mul(mul(room, room), mul(room, room))
        for lane, (row, column) in enumerate(_AROUND):
            pixel = builder.add(at, builder.add(builder.mul(step, at.type(row)), at.type(column)))
            _accumulate(
                builder, _row(context, builder, rows, array, pixel), values, _lane(builder, falloff, lane)
            )
        return context.get_dummy_value()

    pair, triple = types.UniTuple(types.float32, 2), types.UniTuple(types.float32, 3)
    return types.none(rows, types.int64, types.int64, _lanes, pair, triple), generate


@intrinsic
def lay_and_clear(_: Any, pixels: Any, pixel: Any, rows: Any, index: Any, kept: Any, scale: Any) -> Any:
    """A contiguous RGB pixel becomes itself times `kept`, plus a row times `scale`. Zeroes the row."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        picture, place, array, at, old_share, new_share = arguments
        byte, words = ir.IntType(8), ir.VectorType(_INDEX, LANES)
        data = context.make_array(pixels)(context, builder, picture).data
        first = builder.mul(place, place.type(3))
        channels = [builder.gep(data, [builder.add(first, place.type(channel))]) for channel in range(3)]
        old = words([0] * LANES)
        for lane, channel in enumerate(channels):
            old = builder.insert_element(old, builder.zext(builder.load(channel), _INDEX), _INDEX(lane))
        row = _row(context, builder, rows, array, at)
        new = _VECTOR([0.5] * LANES)
        for values, share in (
            (builder.sitofp(old, _VECTOR), old_share),
            (builder.load(row, align=4), new_share),
        ):
            new = builder.fadd(
                new, builder.fmul(values, _repeated(builder, share), flags=_FUSED), flags=_FUSED
            )
        levels = builder.fptosi(_bounded(builder, _bounded(builder, new, ">", 0.0), "<", 255.0), words)
        for lane, channel in enumerate(channels):
            builder.store(builder.trunc(builder.extract_element(levels, _INDEX(lane)), byte), channel)
        builder.store(_VECTOR([0.0] * LANES), row, align=4)
        return context.get_dummy_value()

    return types.none(pixels, types.int64, rows, types.int64, types.float32, types.float32), generate
