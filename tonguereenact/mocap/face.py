"""A frame's face values by name, with every side and turn as the driver would call it."""

import math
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
_FULLY_ASIDE = 0.6  # of the pose's reach, which only the longest tongues have
# A tongue comes to the lips in "l" and "th" too. It counts once it has stayed this long, or is this far out.
_SPOKEN_S, _PAST_SPEECH = (0.08, 0.16), (0.45, 0.6)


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


class LatestFace:
    """Is shown each frame's values, and names them only when it is asked."""

    def __init__(self) -> None:
        self._values = FaceValues(*(np.zeros(size) for size in VALUE_SIZES))
        self.found, self._time, self._out_since, self._out_s = False, 0.0, math.inf, 0.0

    def see(self, values: FaceValues, time: float, found: bool) -> None:
        self.found, self._time = found, time
        if not found:  # its tongue is gone at once, so what eases to rest is the last that was seen
            self._values = self._values._replace(shown=values.shown)
            return
        is_out = TonguePose(*values.tongue).out > PAST_TEETH[0]
        self._values, self._out_since = values, min(self._out_since, time) if is_out else math.inf
        self._out_s = time - self._out_since if is_out else 0.0

    def __call__(self) -> Face:
        values = self._values
        shown, pose = float(values.shown[0]), TonguePose(*values.tongue.tolist())
        meant = max(_ramp(self._out_s, *_SPOKEN_S), _ramp(pose.out, *_PAST_SPEECH)) * shown * pose.seen
        shapes = dict(zip(SHAPES, (values.shapes.clip(0, 1) * shown).tolist(), strict=True))
        shapes["tongueOut"] = meant * float(np.interp(pose.out, *_TONGUE_OUT))
        # The picture's right is the driver's left.
        aside, down = pose.right / _FULLY_ASIDE, (pose.down - _HANGING * pose.out) / _FULLY_ASIDE
        ways = {"left": aside, "right": -aside, "up": -down, "down": down, "roll": pose.curl}
        tongue = {way: meant * _ramp(pose.out, *PAST_TEETH) * _ramp(far, 0, 1) for way, far in ways.items()}
        right_eye, left_eye = (Turn(*turn) for turn in (values.gaze * (shown, -shown)).tolist())
        head = Turn(*(values.head[:3] * -shown).tolist())
        return Face(self._time, self.found, shapes, tongue, head, left_eye, right_eye)


def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0.0), 1.0)


AT_REST = LatestFace()()
