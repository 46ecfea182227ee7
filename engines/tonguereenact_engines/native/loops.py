"""One kernel: loops over the tiles of a stored tensor, with all that is fused into it."""

import math
from collections.abc import Container, Sequence
from contextlib import ExitStack

import numpy as np

from tonguereenact_engines.native import memory, tiles
from tonguereenact_engines.native.code import Code, Value
from tonguereenact_engines.native.indices import Index, Place, fixed
from tonguereenact_engines.native.processor import Processor
from tonguereenact_engines.native.schedule import Kernel
from tonguereenact_engines.native.tensors import (
    Constant,
    Formula,
    Input,
    Joined,
    Reduction,
    Shape,
    Tensor,
    constant,
)

_CACHED_WEIGHTS = 8192  # floats that stay in the first cache while an image passes by


class KernelWriter:
    """Writes a function of one pointer for each of `arguments`, of which the result is the first."""

    def __init__(self, kernel: Kernel, stored: Container[Tensor], processor: Processor) -> None:
        self.code = Code()
        self.arguments = [kernel.result]
        self._result, self._stored, self._processor = kernel.result, stored, processor
        self._known: dict[tuple[Tensor, Place], Value] = {}
        if kernel.result.margin:
            self._clear_margins()
        if kernel.core:
            self._write_sums(kernel.core)
        elif isinstance(kernel.result, Joined):
            start = [0] * len(kernel.result.shape)
            for part, _ in kernel.result.sources:
                self._write_formula(part, start)
                start[kernel.result.axis] += part.shape[kernel.result.axis]
        else:
            self._write_formula(kernel.result, [0] * len(kernel.result.shape))

    def __call__(self, tensor: Tensor, place: Sequence[Index]) -> Value:
        key = tensor, tuple(place)
        if key not in self._known:
            self._known[key] = self._read(*key)
        return self._known[key]

    def pair(self, tensor: Tensor, place: Sequence[Index]) -> tuple[Value, Value]:
        in_memory = tensor in self._stored or (isinstance(tensor, Input) and tensor.element == "float")
        if in_memory and tensor.order[-1] == len(place) - 1 and place[-1].width > 1:
            return self.code.load_pairs(self._pointer(tensor), memory.offset(tensor, place))
        return self(tensor, place), self(tensor, (*place[:-1], place[-1] + 1))

    def _read(self, tensor: Tensor, place: Place) -> Value:
        if isinstance(tensor, Constant) and tensor.uniform is not None:
            return self.code.number(tensor.uniform)
        if isinstance(tensor, Formula) and (tensor is self._result or tensor not in self._stored):
            return tensor.at(self, place)
        return self.code.load(self._pointer(tensor), memory.offset(tensor, place), tensor.element)

    def _pointer(self, tensor: Tensor) -> str:
        if tensor not in self.arguments:
            self.arguments.append(tensor)
        return f"%p{self.arguments.index(tensor)}"

    def _clear_margins(self) -> None:
        (*planes, height, width), margin = self._result.shape, self._result.margin
        for y in (-margin, height):
            self._write_formula(constant(np.zeros((*planes, margin, width + 2 * margin))), [0, 0, y, -margin])
        for x in (-margin, width):
            self._write_formula(constant(np.zeros((*planes, height, margin))), [0, 0, 0, x])

    def _write_formula(self, part: Tensor, start: list[int]) -> None:
        axes = [axis for axis in self._result.order if part.shape[axis] > 1]
        tile = tiles.for_formula(part.shape, axes, self._processor)
        with ExitStack() as loops:
            corner, _ = self._open(loops, part.shape, axes, tile)
            for place in tile.places(corner):
                self._store(tuple(map(Index.__add__, place, start)), self(part, place))
        self._known.clear()

    def _write_sums(self, core: Reduction) -> None:
        tile, axes = tiles.for_reduction(core, self._processor), core.long_axes
        if any(isinstance(each, Constant) and each.size > _CACHED_WEIGHTS for each, _ in core.sources):
            axes = axes[-1:] + axes[:-1] if len(core.steps) > 1 else axes
        with ExitStack() as loops:
            corner, turns = self._open(loops, core.shape, axes, tile)
            places = tile.places(corner)
            span = self._band(core, tile, turns) if core.band and not core.along_steps else None
            sums = self._sum(core, places, tile.width, span)
            self._known = {(core, place): total for place, total in zip(places, sums, strict=True)}
            for place in places:
                self._store(place, self(self._result, place))

    def _sum(
        self, core: Reduction, places: list[Place], width: int, span: tuple[Index, Index] | None
    ) -> list[Value]:
        code = self.code
        lanes = math.gcd(core.steps[-1], self._processor.lanes) if core.along_steps else 1
        start = code.spread(code.number(core.start), width * lanes)
        slots = [code.slot(start) for _ in places]
        with ExitStack() as loops:
            steps = [loops.enter_context(code.loop(length)) for length in core.steps[:-1]]
            last = loops.enter_context(code.loop(core.steps[-1] // lanes, span))
            step = (*steps, last * lanes + Index.of({}, list(range(lanes))))
            for slot, place in zip(slots, places, strict=True):
                total = code.recall(slot, start)
                for unrolled in range(core.unrolled):
                    total = core.combine(total, core.term(self, place, (*step, fixed(unrolled))))
                code.keep(slot, total)
        sums = [code.recall(slot, start) for slot in slots]
        while lanes > 1:
            lanes //= 2
            halves = range(lanes), range(lanes, 2 * lanes)
            sums = [core.combine(*(code.shuffle(each, each, half) for half in halves)) for each in sums]
        return sums

    def _band(self, core: Reduction, tile: tiles.Tile, turns: dict[int, Index]) -> tuple[Index, Index]:
        """The steps in which any weight of this tile is not zero."""
        assert core.band
        axis, used = core.band
        length, span, depth = core.shape[axis], tile.span(axis), core.steps[0]
        starts = (min(start, length - span) for start in range(0, length, span))
        steps = (np.flatnonzero(used[start : start + span].any(0)) for start in starts)
        table = constant(
            np.array([(each[0], each[-1] + 1) if len(each) else (0, 1) for each in steps]), (0, 1)
        )
        first, end = (self(table, (turns.get(axis, fixed(0)), fixed(side))) for side in (0, 1))
        return self.code.index(first, depth), self.code.index(end, depth + 1)

    def _open(
        self, loops: ExitStack, shape: Shape, axes: list[int], tile: tiles.Tile
    ) -> tuple[Place, dict[int, Index]]:
        """Enter a loop for each axis. Returns the tile's corner, and each loop's count."""
        corner, turns = [fixed(0)] * len(shape), {}
        for axis in axes:
            length, span = shape[axis], tile.span(axis)
            turns[axis] = loops.enter_context(self.code.loop(-(-length // span)))
            corner[axis] = turns[axis] * span
            if length % span:  # the last tile steps back, and makes a few elements again
                corner[axis] = self.code.clamped(corner[axis], length - span)
        return tuple(corner), turns

    def _store(self, place: Place, value: Value) -> None:
        self.code.store("%p0", memory.offset(self._result, place), value)
