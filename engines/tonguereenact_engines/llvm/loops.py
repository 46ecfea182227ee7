"""One kernel: loops over the tiles of a stored tensor, with all that is fused into it."""

import math
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import ExitStack, contextmanager

import numpy as np

from tonguereenact_engines.graph.indices import Index, Place, divide, fixed
from tonguereenact_engines.llvm import memory, tiles, winograd
from tonguereenact_engines.llvm.code import Code, Value
from tonguereenact_engines.llvm.processor import Processor
from tonguereenact_engines.llvm.schedule import Kernel
from tonguereenact_engines.llvm.tensors import (
    Constant,
    Formula,
    Input,
    Joined,
    Reader,
    Reduction,
    Shape,
    Tensor,
    constant,
)
from tonguereenact_engines.llvm.winograd import BLOCK, PATCH, TERMS, Winograd

_CACHED_WEIGHTS = 8192  # floats that stay in the first cache while an image passes by
_LEAD_BYTES = 96 * 1024  # a frame's weights outgrow every cache, so they are fetched this far ahead


class KernelWriter:
    """Writes a function of one pointer for each of `arguments`, of which the result is the first."""

    def __init__(self, kernel: Kernel, stored: Container[Tensor], processor: Processor) -> None:
        self.code = Code()
        self.arguments = [kernel.result]
        self._result, self._stored, self._processor = kernel.result, stored, processor
        self._known: dict[tuple[Tensor, Place], Value] = {}
        self._repeating = 0  # outer loops, each turn of which reads all the weights
        if kernel.result.margin:
            self._clear_margins()
        if isinstance(kernel.core, Winograd):
            self._write_winograd(kernel.core)
        elif kernel.core:
            self._write_sums(kernel.core, self._finish)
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

    def _write_sums(self, core: Reduction, finish: Callable[[Tensor, dict[Place, Value]], None]) -> None:
        tile, axes = tiles.for_reduction(core, self._processor), core.long_axes
        if any(isinstance(each, Constant) and each.size > _CACHED_WEIGHTS for each, _ in core.sources):
            axes = axes[-1:] + axes[:-1] if len(core.steps) > 1 else axes
        with ExitStack() as loops:
            corner, turns = self._open(loops, core.shape, axes, tile)
            places = tile.places(corner)
            span = self._band(core, tile, turns) if core.band and not core.along_steps else None
            sums = self._sum(core, places, tile.width, span)
            finish(core, dict(zip(places, sums, strict=True)))

    def _finish(self, core: Tensor, sums: dict[Place, Value]) -> None:
        """Do all that is fused into the kernel to these sums, and store them."""
        self._known = {(core, place): total for place, total in sums.items()}
        for place in sums:
            self._store(place, self(self._result, place))

    def _write_winograd(self, core: Winograd) -> None:
        """A few rows of blocks at a time, so that their terms and products stay in the cache."""
        (image, _), (weights, _) = core.sources
        code, lanes, across = self.code, self._processor.lanes, core.shape[3] // BLOCK
        terms, products = (
            Tensor((core.rows * across, TERMS, channels), order=(0, 1, 2))
            for channels in (image.shape[1], core.shape[1])
        )

        def keep(tensor: Tensor, place: Place, value: Value) -> None:
            code.store(self._pointer(tensor), memory.offset(tensor, place), value)

        @contextmanager
        def each_block(channels: int) -> Iterator[tuple[Index, Index, Index, Index]]:
            """Its number in the group, a vector of its channels, and its first row and column."""
            with (
                code.loop(core.rows) as row,
                code.loop(across) as column,
                code.loop(channels // lanes) as turn,
            ):
                channel = turn * lanes + Index.of({}, list(range(lanes)))
                yield row * across + column, channel, (group * core.rows + row) * BLOCK, column * BLOCK

        def multiplied(read: Reader, place: Place, steps: Place) -> Value:
            return read(terms, (place[0], term, steps[0])) * read(
                weights, (term, steps[0], *divide(code, place[1], weights.shape[3]))
            )

        def keep_products(_: Tensor, sums: dict[Place, Value]) -> None:
            for (block, channel), total in sums.items():
                keep(products, (block, term, channel), total)

        with code.loop(core.shape[2] // BLOCK // core.rows) as group:
            self._repeating = len(code.loops)
            with each_block(image.shape[1]) as (block, channel, y, x):
                reach = range(-1, PATCH - 1)
                patch = [[self(image, (fixed(0), channel, y + i, x + j)) for j in reach] for i in reach]
                for number, value in enumerate(winograd.spread(patch)):
                    keep(terms, (block, fixed(number), channel), value)
            with code.loop(TERMS) as term:
                shape, steps = products.shape[::2], terms.shape[2:]
                product = Reduction(
                    shape, core.sources[1:], (0, 1), operations=core.operations, steps=steps, term=multiplied
                )
                self._write_sums(product, keep_products)
            with each_block(core.shape[1]) as (block, channel, y, x):
                square = [
                    [self(products, (block, fixed(first + j), channel)) for j in range(PATCH)]
                    for first in range(0, TERMS, PATCH)
                ]
                places = [(fixed(0), channel, y + i, x + j) for i in range(BLOCK) for j in range(BLOCK)]
                self._finish(core, dict(zip(places, winograd.folded(square), strict=True)))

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
            for weights, _ in core.sources:
                if isinstance(weights, Constant) and weights.uniform is None and not core.band:
                    self._fetch_ahead(weights)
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

    def _fetch_ahead(self, weights: Constant) -> None:
        """Weights lie in the order of their use. While these are used, fetch as many from further on."""
        turn, turns = fixed(0), 1
        for counter, end in self.code.loops[self._repeating :]:
            turn, turns = turn * end + counter, turns * end
        if stride := round(4 * memory.floats(weights) / turns):
            self.code.prefetch(self._pointer(weights), turn * stride + _LEAD_BYTES)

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
