"""What one line of the algorithm says."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from tonguereenact.core.runtime import Runtime

Values = dict[str, Any]  # a frame's, by name. Flags and single numbers are arrays of shape (1,).
Loader = Callable[[Runtime], Callable[..., Sequence[Any]]]

LAST = "last_"
RUNNING = "running"


class Event(Enum):
    NEW_DRIVER = auto()
    NEW_CAMERA = auto()


@dataclass(frozen=True)
class Pass:
    """A function from named values to named values, made of stages and kernels. Names are parted by spaces.

    `last_NAME` is the frame before's NAME, or zeros if it had none: one number, unless `sizes` says more.

    A pass is skipped unless every value in `only_if` is above 0, and whenever one that it needs was skipped.
    Its stages' state is then cleared, and a value that it both reads and writes stays as it was. A CUDA graph
    cannot skip, so there the pass runs and that value is put back. One that reads `running`, which is then 0,
    leaves it unchanged itself, and so saves a copy.
    """

    name: str  # under which its time is counted
    load: Loader
    reads: str
    writes: str
    only_if: str = ""
    sizes: Mapping[str, int] = field(default_factory=dict)
    forgets: Mapping[Event, Collection[str]] = field(default_factory=dict)  # its stages' state, by name


def named(passes: Iterable[Pass], *names: str) -> list[Pass]:
    """A part of the frame. What the others would write has to be given."""
    return [each for each in passes if each.name in names]
