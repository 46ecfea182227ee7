"""The stages that a frame is made of, listed without converting or compiling any."""

from typing import Any

from tonguereenact.core.runtime import CpuRuntime
from tonguereenact.frame.algorithm import Options, algorithm
from tonguereenact_engines import Stage


def every_stage() -> list[Stage]:
    """With the shipped weights, for diffusion and for the plain paste."""
    stages: dict[str, Stage] = {}

    class Listing(CpuRuntime):
        def load(self, stage: Stage) -> Any:
            stages.setdefault(stage.name, stage)

    for each in [*algorithm(Options()), *algorithm(Options(steps=0))]:
        each.load(Listing())
    return list(stages.values())
