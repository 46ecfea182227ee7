"""The cache's other half. The decoder takes its detail from the draft, so a steady latent is not enough."""

from torch import Tensor, nn

from tonguereenact.core.tensors import ramp
from tonguereenact.tongue.layout import MAP_SIDE, SIDE
from tonguereenact.tongue.resample import Resample, shrink

KEPT = 0.7  # of the last frame's draft, where nothing moves
MOTION = (0.006, 0.03)  # the change of colour that noise explains, and that which only movement does


class Steady(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.enlarge = Resample(MAP_SIDE, SIDE, 1.2)

    def forward(self, mouth: Tensor, last: Tensor, recent: Tensor) -> Tensor:
        """Averages (1, 3, SIDE, SIDE) drafts where they stand still, if the last one is `recent`."""
        change = last - mouth
        moved = self.enlarge(shrink(change, MAP_SIDE).abs().mean(1, keepdim=True))
        return mouth + change * (ramp(moved, MOTION[1], MOTION[0]) * (KEPT * recent))
