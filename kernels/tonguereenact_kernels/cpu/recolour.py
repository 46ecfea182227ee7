"""`reference.recolour` in numba. A run's sums stay in the nearest cache."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy import float32

from tonguereenact_kernels.cpu.jit import kernel
from tonguereenact_kernels.cpu.layers import inner
from tonguereenact_kernels.gaussians import ALPHA, LANES
from tonguereenact_kernels.recolouring import RUN, Colours

_UNSEEN = 0.5 / np.iinfo(np.int8).max  # a weight that changes no colour by half a level
_RGBA = ALPHA + 1
_AT_ONCE = 4  # blendshapes in each pass over the sums
_PIXEL, _LANES = (ir.VectorType(kind, _RGBA) for kind in (ir.FloatType(), ir.IntType(32)))


def recolour(
    values: np.ndarray,
    plain: np.ndarray,
    colours: Colours,
    weights: np.ndarray,
    runs: np.ndarray | None = None,
) -> None:
    starts = np.arange(0, len(plain), RUN) if runs is None else np.flatnonzero(runs) * RUN
    room = np.zeros(RUN * ALPHA + 1, float32), np.empty(RUN * _RGBA, float32)
    used = np.flatnonzero(np.abs(weights) > _UNSEEN)
    _recolour(values, plain, colours.chosen, colours.parts, weights.copy(), used, starts, room)


@kernel(fastmath=True, error_model="numpy")
def _recolour(
    values: np.ndarray,
    plain: np.ndarray,
    chosen: np.ndarray,
    parts: tuple[Any, ...],
    weights: np.ndarray,
    used: np.ndarray,
    starts: np.ndarray,
    room: tuple[np.ndarray, ...],
) -> None:
    sums, change = room
    for start in starts:
        end, skipped = min(start + RUN, len(chosen)), np.int64(0)
        change[:] = 0
        for among, changes in parts:
            first = _count_below(among, start)
            last = first + _count_below(among[first : first + RUN], end)
            own = used[_count_below(used, skipped) : _count_below(used, skipped + len(changes))]
            if last > first and len(own):
                _sum(sums, changes, first * ALPHA, last * ALPHA, own, skipped, weights)
                for each in range(last - first):
                    _add(change, (among[np.uint64(first + each)] - start) * _RGBA, sums, each * ALPHA)
            skipped += len(changes)
        for each in range(start, end):
            _write(
                values, chosen[np.uint64(each)] * LANES, plain, each * _RGBA, change, (each - start) * _RGBA
            )


@inner
def _count_below(rising: np.ndarray, limit: int) -> int:
    """`np.searchsorted`, which numba takes half a second to compile."""
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if rising[middle] < limit else (low, middle)
    return low


@kernel(fastmath=True, error_model="numpy")
def _sum(
    sums: np.ndarray,
    changes: np.ndarray,
    first: int,
    end: int,
    used: np.ndarray,
    skipped: int,
    weights: np.ndarray,
) -> None:
    """`skipped` of the weights belong to earlier parts."""

    def blendshape(place: int) -> tuple[np.ndarray, Any]:
        number = used[min(place, len(used) - 1)]
        return changes[number - skipped, first:end], weights[number] * float32(place < len(used))

    sums[: end - first] = 0
    for at in range(0, len(used), _AT_ONCE):
        (a, by_a), (b, by_b) = blendshape(at), blendshape(at + 1)
        (c, by_c), (d, by_d) = blendshape(at + 2), blendshape(at + 3)
        for i in range(len(a)):
            sums[i] += (
                by_a * float32(a[i]) + by_b * float32(b[i]) + by_c * float32(c[i]) + by_d * float32(d[i])
            )


def _pixels(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """A pointer to four floats for each contiguous array, which is followed by a flat index."""
    places = zip(signature.args[::2], arguments[::2], arguments[1::2], strict=True)
    starts = (
        builder.gep(context.make_array(kind)(context, builder, each).data, [at]) for kind, each, at in places
    )
    return [builder.bitcast(each, _PIXEL.as_pointer()) for each in starts]


@intrinsic
def _add(_: Any, change: Any, to: Any, sums: Any, at: Any) -> Any:
    """The fourth lane is of no use."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointers = _pixels(context, builder, signature, arguments)
        builder.store(builder.fadd(*(builder.load(each, align=4) for each in pointers)), pointers[0], align=4)
        return context.get_dummy_value()

    return types.none(change, types.int64, sums, types.int64), generate


@intrinsic
def _write(_: Any, values: Any, to: Any, plain: Any, own: Any, change: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, *sources = _pixels(context, builder, signature, arguments)
        before, step = (builder.load(each, align=4) for each in sources)
        alpha = builder.shuffle_vector(before, _PIXEL([0.0] * _RGBA), _LANES([ALPHA] * ALPHA + [_RGBA]))
        builder.store(builder.fadd(before, builder.fmul(step, alpha)), target, align=4)
        return context.get_dummy_value()

    return types.none(values, types.int64, plain, types.int64, change, types.int64), generate
