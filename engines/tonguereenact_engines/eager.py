"""A stage run as plain torch, on any device."""

from collections.abc import Sequence

import torch

from tonguereenact_engines.stage import Runner, Spec, Stage


def zeros(spec: Spec, device: str = "cpu") -> torch.Tensor:
    return torch.zeros(spec.shape, dtype=getattr(torch, spec.dtype), device=device)


class EagerRunner(Runner):
    def __init__(self, stage: Stage, device: str) -> None:
        self._device = device
        self._module = stage.build().eval().to(device)
        super().__init__(stage)

    def zeros(self, spec: Spec) -> torch.Tensor:
        return zeros(spec, self._device)

    def forward(self, arguments: list[torch.Tensor]) -> Sequence[torch.Tensor]:
        with torch.no_grad():
            results = self._module(*arguments)
        return [results] if isinstance(results, torch.Tensor) else results
