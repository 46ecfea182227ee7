"""The mouth window's autoencoder. Its decoder relights and sharpens the draft, so no detail is lost."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tonguereenact.core.tensors import mix
from tonguereenact.tongue.colour import IVORY, colour, grey
from tonguereenact.tongue.draft import Draft
from tonguereenact.tongue.layout import LATENT_CHANNELS, MAP_SIDE, SIDE
from tonguereenact.tongue.resample import Resample, shrink

TONGUE_PLANE = 4  # of `mouth_planes`
MAX_SHADOW = 0.85
FLESH = (0.8, 0.3, 0.31)


def convolve(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, 0 if kernel == stride else kernel // 2)
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    return nn.Sequential(layer, nn.LeakyReLU(0.1))


def eighth_size(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(convolve(inputs, 32, 4, 4), convolve(32, 32, stride=2), convolve(32, outputs))


def centred(picture: Tensor) -> Tensor:
    return picture * 3 - 1.3


class Encoder(nn.Module):
    """(B, 3, S, S) picture -> (B, LATENT_CHANNELS, S/8, S/8) latent of about unit variance (Eq. 9)."""

    def __init__(self) -> None:
        super().__init__()
        narrow = nn.Conv2d(32, LATENT_CHANNELS, 1)
        self.layers = nn.Sequential(eighth_size(3, 32), narrow, nn.BatchNorm2d(LATENT_CHANNELS, affine=False))

    def forward(self, picture: Tensor) -> Tensor:
        return self.layers(centred(picture)).float()


class Lighting(NamedTuple):
    """What the decoder answers, at MAP_SIDE."""

    kept: Tensor  # (B, 1, M, M): how much of the draft's own colour stays
    painted: Tensor  # (B, 3, M, M): the colour that is added, as bright as the draft is
    shadow: Tensor  # (B, 1, M, M): the share of light that the face loses


class Decoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.from_latent = nn.Sequential(convolve(LATENT_CHANNELS, 32), convolve(32, 32))
        self.draft_coarse = convolve(6, 32, 4, 4)
        self.coarse = nn.Sequential(convolve(32, 32), convolve(32, 16))
        self.draft_fine = convolve(6, 16, 2, 2)
        self.fine = convolve(16, 16)
        self.soft_bias = nn.Parameter(torch.zeros(32, 1, 1))
        self.head = nn.Conv2d(16, 5, 1)
        nn.init.zeros_(self.head.weight)
        self.head.bias = nn.Parameter(torch.tensor([0.0, 2, 0, 0, 0]))  # training starts near the paste

    def forward(self, latent: Tensor, planes: Tensor, soft: Tensor) -> Lighting:
        """`planes` are the draft's, from `mouth_planes`, and `soft` is the portrait's softness."""
        coarse = self.coarse(
            _doubled(self.from_latent(latent)) + self.draft_coarse(planes) + soft * self.soft_bias
        )
        answer = self.head(self.fine(_doubled(coarse) + self.draft_fine(planes))).float().contiguous()
        level, shares, shadow = answer.split([1, 3, 1], 1)
        # A palette of flesh and ivory: a free gain on each channel turned teeth green.
        kept, flesh, ivory = ((2 * (level / 3).tanh()).exp() * shares.softmax(1)).split(1, 1)
        painted = flesh * _unit_grey(FLESH, flesh) + ivory * _unit_grey(IVORY, ivory)
        return Lighting(kept, painted, (shadow - 2).sigmoid() * MAX_SHADOW)


class Relight(nn.Module):
    """Applies the decoder's answer to a draft `side` pixels across, four to each of the answer's."""

    def __init__(self, side: int) -> None:
        super().__init__()
        self.enlarge = Resample(side * MAP_SIDE // SIDE, side, 0.5)

    def forward(self, mouth: Tensor, lighting: Lighting) -> Tensor:
        return mouth * self.enlarge(lighting.kept) + grey(mouth) * self.enlarge(lighting.painted)


class Sharpener(nn.Module):
    """Smooths away a webcam's noise and blocks, and brings back the edges and the seams between teeth.

    It only blurs and changes brightness, so it cannot fringe an edge with colour.
    """

    def __init__(self) -> None:
        super().__init__()
        wide = nn.Sequential(nn.Conv2d(3, 16, 4, 2, 1), nn.LeakyReLU(0.1))
        self.layers = nn.Sequential(wide, convolve(16, 16), convolve(16, 16), _silent(16, 4))
        self.soft_bias = nn.Parameter(torch.zeros(16, 1, 1))
        self.surroundings = nn.Sequential(
            convolve(16, 32, 4, 4), convolve(32, 32), convolve(32, 32), _silent(32, 64)
        )
        self.smoothing = _silent(16, 1)

    def forward(self, mouth: Tensor, alpha: Tensor, soft: Tensor) -> Tensor:
        """(B, 5, S/2, S/2), for `Sharpen`: how much to blur, then the gain of each of four pixels."""
        wide, first, second, head = self.layers
        features = first(wide(centred(mouth) * alpha) + soft * self.soft_bias)
        features = second(features + _doubled(F.pixel_shuffle(self.surroundings(features), 2)))
        return torch.cat([self.smoothing(features), head(features)], 1).float().contiguous()


class Sharpen(nn.Module):
    """Applies the sharpener's answer to a mouth `side` pixels across."""

    def __init__(self, side: int) -> None:
        super().__init__()
        self.enlarge = Resample(side // 2, side, 0.7)

    def forward(self, mouth: Tensor, answer: Tensor) -> Tensor:
        smoothing, change = answer.split([1, 4], 1)
        blurred = self.enlarge(shrink(mouth, answer.shape[-1]))
        mouth = mix(mouth, blurred, self.enlarge((3 * smoothing).tanh()))
        return mouth * F.pixel_shuffle((1 + change).clamp(0.1, 2.0), 2)


def mouth_planes(draft: Draft) -> Tensor:
    """(B, 6, S, S): all that the networks know of the driver."""
    return torch.cat([centred(draft.mouth) * draft.alpha, draft.alpha, draft.tongue, draft.opening], 1)


def _silent(inputs: int, outputs: int) -> nn.Conv2d:
    """A layer that answers zero until it is trained."""
    layer = nn.Conv2d(inputs, outputs, 1)
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def _unit_grey(values: tuple[float, float, float], like: Tensor) -> Tensor:
    return colour(values, like) / grey(colour(values, like))


def _doubled(features: Tensor) -> Tensor:
    return F.interpolate(features, scale_factor=2.0, mode="bilinear")
