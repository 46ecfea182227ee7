"""The CPU's runtime, counting the operations and bytes of each of a frame's stages."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from tonguereenact.core.runtime import CpuRuntime
from tonguereenact.cpu.scheduler import running_pass
from tonguereenact_engines import Runner, Spec, Stage
from tonguereenact_engines.llvm.runner import CompiledRunner
from tonguereenact_kernels.cpu import canvas, windows, work
from tonguereenact_kernels.gaussians import Gaussians
from tonguereenact_kernels.recolouring import Colours


class CountingRuntime:
    name, may_skip, is_static = CpuRuntime.name, CpuRuntime.may_skip, CpuRuntime.is_static
    array = read = staticmethod(np.asarray)

    def __init__(self) -> None:
        self.work: dict[str, list[work.Work]] = defaultdict(list)
        self.uncounted: list[str] = []  # stages that ONNX Runtime runs

    def note(self, done: work.Work) -> None:
        self.work[running_pass.get()].append(done)

    def load(self, stage: Stage) -> Runner:
        runner = CpuRuntime().load(stage)
        if isinstance(runner, CompiledRunner):
            return _CountingRunner(runner, self)
        self.uncounted.append(stage.name)
        return runner

    def crop(self, image: np.ndarray, matrix: np.ndarray, side: int) -> np.ndarray:
        self.note(work.crop(side))
        return windows.crop(image, matrix, side)

    def blend(self, image: np.ndarray, window: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        self.note(work.blend(window, matrix))
        return windows.blend(image, window, matrix)

    def recolour(
        self,
        values: np.ndarray,
        plain: np.ndarray,
        colours: Colours,
        weights: np.ndarray,
        runs: np.ndarray | None = None,
    ) -> None:
        self.note(work.recolour(plain, colours, runs))
        CpuRuntime.recolour(values, plain, colours, weights, runs)

    def splat(self, gaussians: Gaussians, vertices: np.ndarray, background: np.ndarray) -> np.ndarray:
        picture = canvas.splat_or_redraw(gaussians, vertices, background)
        if drawn_on := canvas.current.get():
            self.note(work.splat(gaussians, vertices, drawn_on.redrawn))
        return picture


class _CountingRunner(Runner):
    def __init__(self, runner: CompiledRunner, runtime: CountingRuntime) -> None:
        self._runner, self._runtime = runner, runtime
        super().__init__(runner.stage)

    def zeros(self, spec: Spec) -> np.ndarray:
        return self._runner.zeros(spec)

    def forward(self, arguments: list[np.ndarray]) -> Sequence[np.ndarray]:
        self._runtime.note(work.Work(self._runner.layout.operations, self._runner.layout.traffic))
        return self._runner.forward(arguments)
