"""The driver's mouth laid plainly over the avatar: the paste, and where diffusion starts from.

*Layers* are (B, 5, S, S): the driver's masked pixels (Eq. 6), the tongue's mask, and the whole mask.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from tonguereenact.tongue.colour import CAVITY, colour, driver_gain, tongue_gain
from tonguereenact.tongue.layout import MAP_SIDE, NET_SIDE
from tonguereenact.tongue.resample import shrink


class Draft(NamedTuple):
    mouth: Tensor  # (B, 3, S, S): teeth, cavity and tongue in white light
    alpha: Tensor  # (B, 1, S, S): where they show
    tongue: Tensor  # (B, 1, S, S)
    opening: Tensor  # (B, 1, S, S): between the avatar's inner lips

    def small(self) -> "Draft":
        return Draft(*(shrink(part, NET_SIDE) for part in self))


def masked_layers(window: Tensor, tongue: Tensor, seen: Tensor) -> Tensor:
    """A driver's (B, 3, S, S) window and its (B, 1, S, S) masks -> layers, in white light."""
    small = shrink(window, MAP_SIDE)
    gain = driver_gain(small)
    to_pink = tongue_gain(small * gain, shrink(tongue, MAP_SIDE))
    # The level suits the whole mouth better than the skin's guess did, but the hue only the tongue.
    rest = gain * to_pink.mean(1, keepdim=True).sqrt()
    pixels = window * (seen * rest + tongue * (gain * to_pink - rest))
    # Nothing in a mouth is green or blue: that is lipstick, on the mask's rim.
    return torch.cat([torch.minimum(pixels, pixels[:, :1]), tongue, seen], 1)


def draft_from(layers: Tensor, opening: Tensor) -> Draft:
    """Only the tongue crosses the lips. What the driver's mouth leaves bare between them is cavity."""
    pixels, tongue, seen = layers.split([3, 1, 1], 1)
    bare = (1 - seen) * opening
    mouth = (pixels + colour(CAVITY, pixels) * bare) * (1 / (seen + bare).clamp(min=1e-3))
    return Draft(mouth, torch.maximum(opening, tongue), tongue, opening)


def blanked(face: Tensor, opening: Tensor) -> Tensor:
    """The reference: the avatar without the plain teeth that it draws itself."""
    return face + (colour(CAVITY, face) - face) * opening
