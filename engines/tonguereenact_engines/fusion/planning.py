"""Which values are stored, and in which launch. The others are computed where they are read.

A launch costs as much as millions of operations, so cheap work is repeated to save one, and all the values
whose operands are ready share one.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from graphlib import TopologicalSorter
from typing import NamedTuple

from tonguereenact_engines.fusion.indices import Place, Whole
from tonguereenact_engines.fusion.values import Value

REPEATED_READS = 6_000_000  # the most work that is done again to save storing one value
REPEATED_LINES = 250  # and the most code

_Use = tuple[Value, tuple[int, ...]]  # the stored value that it serves, and the reads that moved its place


class Read(NamedTuple):
    value: Value
    in_place: bool  # at the reader's own flat index
    times: int


@dataclass
class Needs:
    """What one element of a value reads, found by running its recipe."""

    own: Whole
    reads: list[Read] = field(default_factory=list)
    loop_length: int = 0
    _times: int = 1

    @classmethod
    def of(cls, value: Value) -> "Needs":
        needs = cls(Whole("own", 0, value.size - 1))
        if value.recipe:
            value.recipe(needs, Place.numbered(value.shape, needs.own))
        return needs

    def read(self, value: Value, place: Place) -> str:
        in_place = self._times == 1 and str(place.flat) == str(self.own) and value.size == self.own.high + 1
        self.reads.append(Read(value, in_place, self._times))
        return "element"

    def loop(self, operation: str, length: int, term: Callable[[Whole], str]) -> str:
        self.loop_length = self._times = length
        term(Whole("step", 0, length - 1))
        self._times = 1
        return "total"


def plan(outputs: Sequence[Value]) -> list[list[Value]]:
    """The values that each launch stores."""
    needs = cache(Needs.of)
    operands, waiting = {}, list(outputs)
    while waiting:
        if (value := waiting.pop()) not in operands:
            operands[value] = [read.value for read in needs(value).reads]
            waiting += operands[value]
    order = [value for value in TopologicalSorter(operands).static_order() if value.recipe]

    # The first round finds the loops that are stored anyway, after which nothing is gained by waiting.
    stored = _choose(order, needs, outputs, set())
    stored = _choose(order, needs, outputs, {value for value in stored if needs(value).loop_length})

    ready: dict[Value, int] = defaultdict(int)
    launches: dict[int, list[Value]] = defaultdict(list)
    for value in order:
        ready[value] = max((ready[operand] for operand in operands[value]), default=0)
        if value in stored:
            launches[ready[value]].append(value)
            ready[value] += 1
    return [launches[turn] for turn in sorted(launches)]


def _choose(
    order: list[Value], needs: Callable[[Value], Needs], outputs: Sequence[Value], settled: set[Value]
) -> set[Value]:
    # A value that follows a loop element by element is stored in the loop's place, for no further launch.
    follows_loop: set[Value] = set()
    parts: dict[Value, set[Value]] = defaultdict(set)
    for value in order:
        reads = needs(value).reads
        if value in settled:
            continue
        if needs(value).loop_length or any(read.in_place and read.value in follows_loop for read in reads):
            follows_loop.add(value)
        else:
            parts[value] = {value}.union(*(parts[read.value] for read in reads))

    stored = set(outputs)
    uses: dict[Value, Counter[_Use]] = defaultdict(Counter)
    for value in reversed(order):
        own = uses.pop(value, Counter())
        cost = sum(len(needs(part).reads) for part in parts[value] if not part.is_view)
        if value in follows_loop or value in settled:
            inline = len(own) == 1 and not next(iter(own))[1]
        else:
            again = own.total() - value.size
            inline = again * cost <= REPEATED_READS and (len(own) - 1) * cost <= REPEATED_LINES
        if value in stored or not (inline or value.is_view):
            stored.add(value)
            own = Counter({(value, ()): value.size})
        for read in needs(value).reads:
            for (root, path), count in own.items():
                use = root, (path if read.in_place else (*path, id(read)))
                uses[read.value][use] = count * read.times
    return stored
