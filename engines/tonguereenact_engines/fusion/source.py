"""A plan written out as CUDA C."""

from collections import ChainMap
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import onnx

from tonguereenact_engines.fusion.indices import Place, Whole
from tonguereenact_engines.fusion.planning import Needs, plan
from tonguereenact_engines.fusion.reader import read_model
from tonguereenact_engines.fusion.values import Shape, Value, literal

BUSY_THREADS = 131072  # a loop is shared out until about this many threads have work
_READS_IN_FLIGHT = 32  # what a loop is unrolled to
_ALIGNMENT = 128


@dataclass(frozen=True)
class Program:
    """Every kernel takes the constants, the scratch, the inputs and the outputs, in that order."""

    source: str
    launches: list[tuple[str, int]]  # each kernel's name and number of blocks
    constants: bytes
    scratch_bytes: int
    inputs: list[str]
    outputs: list[Shape]


def write_program(model: onnx.ModelProto, block: int, most_lanes: int) -> Program:
    """For blocks of `block` threads, of which up to `most_lanes` may share a loop."""
    inputs, outputs = read_model(model)
    memory = _Memory(list(inputs.values()), outputs)
    kernels, launches = [Path(__file__).with_name("prelude.cuh").read_text()], []
    for turn, values in enumerate(plan(outputs)):
        jobs, blocks = [], 0
        for value in values:
            lanes = _lanes(value, memory, most_lanes)
            first, blocks = blocks, blocks - (-value.size * lanes // block)
            jobs.append(f"if (blockIdx.x < {blocks}) {{\n{_job(value, memory, first, block, lanes)}\n}}")
        for value in values:
            memory.stored.add(value)
        launches.append((f"launch_{turn}", blocks))
        kernels.append(
            f"KERNEL launch_{turn}({memory.parameters}) {{\n"
            f"__shared__ float shared[BLOCK];\nwait_for_earlier_kernels();\n{' else '.join(jobs)}\n}}\n"
        )
    constants, shapes = bytes(memory.constants), [output.shape for output in outputs]
    return Program("\n".join(kernels), launches, constants, memory.scratch_bytes, list(inputs), shapes)


class _Memory:
    def __init__(self, inputs: Sequence[Value], outputs: Sequence[Value]) -> None:
        self._arrays = {value: f"array_{index}" for index, value in enumerate([*inputs, *outputs])}
        arguments = [f"{value.kind}* {name}" for value, name in self._arrays.items()]
        self.parameters = ", ".join(["const char* constants", "char* scratch", *arguments])
        self.constants, self.scratch_bytes = bytearray(_ALIGNMENT), _ALIGNMENT
        self.stored: set[Value] = set()  # by the launches so far

    def holds(self, value: Value) -> bool:
        return value.recipe is None or value in self.stored

    def array(self, value: Value) -> str:
        if value not in self._arrays:
            if value.constant is None:
                self._arrays[value] = f"(({value.kind}*)(scratch + {self.scratch_bytes}))"
                self.scratch_bytes += 4 * value.size + -4 * value.size % _ALIGNMENT
            else:
                self._arrays[value] = f"((const {value.kind}*)(constants + {len(self.constants)}))"
                self.constants += value.constant.tobytes() + bytes(-value.constant.nbytes % _ALIGNMENT)
        return self._arrays[value]


def _lanes(value: Value, memory: _Memory, most: int) -> int:
    shares, waiting, seen = 1, [value], {value}
    while waiting:
        needs = Needs.of(waiting.pop())
        # A step with many reads is worth a thread; light ones go four to a thread.
        shares = max(shares, needs.loop_length // (1 if len(needs.reads) > 8 else 4))
        inlined = {read.value for read in needs.reads if read.in_place and not memory.holds(read.value)}
        waiting += inlined - seen
        seen |= inlined
    return 1 << (max(min(shares, most, BUSY_THREADS // value.size), 1).bit_length() - 1)


def _job(value: Value, memory: _Memory, first_block: int, block: int, lanes: int) -> str:
    elements = block // lanes
    # Threads past the end repeat the last element, as a shared loop needs the whole block.
    own = Whole("own", 0, value.size + -value.size % elements - 1)
    body = _Body(memory, lanes)
    place = body.named(Place.numbered(value.shape, own.clamped(value.size)))
    result = body.read(value, place)
    stores = " && ".join(["lane == 0", *own.tests(value.size)])
    return "\n".join(
        [
            f"const int own = (blockIdx.x - {first_block}) * {elements} + threadIdx.x % {elements};",
            f"const int lane = threadIdx.x / {elements};",
            *body.lines,
            f"if ({stores}) {memory.array(value)}[own] = {result};",
        ]
    )


class _Body:
    """The statements that compute one element. Nothing is written twice."""

    def __init__(self, memory: _Memory, lanes: int) -> None:
        self.lines: list[str] = []
        self._memory, self._lanes, self._numbers, self._loads = memory, lanes, count(), 0
        self._known: ChainMap[Hashable, str] = ChainMap()

    def read(self, value: Value, place: Place) -> str:
        if value.constant is not None and place.flat.is_fixed:
            return literal(value.constant.flat[place.flat.low])
        key = value, str(place.flat)
        if key not in self._known:
            if value.recipe is None or self._memory.holds(value):
                self._loads += 1
                self._known[key] = self._let(value.kind, f"{self._memory.array(value)}[{place.flat}]")
            else:
                self._known[key] = self._let(value.kind, value.recipe(self, self.named(place)))
        return self._known[key]

    def loop(self, operation: str, length: int, term: Callable[[Whole], str]) -> str:
        assert not self._known.parents, "a loop inside a loop"
        total, step, lanes = f"total_{next(self._numbers)}", f"step_{next(self._numbers)}", self._lanes
        outer, self.lines, self._known, self._loads = self.lines, [], self._known.new_child(), 0
        element = term(Whole(step, 0, length - 1))
        self.lines = [
            *outer,
            f"float {total} = {operation}::none;",
            f"#pragma unroll {max(_READS_IN_FLIGHT // max(self._loads, 4), 1)}",
            f"for (int start = 0; start < {length}; start += {lanes}) {{",
            f"const int {step} = {f'min(start + lane, {length - 1})' if length % lanes else 'start + lane'};",
            *self.lines,
            f"if ({f'start + lane < {length}' if length % lanes else 'true'}) "
            f"{total} = {operation}::of({total}, (float)({element}));",
            "}",
        ]
        self._known = self._known.parents
        return f"across_lanes<{operation}, {lanes}>({total}, shared)" if lanes > 1 else total

    def named(self, place: Place) -> Place:
        """The same place in short terms, or nested views would repeat its text again and again."""

        def name(index: Whole) -> Whole:
            return index if index.is_fixed else Whole(self._let("int", index.text), index.low, index.high)

        return Place(tuple(map(name, place.axes)), name(place.flat))

    def _let(self, kind: str, text: str) -> str:
        if text.isidentifier() and (kind, text) in self._known:
            return text
        if (kind, text) not in self._known:
            name = f"v{next(self._numbers)}"
            self.lines.append(f"const {kind} {name} = {text};")
            self._known[kind, text] = self._known[kind, name] = name
        return self._known[kind, text]
