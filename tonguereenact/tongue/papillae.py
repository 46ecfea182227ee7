"""A fine grain for the tongue. Webcams smooth the real one away, and beside a sharp portrait that shows."""

import torch
from torch import Tensor, nn

from tonguereenact.tensors import constant
from tonguereenact.tongue.geometry import centres
from tonguereenact.tongue.layout import MAP_SIDE, SIDE
from tonguereenact.tongue.resample import Resample, shrink

CELLS = 150  # across the window
DEPTH = 0.022
SHEEN = 0.12  # the light that a glossy patch adds all over,
GLINT = 0.2  # and on the few papillae that catch it


class Papillae(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        noise = torch.randn(CELLS, CELLS, generator=torch.Generator().manual_seed(1))
        self.grain = constant(noise.numpy())
        self.enlarge = Resample(MAP_SIDE, SIDE)

    def forward(self, mouth: Tensor, tongue: Tensor, gloss: Tensor) -> Tensor:
        """Roughen and wet the tongue in a (1, 3, SIDE, SIDE) mouth. The pattern moves with its mask."""
        tongue = shrink(tongue, MAP_SIDE)
        grain = _taps(tongue.sum(3).flatten()) @ self.grain @ _taps(tongue.sum(2).flatten()).T
        shine = self.enlarge(gloss * tongue) * (SHEEN + GLINT * (grain - 0.4).clamp(min=0))
        return mouth * (1 + grain * self.enlarge(DEPTH * tongue)) + shine


def _taps(profile: Tensor) -> Tensor:
    """(SIDE, CELLS) weights that centre the grain on a mask's profile along one axis."""
    middle = (profile * centres(MAP_SIDE, profile)).sum() / (profile.sum() + 1e-3)
    places = (centres(SIDE, profile) - middle + 0.5) * CELLS
    return (1 - (places[:, None] - centres(CELLS, profile) * CELLS).abs()).clamp(min=0)
