"""The whole frame in plain torch, on any device: what the CUDA runtime builds on, and is tested against."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch

from tonguereenact.core.torch_runtime import TorchRuntime
from tonguereenact_engines import Runner, Stage
from tonguereenact_engines.cuda.launcher import EagerLauncher, Launcher, PacketFunction


class StaticRuntime(TorchRuntime):
    """Serves one Reenactor."""

    is_static = True

    def __init__(self, device: str) -> None:
        super().__init__(device)
        self.runners: list[Runner] = []
        self.faults = torch.zeros(2, device=device)  # as in `packets.Flags`

    def load(self, stage: Stage) -> Runner:
        self.runners.append(self.new_runner(stage))
        return self.runners[-1]

    def new_runner(self, stage: Stage) -> Runner:
        return super().load(stage)

    def launcher(self, function: PacketFunction, length: int) -> Launcher:
        return EagerLauncher(function, length, self.name)

    @contextmanager
    def beside(self, wait: bool = False) -> Iterator[Callable[[], None]]:
        """The block's work may overlap what follows, until the function that it yields is called.

        With `wait`, it overlaps what came before too, and the host waits for it at the block's end.
        """
        yield lambda: None

    def finish(self) -> None:
        """Wait for the work so far."""

    def mend(self, overflow: bool, nan: bool) -> None:
        self.faults.zero_()
