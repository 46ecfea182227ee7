"""Our Gaussians as gsplat takes them: the reference for the kernel `project`.

gsplat lays each Gaussian over those behind it, where ours are averaged. Drawn faintly, they hardly hide one
another, so each layer, as an image of its own, comes out as the sums that `lay_over` divides.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from tonguereenact_kernels.gaussians import COVER, LANES, WEIGHT, Gaussians
from tonguereenact_kernels.reference.splat import place
from tonguereenact_kernels.tiles.binning import tile_boxes

OPACITY = 0.08  # any fainter, and gsplat's cut at 1/255 takes too much of the rim
STEEPNESS = 5.0  # exp(-STEEPNESS r²) stands in for the falloff (1 - r²)⁴
REACH = math.sqrt(math.log(255 * OPACITY) / STEEPNESS)  # the r at that cut
GAIN = 1.11 / OPACITY  # makes up for the rim, and for what they still hide


class Projected(NamedTuple):
    centres: Tensor  # (N, 2) in pixels
    conics: Tensor  # (N, 3) the inverse covariance's xx, xy and yy
    colours: Tensor  # (N, LANES)
    opacities: Tensor  # (N,)
    boxes: Tensor  # (3, N), as `tile_boxes` gives them


def project(gaussians: Gaussians, vertices: Tensor, width: int, height: int) -> Projected:
    centres, terms, values = place(gaussians, vertices)
    xx, xy, yy = terms.T
    radii = REACH * (torch.stack([yy, xx], 1) / (xx * yy - xy * xy / 4)[:, None]).sqrt()
    radii = radii * (values[:, WEIGHT, None] > 0)
    return Projected(
        centres,
        STEEPNESS * torch.stack([2 * xx, xy, 2 * yy], 1),
        pad(values * GAIN, (0, LANES - COVER - 1)),
        torch.full_like(xx, OPACITY),
        tile_boxes(centres, radii, gaussians.layer[gaussians.triangle], width, height),
    )
