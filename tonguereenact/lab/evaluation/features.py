"""DINOv2 features, which stand in for LPIPS and ArcFace: their weights are not openly licensed or hosted."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from tonguereenact.core.pretrained import load_pretrained, standardised
from tonguereenact.lab.precision import fastest_dtype

DINO = "facebook/dinov2-small"
LAYERS = (3, 6, 9, 12)
WIDTH = 384
PATCH = 14
_SIDE = 16 * PATCH


class Features(NamedTuple):
    patches: Tensor  # (B, len(LAYERS), WIDTH, H, W), each patch's of unit length
    whole: Tensor  # (B, WIDTH), of unit length


def around_mouth(windows: Tensor) -> Tensor:
    """(..., S, S) -> the part of a mouth window that a tongue can reach: 7/8 as high and 3/4 as wide."""
    margin = windows.shape[-1] // 8
    return windows[..., margin:, margin:-margin]


class Dino:
    def __init__(self) -> None:
        self._model = load_pretrained("Dinov2Model", DINO).to(fastest_dtype())

    def of_mouths(self, windows: Tensor) -> Features:
        """Of `around_mouth` in (B, 3, S, S) windows in 0..1."""
        return self.of_pictures(around_mouth(F.interpolate(windows, _SIDE, mode="bicubic")))

    @torch.no_grad()
    def of_pictures(self, pictures: Tensor) -> Features:
        """(B, 3, H, W) in 0..1, whose sides are multiples of PATCH."""
        answer = self._model(standardised(pictures).to(self._model.dtype), output_hidden_states=True)
        patches = torch.stack([answer.hidden_states[layer][:, 1:] for layer in LAYERS], 1).float()
        grid = [side // PATCH for side in pictures.shape[2:]]
        return Features(
            F.normalize(patches, dim=3).transpose(2, 3).unflatten(3, grid),
            F.normalize(answer.pooler_output.float(), dim=1),
        )


def distance(one: Tensor, other: Tensor, region: Tensor) -> float:
    """The mean cosine distance of two windows' patches, within an (S, S) region of the window."""
    weight = F.adaptive_avg_pool2d(around_mouth(region.float())[None], (one.shape[-2], one.shape[-1]))[0]
    apart = (1 - (one.float() * other.float()).sum(1)).mean(0)
    return float((apart * weight).sum() / weight.sum().clamp(min=1e-6))
