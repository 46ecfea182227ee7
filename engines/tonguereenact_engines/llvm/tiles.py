"""How much of its result a kernel makes in one turn of its loops."""

import math
from dataclasses import dataclass
from itertools import product

from tonguereenact_engines.graph.indices import Index, Place
from tonguereenact_engines.llvm.processor import Processor
from tonguereenact_engines.llvm.tensors import FEW, Reduction, Shape

_MOST_PLANES = 5
_LARGE = 4096  # elements, from which longer code pays


@dataclass(frozen=True)
class Tile:
    lanes: dict[int, int]  # the axes that one vector covers, from the innermost, and how much of each
    repeats: dict[int, int]  # how many vectors lie side by side along an axis

    def span(self, axis: int) -> int:
        return self.lanes.get(axis, 1) * self.repeats.get(axis, 1)

    @property
    def width(self) -> int:
        return math.prod(self.lanes.values())

    def places(self, corner: Place) -> list[Place]:
        """Of each of its vectors."""
        first, below = list(corner), 1
        for axis, count in self.lanes.items():
            first[axis] += Index.of({}, [lane // below % count for lane in range(self.width)])
            below *= count
        places = [tuple(first)]
        # The axis with the fewest repeats turns fastest, so that the fewest operands wait in registers.
        for axis in sorted(self.repeats, key=lambda axis: (axis in self.lanes) == self._tall):
            steps = range(0, self.span(axis), self.lanes.get(axis, 1))
            places = [(*at[:axis], at[axis] + step, *at[axis + 1 :]) for at in places for step in steps]
        return places

    @property
    def _tall(self) -> bool:
        across = math.prod(self.repeats.get(axis, 1) for axis in self.lanes)
        return math.prod(self.repeats.values()) >= across * across


def for_formula(shape: Shape, axes: list[int], processor: Processor) -> Tile:
    lanes, room = {}, processor.lanes
    for axis in reversed(axes):
        lanes[axis] = _power_of_two(min(shape[axis], room))
        room //= lanes[axis]
        if lanes[axis] != shape[axis] or lanes[axis] >= FEW or room == 1:
            break
    # The planes of a picture share masks and coordinates.
    planes = [axis for axis in axes[:1] if axis not in lanes and shape[axis] <= _MOST_PLANES]
    return Tile(lanes, {axis: shape[axis] for axis in planes if math.prod(shape) >= _LARGE})


def for_reduction(core: Reduction, processor: Processor) -> Tile:
    """As many sums as the registers hold, in the shape that needs the fewest loads for each."""
    if core.along_steps or not core.long_axes:
        return Tile({}, {})
    *outer, inner = core.long_axes
    lanes = _power_of_two(min(core.shape[inner], processor.lanes))
    room = processor.registers * 3 // 4 if core.operations >= 16 * _LARGE else 4
    room -= 4 * (core.unrolled > 1 and room > 4)  # for a row of weights
    limits = {axis: core.shape[axis] for axis in outer[-2:]} | {inner: core.shape[inner] // lanes}
    if core.band and core.band[1].mean() < 0.5:  # the further a tile reaches along it, the wider its band
        limits[core.band[0]] = min(limits.get(core.band[0], 1), 1 if core.band[0] == inner else 4)

    def cost(repeats: dict[int, int]) -> float:
        across = repeats[inner]
        down = math.prod(repeats.values()) // across
        if across * down + min(across, down) >= processor.registers:
            return math.inf
        tile = Tile({inner: lanes}, repeats)
        turns = math.prod(-(-core.shape[axis] // tile.span(axis)) for axis in repeats)
        # Eight sums hide a multiply-add's latency, and a vector takes longer to fetch than a number.
        return turns * (max(across * down, 8) + across + 0.25 * down + 0.1 * (across * down / repeats[last]))

    last = outer[-1] if outer else inner
    every = product(*(range(1, min(limit, room) + 1) for limit in limits.values()))
    choices = (choice for choice in every if math.prod(choice) <= room)
    return Tile({inner: lanes}, min((dict(zip(limits, choice, strict=True)) for choice in choices), key=cost))


def _power_of_two(limit: int) -> int:
    return 1 << limit.bit_length() - 1
