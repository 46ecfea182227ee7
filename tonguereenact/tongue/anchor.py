"""Fits the driver's masked mouth to the avatar's lips.

Both windows hang from the upper lip and are scaled by face size, so little is left to do. Teeth and cavity
are stretched from lip to lip. A tongue that is out keeps its size, and follows only the upper lip.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tonguereenact.tensors import mix, ramp
from tonguereenact.tongue.draft import Draft, draft_from
from tonguereenact.tongue.geometry import centres, lip_edges, opening
from tonguereenact.tongue.layout import MAP_SIDE, SIDE
from tonguereenact.tongue.resample import shrink

OUT_AREA = (0.002, 0.01)  # of the window: tongue past the lips, from hardly any to plainly out
ROOT = 0.2  # how far down a tongue that is out still follows the upper lip's curve
OVERSCAN = 0.006  # the driver's mouth is tucked this far behind each lip, so that no lip comes with it


class Anchor(nn.Module):
    def forward(self, layers: Tensor, driver_lips: Tensor, avatar_lips: Tensor) -> tuple[Draft, Tensor]:
        """The draft, and how far to trust it between the lips: not where a hand hides the driver's mouth."""
        tongue, seen = shrink(layers[:, 3:], MAP_SIDE).split(1, 1)
        parted = opening(driver_lips, MAP_SIDE)
        out = ramp((tongue * (1 - parted)).mean(), *OUT_AREA)
        trust = ramp(seen.mean() / (parted.mean() + 0.002), 0.15, 0.5)
        grid = _sources(driver_lips, avatar_lips, out)
        moved = F.grid_sample(layers, grid, align_corners=False)
        return draft_from(moved, opening(avatar_lips, SIDE)), trust


def _sources(driver_lips: Tensor, avatar_lips: Tensor, out: Tensor) -> Tensor:
    """(1, SIDE, SIDE, 2) in -1..1: where in the driver's window each pixel of the avatar's comes from."""
    (driver_centre, driver_width), (centre, width) = _span(driver_lips), _span(avatar_lips)
    scale = (driver_width / width).clamp(0.7, 1.4).pow(1 - 0.75 * out)
    across = (driver_lips[..., :1] - driver_centre) / scale + centre
    driver_upper, driver_lower = lip_edges(torch.cat([across, driver_lips[..., 1:]], -1), SIDE)
    upper, lower = lip_edges(avatar_lips, SIDE)
    gap = (lower - upper).clamp(min=0.01)
    tuck = (OVERSCAN * ramp(driver_lower - driver_upper, 0, 0.05)) * (1 - out)
    at_upper = driver_upper + tuck - upper
    # However far the lips disagree, teeth are stretched or squashed by a third at most.
    stretch = torch.clamp(driver_lower - tuck - lower - at_upper, -gap / 3, gap / 2)
    at_lower = mix(at_upper + stretch, at_upper[..., SIDE // 2, None], out)
    x = centres(SIDE, out)
    y = x[:, None]
    along = ((y - upper) / torch.maximum(gap, ROOT * out)).clamp(0, 1)
    source_y = (2 * y - 1) + 2 * at_upper + 2 * (at_lower - at_upper) * along
    source_x = 2 * ((x - centre) * scale + driver_centre) - 1
    return torch.stack([source_x.expand(1, SIDE, SIDE), source_y[:, 0]], -1)


def _span(lips: Tensor) -> tuple[Tensor, Tensor]:
    left, right = lips[0, 0, 0, 0], lips[0, 0, -1, 0]
    return (left + right) / 2, (right - left).clamp(min=0.02)
