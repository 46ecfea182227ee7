"""From the reader's axes to ARKit's shapes, against a neutral face that is learned as the driver goes."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from tonguereenact.core.tensors import bell, constant, mix, ramp, within
from tonguereenact.tracking import anatomy
from tonguereenact.tracking.shapes import (
    AXES,
    AXIS_NAMES,
    CREASES,
    EYE_AXES,
    LOOK_ANGLE,
    SIDES,
    axis_shapes,
    basis,
    weights,
)

MEMORY_S = 40.0  # how far back the neutral face looks
CALIBRATED_S = 20.0  # what a face that the user calls neutral counts for
_FIRST_FRAME_S = 2.0
_FACING = 0.25  # radians from the camera, at which a frame counts for 0.6
_STIRRING = 0.12  # along an axis: how far a relaxed face strays from its own neutral,
_STRAINING = 0.25  # how far past an axis's neutral range it is surely not relaxed,
_LOPSIDED = 0.15  # and how far each side of it lies from the two sides' mean
_UNFAMILIAR = 0.025  # what a frame far from the neutral face counts for, so that a wrong start is mended

_SHUTTING = 0.78, 0.92  # of the way down: between these a lid hurries, and is then shut
_SQUEEZE = 0.12  # what a squint adds to that,
_BLINKING, _BLINK_S = 0.8, 0.3  # and what a fall of both lids within about this time does
_BOTH_FALL = 0.1, 0.2  # of the way: as both fall this far, one that shuts takes the other along,
_WINKING = 0.25, 0.45  # unless one eye squints this much more than the other

# What is added to a reading, as a share of it. The reader leans to the middle where it is unsure.
_UNDER_READ = {
    "squint": 0.8,
    "inward": 0.25,
    "downward": 0.6,
    "jawOpen": 0.4,
    "mouthSide": 1.1,
    "jawSide": 1.0,
    "width": 0.35,
    "fullness": 0.4,
    "upperLip": 0.2,
    "lowerLip": 0.6,
}
_ONE_WAY = (
    {"lid": 0.6, "brow": 1.4, "corner": 0.4},
    {"width": 0.3, "brow": 0.2},
)  # likewise, below the neutral face and above it
_SURELY_MOVED = 0.05, 0.25  # smaller readings are mostly error, and are left small

# How far each side may lie from the two sides' mean, and still count as even with the other,
_SLIGHT = {"lid": 0.13, "squint": 0.1, "inward": 0.08, "downward": 1.0, "brow": 0.06, "slant": 0.1}
_CLEARLY = 2.5  # and how many times as far it keeps all of its own value

# A pair of axes, the way that it moves, the pair that it draws along, and how far.
_SYNERGIES = [("brow", 1, "lid", -0.3), ("downward", 1, "lid", -0.33), ("brow", -1, "corner", -0.45)]
_UNDRAWN = {"lid": 1.0, "corner": 0.4}  # a shut lid or a plain smile, at this value, is left alone

_TOUCHING, _PARTED = 0.004, 0.016  # the widest gap between the lips, in face widths
_AROUND_TONGUE = 0.045  # the least gap, in face widths,
_TONGUE_AREA = 0.006, 0.03  # as the tongue's share of its window grows from one to the other
LIPS_ALONE = 0.07  # the widest gap without the jaw, in face widths
_BARING = 8.0  # mouthUpperUp for each face width of gap, in a full smile
_DEEPEST_CREASE = 1.2


def along(*stems: str) -> np.ndarray:
    """1 for each axis whose name starts with one of these."""
    return np.array([name.startswith(stems) for name in AXIS_NAMES], float)


def by_axis(values: Mapping[str, float]) -> np.ndarray:
    """Each value on the axes whose names start with its key, and 0 on the others."""
    return sum((along(stem) * value for stem, value in values.items()), np.zeros(len(AXES)))


def _twins() -> list[int]:
    """Each axis's fellow on the other side of the face, or itself."""
    other = [name.replace("Left", "*").replace("Right", "Left").replace("*", "Right") for name in AXIS_NAMES]
    return [AXIS_NAMES.index(name) for name in other]


