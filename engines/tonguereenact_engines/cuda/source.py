"""A plan written out as CUDA C."""

from collections import ChainMap
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import onnx

from tonguereenact_engines.cuda.elements import Element, literal, tests_of, text_of
from tonguereenact_engines.cuda.lowering import lower
from tonguereenact_engines.cuda.planning import Needs, plan
from tonguereenact_engines.cuda.tensors import Scope, Tensor
from tonguereenact_engines.graph.backend import Fold, Shape
from tonguereenact_engines.graph.indices import Index, Variable, varying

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
    inputs: list[int]  # their positions among the stage's arguments
    outputs: list[Shape]


def write_program(model: onnx.ModelProto, block: int, most_lanes: int) -> Program:
    """For blocks of `block` threads, of which up to `most_lanes` may share a loop."""
    inputs, outputs = lower(model)
    memory = _Memory(list(inputs.values()), outputs)
    kernels, launches = [Path(__file__).with_name("prelude.cuh").read_text()], []
    for turn, tensors in enumerate(plan(outputs)):
        jobs, blocks = [], 0
        for tensor in tensors:
            lanes = _lanes(tensor, memory, most_lanes)
            first, blocks = blocks, blocks - (-tensor.size * lanes // block)
            jobs.append(f"if (blockIdx.x < {blocks}) {{\n{_job(tensor, memory, first, block, lanes)}\n}}")
        for tensor in tensors:
            memory.stored.add(tensor)
        launches.append((f"launch_{turn}", blocks))
        kernels.append(
            f"KERNEL launch_{turn}({memory.parameters}) {{\n"
            f"__shared__ float shared[BLOCK];\nwait_for_earlier_kernels();\n{' else '.join(jobs)}\n}}\n"
        )
    constants, shapes = bytes(memory.constants), [output.shape for output in outputs]
    return Program("\n".join(kernels), launches, constants, memory.scratch_bytes, list(inputs), shapes)


class _Memory:
    def __init__(self, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> None:
        self._arrays = {tensor: f"array_{index}" for index, tensor in enumerate([*inputs, *outputs])}
        arguments = [f"{tensor.kind}* {name}" for tensor, name in self._arrays.items()]
        self.parameters = ", ".join(["const char* constants", "char* scratch", *arguments])
        self.constants, self.scratch_bytes = bytearray(_ALIGNMENT), _ALIGNMENT
        self.stored: set[Tensor] = set()  # by the launches so far

    def holds(self, tensor: Tensor) -> bool:
        return tensor.formula is None or tensor in self.stored

    def array(self, tensor: Tensor) -> str:
        if tensor not in self._arrays:
            if tensor.values is None:
                self._arrays[tensor] = f"(({tensor.kind}*)(scratch + {self.scratch_bytes}))"
                self.scratch_bytes += 4 * tensor.size + -4 * tensor.size % _ALIGNMENT
            else:
                self._arrays[tensor] = f"((const {tensor.kind}*)(constants + {len(self.constants)}))"
                self.constants += tensor.values.astype("f").tobytes() + bytes(-4 * tensor.size % _ALIGNMENT)
        return self._arrays[tensor]


def _lanes(tensor: Tensor, memory: _Memory, most: int) -> int:
    shares, waiting, seen = 1, [tensor], {tensor}
    while waiting:
        needs = Needs.of(waiting.pop())
        # A step with many reads is worth a thread; light ones go four to a thread.
        shares = max(shares, needs.loop_length // (1 if len(needs.reads) > 8 else 4))
        inlined = {read.tensor for read in needs.reads if read.in_place and not memory.holds(read.tensor)}
        waiting += inlined - seen
        seen |= inlined
    return 1 << (max(min(shares, most, BUSY_THREADS // tensor.size), 1).bit_length() - 1)


def _job(tensor: Tensor, memory: _Memory, first_block: int, block: int, lanes: int) -> str:
    elements = block // lanes
    # Threads past the end repeat the last element, as a shared loop needs the whole block.
    own = varying(Variable("own", tensor.size + -tensor.size % elements - 1))
    body = _Body(memory, lanes)
    result = body.read(tensor, Element.numbered(body, tensor.shape, body.clamped(own, tensor.size - 1)))
    stores = " && ".join(["lane == 0", *tests_of(own, tensor.size)])
    return "\n".join(
        [
            f"const int own = (blockIdx.x - {first_block}) * {elements} + threadIdx.x % {elements};",
            f"const int lane = threadIdx.x / {elements};",
            *body.lines,
            f"if ({stores}) {memory.array(tensor)}[own] = {result};",
        ]
    )


class _Body(Scope):
    """The statements that compute one element. Nothing is written twice."""

    def __init__(self, memory: _Memory, lanes: int) -> None:
        self.lines: list[str] = []
        self._memory, self._lanes, self._numbers, self._loads = memory, lanes, count(), 0
        self._known: ChainMap[Hashable, str] = ChainMap()

    def read(self, tensor: Tensor, element: Element) -> str:
        if tensor.values is not None and not element.flat.terms:
            return literal(tensor.values.flat[element.flat.first])
        key = tensor, element.flat
        if key not in self._known:
            if tensor.formula is None or self._memory.holds(tensor):
                self._loads += 1
                self._known[key] = self._let(
                    "float", f"{self._memory.array(tensor)}[{text_of(element.flat)}]"
                )
            else:
                self._known[key] = self._let("float", tensor.formula(self, element))
        return self._known[key]

    def loop(self, fold: Fold, length: int, term: Callable[[Index], str]) -> str:
        assert not self._known.parents, "a loop inside a loop"
        total, step, lanes = f"total_{next(self._numbers)}", f"step_{next(self._numbers)}", self._lanes
        outer, self.lines, self._known, self._loads = self.lines, [], self._known.new_child(), 0
        operation, value = fold.title(), term(varying(Variable(step, length - 1)))
        self.lines = [
            *outer,
            f"float {total} = {operation}::none;",
            f"#pragma unroll {max(_READS_IN_FLIGHT // max(self._loads, 4), 1)}",
            f"for (int start = 0; start < {length}; start += {lanes}) {{",
            f"const int {step} = {f'min(start + lane, {length - 1})' if length % lanes else 'start + lane'};",
            *self.lines,
            f"if ({f'start + lane < {length}' if length % lanes else 'true'}) "
            f"{total} = {operation}::of({total}, {value});",
            "}",
        ]
        self._known = self._known.parents
        return f"across_lanes<{operation}, {lanes}>({total}, shared)" if lanes > 1 else total

    def name_integer(self, text: str) -> str:
        return self._let("int", text)

    def _let(self, kind: str, text: str) -> str:
        if text.isidentifier() and (kind, text) in self._known:
            return text
        if (kind, text) not in self._known:
            name = f"v{next(self._numbers)}"
            self.lines.append(f"const {kind} {name} = {text};")
            self._known[kind, text] = self._known[kind, name] = name
        return self._known[kind, text]
