"""Which tensors are stored, and in which launch. The others are computed where they are read.

A launch costs as much as millions of operations, so cheap work is repeated to save one, and all the tensors
whose operands are ready share one.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from graphlib import TopologicalSorter
from typing import NamedTuple

from tonguereenact_engines.cuda.elements import Element
from tonguereenact_engines.cuda.tensors import Scope, Tensor
from tonguereenact_engines.graph.backend import Fold
from tonguereenact_engines.graph.indices import Index, Variable, varying

REPEATED_READS = 6_000_000  # the most work that is done again to save storing one tensor
REPEATED_LINES = 250  # and the most code

_Use = tuple[Tensor, tuple[int, ...]]  # the stored tensor that it serves, and the reads that moved its place


class Read(NamedTuple):
    tensor: Tensor
    in_place: bool  # at the reader's own flat index
    times: int


@dataclass
class Needs(Scope):
    """What one element of a tensor reads, found by running its formula."""

    own: Index
    reads: list[Read] = field(default_factory=list)
    loop_length: int = 0
    _times: int = 1

    @classmethod
    def of(cls, tensor: Tensor) -> "Needs":
        needs = cls(varying(Variable("own", tensor.size - 1)))
        if tensor.formula:
            tensor.formula(needs, Element.numbered(needs, tensor.shape, needs.own))
        return needs

    def name_integer(self, text: str) -> str:
        return text

    def read(self, tensor: Tensor, element: Element) -> str:
        in_place = self._times == 1 and element.flat == self.own and tensor.size == self.own.last + 1
        self.reads.append(Read(tensor, in_place, self._times))
        return "element"

    def loop(self, fold: Fold, length: int, term: Callable[[Index], str]) -> str:
        self.loop_length = self._times = length
        term(varying(Variable("step", length - 1)))
        self._times = 1
        return "total"


def plan(outputs: Sequence[Tensor]) -> list[list[Tensor]]:
    """The tensors that each launch stores."""
    needs = cache(Needs.of)
    operands, waiting = {}, list(outputs)
    while waiting:
        if (tensor := waiting.pop()) not in operands:
            operands[tensor] = [read.tensor for read in needs(tensor).reads]
            waiting += operands[tensor]
    order = [tensor for tensor in TopologicalSorter(operands).static_order() if tensor.formula]

    # The first round finds the loops that are stored anyway, after which nothing is gained by waiting.
    stored = _choose(order, needs, outputs, set())
    stored = _choose(order, needs, outputs, {tensor for tensor in stored if needs(tensor).loop_length})

    ready: dict[Tensor, int] = defaultdict(int)
    launches: dict[int, list[Tensor]] = defaultdict(list)
    for tensor in order:
        ready[tensor] = max((ready[operand] for operand in operands[tensor]), default=0)
        if tensor in stored:
            launches[ready[tensor]].append(tensor)
            ready[tensor] += 1
    return [launches[turn] for turn in sorted(launches)]


def _choose(
    order: list[Tensor], needs: Callable[[Tensor], Needs], outputs: Sequence[Tensor], settled: set[Tensor]
) -> set[Tensor]:
    # A tensor that follows a loop element by element is stored in the loop's place, for no further launch.
    follows_loop: set[Tensor] = set()
    parts: dict[Tensor, set[Tensor]] = defaultdict(set)
    for tensor in order:
        reads = needs(tensor).reads
        if tensor in settled:
            continue
        if needs(tensor).loop_length or any(read.in_place and read.tensor in follows_loop for read in reads):
            follows_loop.add(tensor)
        else:
            parts[tensor] = {tensor}.union(*(parts[read.tensor] for read in reads))

    stored = set(outputs)
    uses: dict[Tensor, Counter[_Use]] = defaultdict(Counter)
    for tensor in reversed(order):
        own = uses.pop(tensor, Counter())
        cost = sum(len(needs(part).reads) for part in parts[tensor] if not part.is_view)
        if tensor in follows_loop or tensor in settled:
            inline = len(own) == 1 and not next(iter(own))[1]
        else:
            again = own.total() - tensor.size
            inline = again * cost <= REPEATED_READS and (len(own) - 1) * cost <= REPEATED_LINES
        if tensor in stored or not (inline or tensor.is_view):
            stored.add(tensor)
            own = Counter({(tensor, ()): tensor.size})
        for read in needs(tensor).reads:
            for (root, path), count in own.items():
                use = root, (path if read.in_place else (*path, id(read)))
                uses[read.tensor][use] = count * read.times
    return stored
