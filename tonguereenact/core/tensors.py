"""Small torch helpers that the stages share. None reads a value back or branches on one."""

import numpy as np
import torch
from torch import Tensor, nn


def constant(values: np.ndarray | list) -> Tensor:
    """A fixed tensor that moves with its module. Whole numbers stay indices; the rest become float32."""
    array = np.asarray(values)
    return nn.Buffer(torch.tensor(array, dtype=torch.long if array.dtype.kind == "i" else torch.float32))


def ramp(values: Tensor, start: float, end: float) -> Tensor:
    """0 at `start`, 1 at `end`, level beyond them."""
    return ((values - start) * (1 / (end - start))).clamp(0, 1)


def mix(start: Tensor, end: Tensor, share: Tensor | float) -> Tensor:
    return start + (end - start) * share


def ease_to_limit(values: Tensor, limit: Tensor, knee: float) -> Tensor:
    """Unchanged up to `knee` times the limit, then ever closer to it."""
    straight = torch.maximum(torch.minimum(values, knee * limit), -knee * limit)
    room = (1 - knee) * limit
    return straight + room * torch.tanh((values - straight) / room)


def within(values: Tensor, bound: Tensor) -> Tensor:
    """Held between 0 and `bound`, which may have either sign."""
    return torch.clamp(values, bound.clamp(max=0), bound.clamp(min=0))


def bell(values: Tensor) -> Tensor:
    return torch.exp(-0.5 * values.square())
