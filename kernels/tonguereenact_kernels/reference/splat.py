"""Drawing Gaussians, as `tonguereenact_kernels.gaussians` defines it."""

import math

import torch
from torch import Tensor

from tonguereenact_kernels.gaussians import (
    ALPHA,
    COVER,
    CREASES,
    LAYERS,
    LIGHT,
    MAX_STRETCH,
    NEARNESS_POWER,
    RADIUS,
    TINT,
    WEIGHT,
    Gaussians,
)
from tonguereenact_kernels.reference.windows import multiplied, straight


def splat(gaussians: Gaussians, vertices: Tensor, background: Tensor) -> Tensor:
    """Posed (V, FIELDS) vertices and a uint8 (H, W, 3 or 4) background to a new uint8 picture."""
    height, width = background.shape[:2]
    centres, conics, values = place(gaussians, vertices)
    (x, y), (xx, xy, yy) = centres.T, conics.T[..., None]

    reach = math.ceil(RADIUS * MAX_STRETCH - 0.5)
    columns = x.floor()[:, None] + torch.arange(-reach, reach + 1, device=x.device)
    dx = columns + 0.5 - x[:, None]
    sums = values.new_zeros(LAYERS * height * width, COVER + 1)
    for offset in range(-reach, reach + 1):
        row = y.floor()[:, None] + offset
        dy = row + 0.5 - y[:, None]
        falloff = (1 - xx * dx * dx - xy * dx * dy - yy * dy * dy).clamp(min=0) ** 4
        inside = (columns >= 0) & (columns < width) & (row >= 0) & (row < height)
        pixel = (gaussians.layer[gaussians.triangle, None] * height + row.long()) * width + columns.long()
        shares = (falloff * inside)[..., None] * values[:, None]
        sums.index_add_(0, (pixel * inside).flatten(), shares.flatten(0, 1))
    return lay_over(sums.view(LAYERS, height, width, -1), background)


def place(gaussians: Gaussians, vertices: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each Gaussian's (N, 2) centre, (N, 3) falloff terms, and (N, COVER + 1) weighted values."""
    corners = vertices[gaussians.corners]
    edges = corners[:, 1:] - corners[:, :1]
    conic, density = _footprints(edges[..., :2].transpose(1, 2) @ gaussians.per_cell)

    owner = gaussians.triangle
    fields = corners[owner, 0] + (gaussians.barycentric[..., None] * edges[owner]).sum(1)
    near, opacity = fields[:, 2] ** NEARNESS_POWER, corners[owner, 0, 3]
    shade = fields[:, LIGHT] + (fields[:, CREASES:] * gaussians.creases).sum(1)
    scales = torch.stack([*(near * (1 + shade * tint) for tint in TINT), near, near, opacity], 1)
    scales = scales * (density[owner] * (opacity > 0))[:, None]
    return fields[:, :2], conic[owner], gaussians.values[:, : COVER + 1] * scales


def lay_over(sums: Tensor, background: Tensor) -> Tensor:
    """(LAYERS, H, W, lanes) sums over a uint8 (H, W, 3 or 4) background."""
    colour, alpha = multiplied(background)
    for layer in sums:
        mean = layer / layer[..., WEIGHT, None].clamp(min=1e-30) * layer[..., COVER, None].clamp(max=1)
        colour = colour * (1 - mean[..., ALPHA, None]) + mean[..., :ALPHA]
        alpha = alpha * (1 - mean[..., ALPHA, None]) + mean[..., ALPHA, None]
    return straight(colour, alpha, background.shape[2])


def _footprints(stretch: Tensor) -> tuple[Tensor, Tensor]:
    """(T, 2, 2) lattice to pixels -> the falloff's terms in x², xy and y², and a weight, 0 if facing away.

    The covariance's axes are held between one pixel, against aliasing, and MAX_STRETCH.
    """
    a, b, c, d = stretch.flatten(1).T
    xx, xy, yy = a * a + b * b, a * c + b * d, c * c + d * d
    mean, half = (xx + yy) / 2, (xx - yy) / 2
    spread = (half * half + xy * xy).sqrt()
    long, short = ((mean + sign * spread).clamp(1, MAX_STRETCH**2) for sign in (1, -1))
    middle, skew = (1 / long + 1 / short) / 2, (1 / long - 1 / short) / (2 * spread + 1e-9)
    conic = torch.stack([middle + skew * half, 2 * skew * xy, middle - skew * half], 1) / RADIUS**2
    return conic, (a * d - b * c).clamp(min=0) / (long * short).sqrt()
