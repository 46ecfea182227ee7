"""Joins a stage's kernels into one function, and gives each tensor its memory."""

from collections.abc import Iterable

import numpy as np

from tonguereenact_engines.llvm import memory
from tonguereenact_engines.llvm.loops import KernelWriter
from tonguereenact_engines.llvm.processor import Processor
from tonguereenact_engines.llvm.program import Layout, Program
from tonguereenact_engines.llvm.schedule import schedule
from tonguereenact_engines.llvm.tensors import Constant, Input, Tensor

_WEIGHTS, _SCRATCH, _OUTPUTS, _ARGUMENTS = range(4)  # among the pointers that `run` is given

# x86 takes a hundred times as long over a denormal, and fading masks are full of them.
_X86_ENTRY = """
declare void @llvm.x86.sse.stmxcsr(ptr)
declare void @llvm.x86.sse.ldmxcsr(ptr)
define void @run(ptr %pointers) nounwind {
%saved = alloca i32
%changed = alloca i32
call void @llvm.x86.sse.stmxcsr(ptr %saved)
%flags = load i32, ptr %saved
%flushing = or i32 %flags, 32832
store i32 %flushing, ptr %changed
call void @llvm.x86.sse.ldmxcsr(ptr %changed)
call void @kernels(ptr %pointers)
call void @llvm.x86.sse.ldmxcsr(ptr %saved)
ret void
}"""
_ENTRY = "define void @run(ptr %pointers) nounwind {\ncall void @kernels(ptr %pointers)\nret void\n}"


def compile_tensors(results: list[Tensor], processor: Processor) -> Program:
    plan = schedule(results)
    if not processor.reads_halves:
        for tensor in (tensor for tensor in plan.tensors if tensor.element == "half"):
            tensor.element = "float"
    stored = {kernel.result for kernel in plan.kernels}
    writers = [KernelWriter(kernel, stored, processor) for kernel in plan.kernels]
    places = _Places(plan.outputs, [writer.arguments for writer in writers])
    operations = sum(tensor.operations for tensor in plan.tensors)
    given = [tensor for tensor in places.of if isinstance(tensor, Input | Constant)]
    traffic = sum(tensor.size * memory.BYTES[tensor.element] for tensor in [*given, *plan.outputs])
    outputs = [(places.of[tensor][1], list(tensor.shape)) for tensor in plan.outputs]
    layout = Layout(places.used[_SCRATCH], outputs, places.used[_OUTPUTS], operations, traffic)
    weights = [memory.laid_out(tensor) for tensor in given if isinstance(tensor, Constant)]
    machine_code = processor.assemble(_module(writers, places, processor))
    return Program(machine_code, np.concatenate([np.zeros(0, np.float32), *weights]), layout)


class _Places:
    """Each tensor's pointer and offset. Free scratch is used again at once, while it is still cached."""

    def __init__(self, outputs: list[Tensor], calls: list[list[Tensor]]) -> None:
        self.of: dict[Tensor, tuple[int, int]] = {}
        self.used = dict.fromkeys([_WEIGHTS, _SCRATCH, _OUTPUTS], 0)
        for tensor in outputs:
            self._add(tensor, _OUTPUTS)
        last_read = {tensor: turn for turn, arguments in enumerate(calls) for tensor in arguments}
        taken: dict[Tensor, tuple[int, int]] = {}
        for turn, arguments in enumerate(calls):
            for tensor in (tensor for tensor in arguments if tensor not in self.of):
                if isinstance(tensor, Input):
                    self.of[tensor] = _ARGUMENTS + tensor.position, 0
                elif isinstance(tensor, Constant):
                    self._add(tensor, _WEIGHTS)
                else:
                    start, end = taken[tensor] = _first_gap(taken.values(), memory.floats(tensor))
                    self.of[tensor], self.used[_SCRATCH] = (_SCRATCH, start), max(self.used[_SCRATCH], end)
            taken = {tensor: span for tensor, span in taken.items() if last_read[tensor] > turn}

    def _add(self, tensor: Tensor, pointer: int) -> None:
        self.of[tensor] = pointer, self.used[pointer]
        self.used[pointer] += memory.floats(tensor)


def _first_gap(taken: Iterable[tuple[int, int]], size: int) -> tuple[int, int]:
    start = 0
    for first, end in sorted(taken):
        if first - start >= size:
            break
        start = end
    return start, start + size


def _module(writers: list[KernelWriter], places: _Places, processor: Processor) -> str:
    functions: dict[str, int] = {}  # layers of one shape share their code
    calls = []
    for pointer in sorted({pointer for pointer, _ in places.of.values()}):
        calls.append(f"%entry{pointer} = getelementptr ptr, ptr %pointers, i64 {pointer}")
        calls.append(f"%base{pointer} = load ptr, ptr %entry{pointer}")
    for turn, writer in enumerate(writers):
        names = [f"%a{turn}.{index}" for index in range(len(writer.arguments))]
        for name, (pointer, offset) in zip(names, map(places.of.__getitem__, writer.arguments), strict=True):
            calls.append(f"{name} = getelementptr float, ptr %base{pointer}, i64 {offset}")
        parameters = ", ".join(f"ptr noalias %p{index}" for index in range(len(names)))
        text = f"({parameters}) nounwind {{\n{writer.code.body()}\n}}"
        number = functions.setdefault(text, len(functions))
        calls.append(f"call void @kernel{number}({', '.join(f'ptr {name}' for name in names)})")
    return "\n".join(
        [
            *sorted({line for writer in writers for line in writer.code.declarations}),
            *(f"define internal void @kernel{number}{text}" for text, number in functions.items()),
            "define internal void @kernels(ptr %pointers) nounwind {",
            *calls,
            "ret void\n}",
            _X86_ENTRY if processor.is_x86 else _ENTRY,
        ]
    )
