"""Eight floats as one value in numba, so that a Gaussian's lanes are added to a pixel in one instruction."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from tonguereenact_kernels.gaussians import COVER, LANES

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)
_FUSED = ["contract"]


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
    first = builder.insert_element(_VECTOR(ir.Undefined), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)([0] * LANES))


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
        row = _row(context, builder, rows, array, at)
        product = builder.fmul(values, _repeated(builder, factor), flags=_FUSED)
        builder.store(builder.fadd(builder.load(row, align=4), product, flags=_FUSED), row, align=4)
        return context.get_dummy_value()

    return types.none(rows, types.int64, _lanes, types.float32), generate
