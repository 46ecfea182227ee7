"""Enlarging, blurring and shrinking small square planes."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Resample(nn.Module):
    """(..., source, source) -> (..., target, target) through a Gaussian `spread` source pixels wide.

    As two matrix products it is fast on every engine, and unlike bilinear resizing it leaves no facets.
    """

    taps: Tensor

    def __init__(self, source: int, target: int, spread: float = 0.55) -> None:
        super().__init__()
        places = (torch.arange(target) + 0.5) * source / target - 0.5
        distance = (places[:, None] - torch.arange(source)) / spread
        taps = torch.exp(-distance.square() / 2) * (distance.abs() < 4)
        self.register_buffer("taps", taps / taps.sum(1, keepdim=True), persistent=False)

    def forward(self, planes: Tensor) -> Tensor:
        return self.taps @ self.across(planes)  # along the rows costs more, so do it while they are few

    def across(self, planes: Tensor) -> Tensor:
        """Along the rows only."""
        return planes @ self.taps.T


def shrink(planes: Tensor, side: int) -> Tensor:
    """Block averages, by a power of two: halving bilinearly averages four pixels."""
    while planes.shape[-1] > side:
        planes = F.interpolate(planes, scale_factor=0.5, mode="bilinear")
    return planes
