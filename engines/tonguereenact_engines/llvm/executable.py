"""A program in memory, ready to be called."""

import ctypes
import math
import threading
import weakref
from collections.abc import Sequence

import numpy as np

from tonguereenact_engines.llvm.processor import Processor
from tonguereenact_engines.llvm.program import Program

_LINE_BYTES = 64


class _Scratch(threading.local):
    """Every program that a thread runs works in the same memory, which so stays in the cache."""

    floats = np.empty(0, np.float32)

    def at_least(self, size: int) -> np.ndarray:
        if len(self.floats) < size:
            self.floats = aligned(size)
        return self.floats


_SCRATCH = _Scratch()


class Executable:
    """The caller answers for its arguments being contiguous, and of the compiled shapes and types."""

    def __init__(self, program: Program, processor: Processor) -> None:
        self.layout = program.layout
        engine = processor.load(program.machine_code)
        # Kept out of any cycle: the collector may free its context first, and LLVM then crashes.
        weakref.finalize(self, engine.close).atexit = False
        self._run = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(engine.get_function_address("run"))
        self._weights = aligned(len(program.weights))
        self._weights[:] = program.weights
        self._outputs = [(slice(at, at + math.prod(shape)), shape) for at, shape in self.layout.outputs]

    def __call__(self, arguments: Sequence[np.ndarray]) -> list[np.ndarray]:
        block = aligned(self.layout.output_size)
        arrays = self._weights, _SCRATCH.at_least(self.layout.scratch), block, *arguments
        addresses = [_address(array) for array in arrays]
        self._run((ctypes.c_void_p * len(addresses))(*addresses))
        return [block[part].reshape(shape) for part, shape in self._outputs]


def aligned(floats: int) -> np.ndarray:
    """Unset, and starting on a cache line: a vector that straddles two costs twice as much."""
    spare = np.empty(floats + _LINE_BYTES // 4, np.float32)
    skip = -_address(spare) % _LINE_BYTES // 4
    return spare[skip : skip + floats]


def _address(array: np.ndarray) -> int:
    """A frame asks for a hundred, and `array.ctypes` takes four times as long."""
    try:
        return ctypes.addressof(ctypes.c_char.from_buffer(array))  # type: ignore[arg-type]
    except (TypeError, ValueError):  # it is read-only, or empty
        return array.ctypes.data
