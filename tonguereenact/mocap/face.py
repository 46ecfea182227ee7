"""A frame's face values by name, with every side and turn as the driver would call it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tonguereenact.tracking.shapes import SHAPES
from tonguereenact.tracking.stages import VALUE_SIZES, FaceValues
from tonguereenact.tracking.tongue_pose import PAST_TEETH, TonguePose

# From `TonguePose.out` to ARKit's tongueOut, which is at 1 well before a tongue is as long as it can be.
_TONGUE_OUT = (*PAST_TEETH, 0.75), (0, 0.25, 1)
_HANGING = 0.5  # how far down a tongue that is fully out lies when it points nowhere


class Turn(NamedTuple):
    """In radians."""

    yaw: float  # to the driver's left
    pitch: float  # up
    roll: float = 0.0  # towards the driver's right shoulder


@dataclass(frozen=True)
class Face:
    """What a frame shows of the driver. Everything is 0 at rest."""

    time: float
    found: bool
    shapes: Mapping[str, float]  # ARKit's 52, from 0 to 1
    tongue: Mapping[str, float]  # left, right, up, down and roll, from 0 to 1
    head: Turn
    left_eye: Turn  # within the head
    right_eye: Turn


def face_of(values: FaceValues, time: float, found: bool) -> Face:
    shown, pose = float(values.shown[0]), TonguePose(*values.tongue.tolist())
    shapes = dict(zip(SHAPES, (values.shapes.clip(0, 1) * shown).tolist(), strict=True))
    shapes["tongueOut"] = shown * pose.seen * float(np.interp(pose.out, *_TONGUE_OUT))
    pointing = shown * pose.seen * float(np.interp(pose.out, PAST_TEETH, (0, 1)))
    # The picture's right is the driver's left.
    aside, down = pose.right, pose.down - _HANGING * pose.out
    tongue = {"left": aside, "right": -aside, "up": -down, "down": down, "roll": pose.curl}
    right_eye, left_eye = (Turn(*turn) for turn in (values.gaze * (shown, -shown)).tolist())
    return Face(
        time,
        found,
        shapes,
        {name: pointing * min(max(value, 0.0), 1.0) for name, value in tongue.items()},
        Turn(*(values.head[:3] * -shown).tolist()),
        left_eye,
        right_eye,
    )


RESTING_VALUES = FaceValues(*(np.zeros(size) for size in VALUE_SIZES))
AT_REST = face_of(RESTING_VALUES, 0.0, False)
