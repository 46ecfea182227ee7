"""The stages that look at the driver: placing the window, and finding the mouth in it."""

from pathlib import Path

import torch
from torch import Tensor, nn

from tonguereenact.core.tensors import constant, mix, ramp
from tonguereenact.tongue.bisenet import BiSeNet
from tonguereenact.tongue.draft import masked_layers
from tonguereenact.tongue.geometry import per_pixel, place_window, planes, to_window
from tonguereenact.tongue.layout import INNER_LIPS, INSIDE, MAP_SIDE, NET_SIDE, SIDE, TONGUE
from tonguereenact.tongue.resample import Resample, shrink
from tonguereenact.tongue.weights import load_weights

SURE = 0.95  # a tongue must have a core this likely,
SURE_AREA = (1.5, 6.0)  # of so many pixels at MAP_SIDE to begin to show, and to show in full
PERSISTENCE = 2.0  # added to its logit where it was last frame, so that a doubtful one does not blink
COVERED = (0.3, 0.6)  # the chance of a covered mouth at which its pixels begin to fade, and are gone
CORNER = 0.022  # of the window: how far in from its sides the mouth's inside fades
STILL_RATE = 0.35  # how fast the masks follow the network while the picture stands still
MOTION = 0.05  # the relative change of a pixel at which they follow at once


class PlaceWindow(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lips = constant(list(INNER_LIPS))

    def forward(self, landmarks: Tensor) -> tuple[Tensor, Tensor]:
        """(N, 2) mesh -> the window's (2, 3) matrix and the (1, 2, P, 2) inner lips in window coordinates."""
        window = place_window(landmarks)
        return per_pixel(window, SIDE), to_window(landmarks[self.lips], window)[None]


class SegmentMouth(nn.Module):
    def __init__(self, weights: Path) -> None:
        super().__init__()
        self.network = load_weights(BiSeNet(), weights)
        self.enlarge = Resample(MAP_SIDE, SIDE, 0.65)
        self.spread = Resample(MAP_SIDE, MAP_SIDE, 2)
        self.corner_spread = Resample(SIDE, SIDE, CORNER * SIDE)

    def forward(self, window: Tensor, last_chances: Tensor, last_green: Tensor) -> tuple[Tensor, ...]:
        """uint8 (SIDE, SIDE, 3) -> the fields of `transfer.Mouth` up to `covered`; then the state."""
        pixels = planes(window)
        small = shrink(pixels, NET_SIDE)
        logits, cover = self.network(small)
        found, covered = logits.softmax(1), ramp(cover.sigmoid(), *COVERED)
        tongue, inside = found[:, TONGUE, None], found[:, INSIDE, None]
        # The last frame only says whether there is a tongue. In its outline, it would leave a trail.
        odds = tongue * (PERSISTENCE * last_chances[:, :1]).exp()
        sure = ramp(ramp(odds / (odds + 1 - tongue), SURE - 0.03, SURE + 0.03).sum(), *SURE_AREA)
        # A doubtful tongue still shows between the lips, but may not cross them.
        chances = torch.cat([tongue * sure, tongue + inside], 1)

        green = shrink(small[:, 1:2], MAP_SIDE)
        motion = self.spread((green - last_green).abs()) / (green.mean() + 0.01)
        cold = last_green.max() == 0
        chances = mix(last_chances, chances, (STILL_RATE + motion / MOTION + cold).clamp(max=1))
        chances = chances * (1 - covered)

        tongue, seen = ramp(self.enlarge(chances), 0.33, 0.67).split(1, 1)
        # The mask's rim is partly lip. At its sides the avatar's lips may not hide that, so it fades there.
        seen = torch.maximum(tongue, seen * ramp(self.corner_spread.across(seen), 0.55, 0.95))
        areas = torch.stack([tongue.mean(), seen.mean()])
        return masked_layers(pixels, tongue, seen), tongue[0, 0], areas, covered, chances, green
