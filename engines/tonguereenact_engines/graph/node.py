"""One operator of an export, with its operands already in a back end's tensors."""

from dataclasses import dataclass
from typing import Any

from tonguereenact_engines.graph.backend import Backend, Shape


class UnsupportedError(Exception):
    """The graph needs something that the compiler lacks."""


@dataclass(frozen=True)
class Node:
    kind: str
    inputs: list[Any]  # tensors, and None for one that is left out
    shapes: list[Shape]  # of its outputs
    options: dict[str, Any]
    backend: Backend[Any]

    @property
    def shape(self) -> Shape:
        return self.shapes[0]

    def known(self, position: int, default: Any = None) -> Any:
        """The values of an input that must be constant."""
        if position >= len(self.inputs) or self.inputs[position] is None:
            return default
        if (values := self.backend.values_of(self.inputs[position])) is None:
            raise UnsupportedError(f"{self.kind} with a computed input {position}")
        return values

    def axis(self, default: int = 0) -> int:
        return self.options.get("axis", default) % len(self.inputs[0].shape)

    def require(self, **supported: Any) -> None:
        for name, value in supported.items():
            if self.options.get(name, value) != value:
                raise UnsupportedError(f"{self.kind} with {name} {self.options[name]}")

    def both_ways(self, name: str) -> int:
        """An option that must be the same for rows and for columns."""
        first = self.options.get(name, [1])[0]
        self.require(**{name: [first, first]})
        return first