class NeutralFace(nn.Module):
    """A running mean of each axis, in which relaxed frames that face the camera count most."""

    def __init__(self) -> None:
        super().__init__()
        low, high = np.array([axis.neutral for axis in AXES]).T
        self.low, self.high, self.lids = constant(low), constant(high), constant(along("lid"))
        self.twin = constant(_twins())
        self.gains = constant(np.array([by_axis(_UNDER_READ) + by_axis(side) for side in _ONE_WAY]))
        # Eyes that glance aside say nothing of the mouth, nor a smile of the gaze.
        regions = np.array([along("lid", "inward", "downward"), along("brow", "slant")])
        regions = np.vstack([regions, 1 - regions.sum(0)])
        self.same_region = constant(regions.T @ regions)

    def forward(
        self, axes: Tensor, angles: Tensor, neutral: Tensor, seconds: Tensor, dt: Tensor, snap: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`seconds` is how much relaxed time `neutral` rests on. With `snap`, this frame replaces it."""
        middle = (axes + axes[self.twin]) / 2
        usual = torch.clamp(middle + (axes - middle).clamp(-_LOPSIDED, _LOPSIDED), self.low, self.high)
        # What the user has called neutral is relaxed, however unusual.
        nearest = torch.clamp(axes, torch.minimum(usual, neutral), torch.maximum(usual, neutral))
        strain = ((axes - nearest) / _STRAINING).square()
        guess = mix(nearest / (1 + strain), axes, snap)

        relaxed = (1 + self.same_region @ strain) ** -3 * (bell(angles[:2].norm() / _FACING) + 0.01)
        familiar = _UNFAMILIAR + 1 / (1 + ((axes - neutral) / _STIRRING) ** 4)
        weight = relaxed * torch.where(seconds > 0, dt * familiar, _FIRST_FRAME_S) + 1e-12
        seconds = seconds * (1 - dt * relaxed / MEMORY_S).clamp(min=0) + weight
        neutral = mix(neutral, guess, torch.maximum(weight / seconds, snap))
        return neutral, torch.maximum(seconds, snap * CALIBRATED_S)

    def subtract(self, axes: Tensor, neutral: Tensor) -> Tensor:
        """A lid closes by a share of its own opening, so that narrow eyes and wide ones both shut at 1."""
        # A move towards the average face is scaled up only from halfway, in case the neutral one is wrong.
        below = (axes - torch.minimum(neutral, neutral / 2)).clamp(max=0)
        above = (axes - torch.maximum(neutral, neutral / 2)).clamp(min=0)
        moved = axes - neutral
        moved = moved + (below * self.gains[0] + above * self.gains[1]) * ramp(moved.abs(), *_SURELY_MOVED)
        return moved / (1 - neutral * self.lids).clamp(min=0.3)


class Blinks(nn.Module):
    """Shuts a lid that is nearly shut. The camera and the reader seldom catch the bottom of a blink."""

    def __init__(self) -> None:
        super().__init__()
        squeezing = [np.outer(along("lid" + side), along("squint" + side)) for side in SIDES]
        self.squinting, self.lids = constant(np.sum(squeezing, 0)), constant(along("lid"))
        self.twin = constant(_twins())

    def forward(self, axes: Tensor, slow: Tensor, dt: Tensor) -> tuple[Tensor, Tensor]:
        """`slow` follows the axes from behind, and is returned too."""
        closed = axes.clamp(min=0)
        falling = (closed - slow).clamp(min=0)
        together = torch.minimum(falling, falling[self.twin])
        squint = self.squinting @ closed  # on each lid's axis
        ahead = axes + _SQUEEZE * squint + _BLINKING * together
        # Glare may hide most of one eye's blink, which would then show as a wink.
        winking = ramp((squint - squint[self.twin]).abs(), *_WINKING)
        both = ramp(together, *_BOTH_FALL) * (1 - winking)
        ahead = mix(ahead, torch.maximum(ahead, ahead[self.twin]), both)
        shut = mix(axes, torch.ones_like(axes), ramp(ahead, *_SHUTTING) * self.lids)
        # A blink is easily taken for a squint, which would flash the cheeks and their creases.
        shut = mix(shut, torch.minimum(shut, slow), both @ self.squinting)
        return shut, mix(slow, closed, dt / (dt + _BLINK_S))


class Paired(nn.Module):
    """The two sides move as one until they clearly differ, or a slight error would show as a wink."""

    def __init__(self) -> None:
        super().__init__()
        self.twin, self.sign = constant(_twins()), constant(1 - 2 * along("inward"))
        self.slight = constant(by_axis(_SLIGHT) + 1e-3)

    def forward(self, axes: Tensor) -> Tensor:
        uneven = (axes - axes[self.twin] * self.sign) / 2
        return axes - uneven * ramp(uneven.abs() / self.slight, _CLEARLY, 1)


class Synergies(nn.Module):
    """Small movements that come with larger ones. The reader misses them, and a viewer would not."""

    def __init__(self) -> None:
        super().__init__()
        drawing = np.zeros((2, len(AXES), len(AXES)))
        for leader, sign, follower, share in _SYNERGIES:
            drawing[int(sign > 0)] += np.outer(along(follower), along(leader)) * share / 2
        self.twin, self.drawing = constant(_twins()), constant(drawing)
        self.fading = constant(by_axis(_UNDRAWN) + 1e-3)

    def forward(self, axes: Tensor) -> Tensor:
        both = within(axes, axes[self.twin])  # a wink leads nothing
        drawn = self.drawing[0] @ (-both).clamp(min=0) + self.drawing[1] @ both.clamp(min=0)
        return axes + drawn * ramp(axes / self.fading, 1, 0.75)


class LipGaps(nn.Module):
    """The reader's gaps, but exactly zero where the lips nearly touch, and never shut on a tongue."""

    def __init__(self) -> None:
        super().__init__()
        self.around_tongue = constant(
            _AROUND_TONGUE * (1 - np.linspace(-0.9, 0.9, len(anatomy.UPPER_LIP)) ** 2)
        )

    def forward(self, gaps: Tensor, tongue_area: Tensor) -> Tensor:
        gaps = gaps.clamp(min=0) * ramp(gaps.max(), _TOUCHING, _PARTED)
        return torch.maximum(gaps, self.around_tongue * ramp(tongue_area, *_TONGUE_AREA))


class Shapes(nn.Module):
    """(..., axes) from the neutral face and (..., 9) gaps -> shapes, gaze and creases, as in `FaceValues`."""

    def __init__(self) -> None:
        super().__init__()
        above, below = axis_shapes()
        self.above, self.below = constant(above), constant(below)
        middle = anatomy.LOWER_LIP[anatomy.LIP_MIDDLE], anatomy.UPPER_LIP[anatomy.LIP_MIDDLE]
        parting = basis()[:, middle[0], 1] - basis()[:, middle[1], 1]
        jaw, close = weights({"jawOpen": 1}), weights({"mouthClose": 1})
        self.parting, self.jaw, self.close = constant(parting), constant(jaw), constant(close)
        self.jaw_parts, self.close_parts = float(parting @ jaw), float(parting @ close)
        sides = [
            np.outer(
                weights({"mouthSmile" + side: 1, "mouth" + side: 1}), weights({"mouthUpperUp" + side: 1})
            )
            for side in SIDES
        ]
        self.sides = constant(np.sum(sides, 0))
        self.creasing = constant(np.array([weights(shapes) for shapes in CREASES.values()]).T)
        looking = np.zeros((len(AXES), 2, 2))
        for eye, inward in enumerate((1, -1)):
            looking[eye * EYE_AXES + AXIS_NAMES.index("inwardRight"), eye, 0] = inward * LOOK_ANGLE
            looking[eye * EYE_AXES + AXIS_NAMES.index("downwardRight"), eye, 1] = LOOK_ANGLE
        self.looking = constant(looking.reshape(len(AXES), 4))

    def forward(self, axes: Tensor, gaps: Tensor, most: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """No shape exceeds `most`, which is 1 unless the user asks for more."""
        gap = gaps[..., anatomy.LIP_MIDDLE, None]
        shapes = axes.clamp(min=0) @ self.above + (-axes).clamp(min=0) @ self.below
        shapes = torch.maximum(shapes, self.jaw * (gap - LIPS_ALONE) / self.jaw_parts)
        # Lips that part further than the jaw does bare the teeth, most on the side that smiles.
        baring = (gap - shapes @ self.jaw[:, None] * self.jaw_parts).clamp(min=0) * _BARING
        shapes = torch.minimum(shapes + baring * (shapes @ self.sides), most)
        closing = ((gap - shapes @ self.parting[:, None]) / self.close_parts).clamp(min=0)
        shapes = shapes + self.close * torch.minimum(closing, shapes @ self.jaw[:, None])
        gaze = (axes.clamp(-1.1, 1.1) @ self.looking).unflatten(-1, (2, 2))
        return shapes, gaze, (shapes @ self.creasing).clamp(0.0, _DEEPEST_CREASE)
