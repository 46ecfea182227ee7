"""What a stage is, said without importing torch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tonguereenact_engines.sources import digest, source_files

if TYPE_CHECKING:
    from torch import nn

Array = Any  # a numpy array or a torch tensor, as the engine has it


@dataclass(frozen=True)
class Spec:
    """The static shape and element type of one input."""

    shape: tuple[int, ...]
    dtype: str = "float32"


@dataclass(frozen=True)
class Stage:
    """A pure module, `forward(*inputs, *state) -> (*outputs, *state)`. All-zero state is a cold start."""

    name: str
    build: Callable[[], "nn.Module"]
    inputs: Mapping[str, Spec]
    outputs: Sequence[str]
    state: Mapping[str, Spec] = field(default_factory=dict)
    sources: Callable[[], Iterable[Path]] = tuple  # the code and weights that the module is made from
    variant: str = ""  # whatever else changes the module
    is_network: bool = False  # whether it is mostly layers, and so worth a TensorRT engine

    @property
    def arguments(self) -> list[Spec]:
        return [*self.inputs.values(), *self.state.values()]

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever an export of this stage would."""
        files = [*source_files("tonguereenact_engines.export"), *self.sources()]
        return digest(files, self.inputs, self.outputs, self.state, self.variant)


class Runner(ABC):
    """Runs one stage and carries its state from call to call."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.reset()

    def reset(self) -> None:
        self.state = [self.zeros(spec) for spec in self.stage.state.values()]

    def __call__(self, *inputs: Array) -> Sequence[Array]:
        results = self.forward([*inputs, *self.state])
        count = len(self.stage.outputs)
        self.state = list(results[count:])
        return results[:count]

    @abstractmethod
    def zeros(self, spec: Spec) -> Array: ...

    @abstractmethod
    def forward(self, arguments: list[Array]) -> Sequence[Array]: ...
