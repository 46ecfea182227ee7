"""A stage run as its generated kernels."""

from collections.abc import Sequence
from typing import Protocol

import torch
from torch import Tensor

from tonguereenact_engines.cuda.source import Program
from tonguereenact_engines.eager import zeros
from tonguereenact_engines.stage import Runner, Spec, Stage


class Kernels(Protocol):
    """A program's source, compiled."""

    def launch(self, name: str, blocks: int, *arguments: Tensor) -> None: ...


class FusedRunner(Runner):
    def __init__(self, stage: Stage, program: Program, kernels: Kernels, device: str) -> None:
        self._program, self._kernels, self._device = program, kernels, device
        self._constants = torch.frombuffer(bytearray(program.constants), dtype=torch.uint8).to(device)
        super().__init__(stage)

    def zeros(self, spec: Spec) -> Tensor:
        return zeros(spec, self._device)

    def forward(self, arguments: list[Tensor]) -> Sequence[Tensor]:
        inputs = [arguments[position].contiguous() for position in self._program.inputs]
        scratch = torch.empty(self._program.scratch_bytes, dtype=torch.uint8, device=self._device)
        outputs = [torch.empty(shape, device=self._device) for shape in self._program.outputs]
        for name, blocks in self._program.launches:
            self._kernels.launch(name, blocks, self._constants, scratch, *inputs, *outputs)
        return outputs
