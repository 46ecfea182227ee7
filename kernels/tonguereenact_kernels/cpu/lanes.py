"""Vectors of floats as values in numba. LLVM maps them onto whatever registers the processor has.

Arrays must be contiguous. They are indexed as if flat, and no bounds are checked.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from tonguereenact_kernels.gaussians import LANES

WIDTH = 16  # Gaussians, or pixels, that are worked on at once
_INDEX = ir.IntType(32)
_WORDS = ir.VectorType(_INDEX, WIDTH)
_SHIFTS = 0, 8, 16, 24  # of red, green, blue and alpha in a word
_FUSED = ["contract"]


class Floats(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Floats{count}")


@register_model(Floats)
class _FloatsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, floats: Floats) -> None:
        super().__init__(manager, floats, ir.VectorType(ir.FloatType(), floats.count))


_WIDE, _ROW = Floats(WIDTH), Floats(LANES)


def shuffled(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(lanes))(list(lanes)))


def repeated(builder: Any, value: Any, count: int) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, 1)(ir.Undefined), value, _INDEX(0))
    return shuffled(builder, single, single, [0] * count)


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any, count: int) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(array_type.dtype), count)
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), arguments)


def _lanewise(emit: Callable[..., Any], *functions: Any) -> Any:
    """An operation on two vectors, of which either may be a number. It also overloads `functions`."""

    def result_of(first: Any, second: Any) -> Floats | None:
        return next((kind for kind in (first, second) if isinstance(kind, Floats)), None)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = signature.return_type

        def vector(value: Any, kind: Any) -> Any:
            if kind == result:
                return value
            return repeated(builder, context.cast(builder, value, kind, types.float32), result.count)

        return emit(builder, *map(vector, arguments, signature.args))

    @intrinsic
    def operation(_: Any, first: Any, second: Any) -> Any:
        return (result := result_of(first, second)) and (result(first, second), generate)

    for function in functions:  # an `overload` would compile a function for each pair of types
        type_callable(function)(lambda _: result_of)
        for kinds in ((Floats, Floats), (Floats, types.Number), (types.Number, Floats)):
            lower_builtin(function, *kinds)(generate)
    return operation


def _bounded(side: str) -> Callable[..., Any]:
    return lambda builder, value, bound: builder.select(
        builder.fcmp_ordered(side, value, bound), value, bound
    )


_lanewise(lambda builder, *pair: builder.fadd(*pair, flags=_FUSED), operator.add)
_lanewise(lambda builder, *pair: builder.fsub(*pair, flags=_FUSED), operator.sub)
_lanewise(lambda builder, *pair: builder.fmul(*pair, flags=_FUSED), operator.mul)
_lanewise(lambda builder, *pair: builder.fdiv(*pair), operator.truediv)
at_least, at_most = _lanewise(_bounded(">")), _lanewise(_bounded("<"))  # a NaN becomes the bound


@intrinsic
def floor(_: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, f"floor.v{values.count}f32", arguments[0].type, *arguments)

    return values(values), generate


@intrinsic
def lanes_equal(_: Any, first: Any, second: Any) -> Any:
    """A bit for each lane, from the lowest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("==", *arguments), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(_WIDE, _WIDE), generate


@intrinsic
def is_positive(_: Any, values: Any) -> Any:
    """1 or 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zeros, ones = (arguments[0].type([each] * WIDTH) for each in (0.0, 1.0))
        return builder.select(builder.fcmp_ordered(">", arguments[0], zeros), ones, zeros)

    return _WIDE(_WIDE), generate


@intrinsic
def counting(_: Any) -> Any:
    """Each lane's own number."""
    return _WIDE(), lambda context, *_: context.get_value_type(_WIDE)([float(lane) for lane in range(WIDTH)])


@intrinsic
def store(_: Any, array: Any, index: Any, values: Any) -> Any:
    """Into float32s, or into int32s if the values are whole numbers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, at, vector = arguments
        if array.dtype == types.int32:
            vector = builder.fptosi(vector, ir.VectorType(_INDEX, values.count))
        builder.store(vector, _pointer(context, builder, array, target, at, values.count), align=4)
        return context.get_dummy_value()

    return types.none(array, types.int64, values), generate


@intrinsic
def store_bytes(_: Any, array: Any, index: Any, values: Any) -> Any:
    """Rounded down. They must lie from 0 to 255."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, at, vector = arguments
        whole = builder.fptosi(vector, ir.VectorType(_INDEX, values.count))
        pointer = _pointer(context, builder, array, target, at, values.count)
        builder.store(builder.trunc(whole, ir.VectorType(ir.IntType(8), values.count)), pointer, align=1)
        return context.get_dummy_value()

    return types.none(array, types.int64, values), generate


