"""Cutting a window out of a picture and putting one back.

A window's matrix is (2, 3), from window to image coordinates. Pixel centres lie at +0.5 in both.
"""

import torch
from torch import Tensor
from torch.nn.functional import grid_sample


def crop(image: Tensor, matrix: Tensor, side: int) -> Tensor:
    """uint8 (H, W, 3 or 4) to uint8 (side, side, 3). Past the image's edge its border repeats."""
    points = pixel_centres(side, side, image.device) @ matrix[:, :2].T + matrix[:, 2]
    return _sample(image[..., :3].float(), points, "border").round().to(torch.uint8)


def blend(image: Tensor, window: Tensor, matrix: Tensor) -> Tensor:
    """Lay float (S, S, 4), colour in 0..255 and straight alpha in 0..1, over uint8 (H, W, 3 or 4)."""
    (a, b), (c, d) = matrix[:, :2]
    inverse = torch.stack([d, -b, -c, a]).view(2, 2) / (a * d - b * c)
    points = (pixel_centres(image.shape[0], image.shape[1], image.device) - matrix[:, 2]) @ inverse.T
    alpha = window[..., 3:]
    layer = _sample(torch.cat([window[..., :3] * alpha, alpha], -1), points, "zeros")
    colour, alpha = multiplied(image)
    kept = 1 - layer[..., 3:]
    return straight(colour * kept + layer[..., :3], 1 - (1 - alpha) * kept, image.shape[2])


def multiplied(image: Tensor) -> tuple[Tensor, Tensor]:
    """A uint8 RGB or RGBA picture's colour times its alpha, and that alpha in 0..1."""
    alpha = image[..., 3:] / 255 if image.shape[2] == 4 else torch.ones_like(image[..., :1]).float()
    return image[..., :3] * alpha, alpha


def straight(colour: Tensor, alpha: Tensor, channels: int) -> Tensor:
    """The reverse. A clear pixel is black."""
    level = (255 * alpha).round()
    picture = torch.cat([colour * (level > 0) / alpha.clamp(min=1e-3), level], -1)
    return picture[..., :channels].round().clamp(0, 255).to(torch.uint8)


def pixel_centres(height: int, width: int, device: torch.device) -> Tensor:
    """(height, width, 2) as x, y."""
    axes = torch.arange(width, device=device), torch.arange(height, device=device)
    return torch.stack(torch.meshgrid(*axes, indexing="xy"), -1) + 0.5


def _sample(image: Tensor, points: Tensor, padding: str) -> Tensor:
    height, width = image.shape[:2]
    grid = torch.stack([points[..., 0] / width, points[..., 1] / height], -1) * 2 - 1
    planes = grid_sample(image.permute(2, 0, 1)[None], grid[None], padding_mode=padding, align_corners=False)
    return planes[0].permute(1, 2, 0)
