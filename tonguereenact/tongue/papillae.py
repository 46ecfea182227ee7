"""A fine grain for the tongue. Webcams smooth the real one away, and beside a sharp portrait that shows."""

import torch
from torch import Tensor, nn

from tonguereenact.tensors import constant
from tonguereenact.tongue.geometry import centres
from tonguereenact.tongue.layout import MAP_SIDE, SIDE
from tonguereenact.tongue.resample import Resample, shrink

CELLS = 128  # across the window
DEPTH = 0.03
GLINT = 0.07  # how much brighter the few wet ones are


class Papillae(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        noise = torch.randn(CELLS, CELLS, generator=torch.Generator().manual_seed(1))
        self.grain = constant((DEPTH * noise + GLINT * (noise - 1.7).clamp(min=0)).numpy())
        self.enlarge = Resample(MAP_SIDE, SIDE)

    def forward(self, tongue: Tensor) -> Tensor:
        """A (1, 1, S, S) mask -> (1, 1, SIDE, SIDE) gains about 1, in a pattern that moves with the mask."""
        tongue = shrink(tongue, MAP_SIDE)
        grain = _taps(tongue.sum(3).flatten()) @ self.grain @ _taps(tongue.sum(2).flatten()).T
        return 1 + grain * self.enlarge(tongue)


def _taps(profile: Tensor) -> Tensor:
    """(SIDE, CELLS) weights that centre the grain on a mask's profile along one axis."""
    middle = (profile * centres(MAP_SIDE, profile)).sum() / (profile.sum() + 1e-3)
    places = (centres(SIDE, profile) - middle + 0.5) * CELLS
    return (1 - (places[:, None] - centres(CELLS, profile) * CELLS).abs()).clamp(min=0)