@intrinsic
def sum_pairs(_: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (vector,) = arguments
        return builder.fadd(*(shuffled(builder, vector, vector, range(odd, WIDTH, 2)) for odd in (0, 1)))

    return _ROW(_WIDE), generate


def _loader(floats: Floats) -> Any:
    @intrinsic
    def load(_: Any, array: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            source, at = arguments
            return builder.load(_pointer(context, builder, array, source, at, floats.count), align=4)

        return floats(array, types.int64), generate

    return load


load_row, load_wide = _loader(_ROW), _loader(_WIDE)  # a row is the LANES floats of one Gaussian or one pixel
load_four = _loader(Floats(4))


def fetch_ahead(builder: Any, pointer: Any) -> None:
    line, to_read, to_keep, of_data = builder.bitcast(pointer, cgutils.voidptr_t), *map(_INDEX, (0, 3, 1))
    _call(builder, "prefetch.p0", ir.VoidType(), line, to_read, to_keep, of_data)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching a cache line, which may lie past the array's end."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, at = arguments
        fetch_ahead(builder, _pointer(context, builder, array, source, at, 1))
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


@intrinsic
def load_pairs(_: Any, array: Any, index: Any, count: Any) -> Any:
    """The first and the second halves of `count` pairs, WIDTH at most. The other lanes are NaN."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, at, pairs = arguments
        floats, words = (ir.VectorType(kind, 2 * WIDTH) for kind in (ir.FloatType(), _INDEX))
        limit = repeated(builder, builder.trunc(pairs, _INDEX), 2 * WIDTH)
        wanted = builder.icmp_signed("<", words([lane // 2 for lane in range(2 * WIDTH)]), limit)
        pointer = _pointer(context, builder, array, source, at, 2 * WIDTH)
        others = floats([float("nan")] * 2 * WIDTH)
        both = _call(builder, f"masked.load.v{2 * WIDTH}f32.p0", floats, pointer, _INDEX(4), wanted, others)
        halves = [shuffled(builder, both, both, range(half, 2 * WIDTH, 2)) for half in (0, 1)]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(_WIDE, 2)(array, types.int64, types.int64), generate


@intrinsic
def take_rows(_: Any, array: Any, index: Any) -> Any:
    """WIDTH rows, as a vector for each of their LANES. They are left zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, at = arguments
        vectors = []
        for start in range(0, WIDTH * LANES, WIDTH):
            pointer = _pointer(context, builder, array, source, builder.add(at, at.type(start)), WIDTH)
            vectors.append(builder.load(pointer, align=4))
            builder.store(vectors[-1].type([0.0] * WIDTH), pointer, align=4)
        for _ in range(LANES.bit_length() - 1):  # each round parts even lanes from odd
            pairs = list(zip(vectors[::2], vectors[1::2], strict=True))
            vectors = [shuffled(builder, *pair, range(odd, 2 * WIDTH, 2)) for odd in (0, 1) for pair in pairs]
        return context.make_tuple(builder, signature.return_type, vectors)

    return types.UniTuple(_WIDE, LANES)(array, types.int64), generate


def _thirds(context: Any, builder: Any, picture_type: Any, picture: Any, pixel: Any) -> list[Any]:
    """Pointers to the bytes of WIDTH pixels. LLVM moves a vector of 48 bytes mostly one byte at a time."""
    first = _pointer(context, builder, picture_type, picture, builder.mul(pixel, pixel.type(3)), WIDTH)
    return [builder.gep(first, [_INDEX(part)]) for part in range(3)]


def _words(context: Any, builder: Any, picture_type: Any, picture: Any, pixel: Any) -> Any:
    first = _pointer(context, builder, picture_type, picture, builder.mul(pixel, pixel.type(4)), WIDTH)
    return builder.bitcast(first, _WORDS.as_pointer())


def _unpacked(context: Any, builder: Any, planes: Any, words: Any) -> Any:
    shifted = (builder.lshr(words, _WORDS([shift] * WIDTH)) for shift in _SHIFTS[: len(planes)])
    levels = (builder.and_(each, _WORDS([255] * WIDTH)) for each in shifted)
    floats = context.get_value_type(_WIDE)
    return context.make_tuple(builder, planes, [builder.sitofp(each, floats) for each in levels])


def _packed(builder: Any, planes: Any) -> Any:
    words = _WORDS([0] * WIDTH)
    for plane, shift in zip(cgutils.unpack_tuple(builder, planes), _SHIFTS, strict=False):
        words = builder.or_(words, builder.shl(builder.fptosi(plane, _WORDS), _WORDS([shift] * WIDTH)))
    return words


@intrinsic
def load_colours(_: Any, picture: Any, pixel: Any) -> Any:
    """The red, green and blue of WIDTH pixels of a uint8 picture."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, at = arguments
        first, second, third = (
            builder.load(each, align=1) for each in _thirds(context, builder, picture, source, at)
        )
        halves = (shuffled(builder, *pair, range(2 * WIDTH)) for pair in ((first, second), (third, third)))
        spaced = shuffled(
            builder, next(halves), next(halves), [lane // 4 * 3 + lane % 4 % 3 for lane in range(4 * WIDTH)]
        )
        words = builder.bitcast(spaced, _WORDS)  # x86 has no quick way to pick every third byte
        return _unpacked(context, builder, signature.return_type, words)

    return types.UniTuple(_WIDE, 3)(picture, types.int64), generate


@intrinsic
def load_rgba(_: Any, picture: Any, pixel: Any) -> Any:
    """`load_colours`, for four channels."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = builder.load(_words(context, builder, picture, *arguments), align=1)
        return _unpacked(context, builder, signature.return_type, words)

    return types.UniTuple(_WIDE, 4)(picture, types.int64), generate


@intrinsic
def store_rgba(_: Any, picture: Any, pixel: Any, channels: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, at, planes = arguments
        builder.store(_packed(builder, planes), _words(context, builder, picture, target, at), align=1)
        return context.get_dummy_value()

    return types.none(picture, types.int64, types.UniTuple(_WIDE, 4)), generate


def _pixel_mixer(channels: int) -> Any:
    """Sets a pixel of a uint8 RGB picture from two pairs of neighbours in one of `channels`, bilinearly.

    `places` holds the first pixel of the upper pair and of the lower, and `shares` how far across and down.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def colours(argument: int, at: Any, step: int, count: int) -> Any:
            kind, picture = signature.args[argument], arguments[argument]
            return _pointer(context, builder, kind, picture, builder.mul(at, at.type(step)), count)

        def mixed(first: Any, second: Any, share: Any) -> Any:
            change = builder.fmul(builder.fsub(second, first), repeated(builder, share, LANES), flags=_FUSED)
            return builder.fadd(first, change, flags=_FUSED)

        def pair(at: Any) -> Any:
            levels = builder.load(colours(0, at, channels, 2 * channels), align=1)
            lanes = [first + lane for first in (0, channels) for lane in (0, 1, 2, 2)]
            return builder.uitofp(shuffled(builder, levels, levels, lanes), context.get_value_type(_ROW))

        upper, lower = map(pair, cgutils.unpack_tuple(builder, arguments[1]))
        across, down = cgutils.unpack_tuple(builder, arguments[2])
        row = mixed(upper, lower, down)
        exact = mixed(row, shuffled(builder, row, row, [4, 5, 6, 7] * 2), across)
        whole = builder.fptosi(builder.fadd(exact, exact.type([0.5] * LANES)), ir.VectorType(_INDEX, LANES))
        levels = builder.trunc(shuffled(builder, whole, whole, range(3)), ir.VectorType(ir.IntType(8), 3))
        builder.store(levels, colours(3, arguments[4], 3, 3), align=1)
        return context.get_dummy_value()

    @intrinsic
    def mix_pixels(_: Any, source: Any, places: Any, shares: Any, target: Any, pixel: Any) -> Any:
        pairs = (types.UniTuple(kind, 2) for kind in (types.int64, types.float32))
        return types.none(source, *pairs, target, types.int64), generate

    return mix_pixels


mix_rgb, mix_rgba = _pixel_mixer(3), _pixel_mixer(4)


@intrinsic
def store_colours(_: Any, picture: Any, pixel: Any, colours: Any) -> Any:
    """The reverse of `load_colours`, for whole numbers from 0 to 255."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, at, planes = arguments
        spaced = builder.bitcast(_packed(builder, planes), ir.VectorType(ir.IntType(8), 4 * WIDTH))
        woven = [lane for lane in range(4 * WIDTH) if lane % 4 < 3]
        for part, pointer in enumerate(_thirds(context, builder, picture, target, at)):
            builder.store(shuffled(builder, spaced, spaced, woven[part * WIDTH :][:WIDTH]), pointer, align=1)
        return context.get_dummy_value()

    return types.none(picture, types.int64, types.UniTuple(_WIDE, 3)), generate
