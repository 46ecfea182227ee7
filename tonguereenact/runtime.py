"""Where a frame runs. The frame's code only hands arrays between a runtime's stages and kernels."""

from typing import Protocol

import numpy as np

from tonguereenact.paths import cache_dir
from tonguereenact_engines import Array, Runner, Stage
from tonguereenact_engines.onnx_runtime import OnnxRunner
from tonguereenact_kernels.cpu import windows
from tonguereenact_kernels.cpu.splat import splat
from tonguereenact_kernels.gaussians import Gaussians


class Runtime(Protocol):
    name: str
    may_skip: bool  # whether reading a flag to skip a stage is free

    def load(self, stage: Stage) -> Runner: ...

    def array(self, values: np.ndarray) -> Array: ...

    def read(self, array: Array) -> np.ndarray: ...

    def crop(self, image: Array, matrix: Array, side: int) -> Array: ...

    def blend(self, image: Array, window: Array, matrix: Array) -> Array: ...

    def splat(self, gaussians: Gaussians, vertices: Array, background: Array) -> Array: ...


class CpuRuntime:
    """Cached ONNX exports and the CPU kernels, on numpy arrays."""

    name = "cpu"
    may_skip = True
    crop = staticmethod(windows.crop)
    blend = staticmethod(windows.blend)
    splat = staticmethod(splat)

    def load(self, stage: Stage) -> Runner:
        return OnnxRunner(stage, cache_dir() / "onnx")

    def array(self, values: np.ndarray) -> np.ndarray:
        return values

    def read(self, array: np.ndarray) -> np.ndarray:
        return array
