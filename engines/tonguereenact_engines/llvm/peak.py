"""The most that one core of this machine can compute, and read from memory."""

import ctypes
import timeit
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tonguereenact_engines.graph.indices import Index
from tonguereenact_engines.llvm.code import Code
from tonguereenact_engines.llvm.executable import aligned
from tonguereenact_engines.llvm.processor import Processor

_TURNS = 1_000_000
_FLOATS = 2**26  # 256 MB, more than a cache holds
_TRIES = 10


class Peak(NamedTuple):
    operations: float  # a second; a multiply-add is one
    traffic: float  # bytes a second

    def seconds(self, operations: float, traffic: float) -> float:
        """The least time for this work, if arithmetic and memory overlap perfectly."""
        return max(operations / self.operations, traffic / self.traffic)


def measure_peak() -> Peak:
    processor = Processor.here()
    chains = processor.registers * 3 // 4
    values = aligned(_FLOATS)
    values[:] = 0.5
    span = chains * processor.lanes
    arithmetic = _seconds(processor, values, chains, _TURNS, stride=0)
    reading = _seconds(processor, values, chains, _FLOATS // span, stride=span)
    return Peak(_TURNS * span / arithmetic, values.nbytes / reading)


def _seconds(processor: Processor, values: np.ndarray, chains: int, turns: int, stride: int) -> float:
    """The quickest run of a loop of independent multiply-adds. With a stride, each reads a new vector."""
    code, lanes = Code(), Index.of({}, list(range(processor.lanes)))
    first = code.load("%values", lanes)
    slots = [code.slot(code.load("%values", lanes + chain * processor.lanes)) for chain in range(chains)]
    with code.loop(turns) as turn:
        for chain, slot in enumerate(slots):
            added = code.load("%values", turn * stride + lanes + chain * processor.lanes) if stride else first
            code.keep(slot, code.recall(slot, first) * first + added)
    for chain, slot in enumerate(slots):
        code.store("%values", lanes + chain * processor.lanes, code.recall(slot, first) * 0.5)
    engine = processor.load(
        processor.assemble(f"define void @run(ptr %values) nounwind {{\n{code.body()}\n}}")
    )
    run: Callable[[int], None] = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(engine.get_function_address("run"))
    return min(timeit.repeat(lambda: run(values.ctypes.data), number=1, repeat=_TRIES))
