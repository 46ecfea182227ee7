"""Carries the driver's tongue and teeth over to the avatar, one frame at a time. Imports no torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tonguereenact.core.runtime import Runtime
from tonguereenact.tongue.layout import SIDE
from tonguereenact.tongue.schedule import first_late_step, steps_of
from tonguereenact.tongue.stages import FOR_DENOISE, STAGES, TongueStages
from tonguereenact.tracking.topology import MESH_POINTS
from tonguereenact_engines import Array


@dataclass(frozen=True)
class Mouth:
    """The driver's mouth in one frame. It holds no pixel from outside the mouth's mask."""

    layers: Array  # (1, 5, SIDE, SIDE): masked pixels in white light, the tongue's mask, the whole mask
    tongue: Array  # (SIDE, SIDE) in 0..1
    areas: Array  # (2,): the shares of the window that the tongue and the whole mask cover
    covered: Array  # (1,): 1 if something hides the mouth
    lips: Array  # (1, 2, P, 2): the inner lips in window coordinates
    matrix: Array  # (2, 3) from the window's pixels to the frame's


# From a frame and its mouth window's matrix to the fields of `Mouth`, up to `covered`.
Segment = Callable[[Array, Array], Sequence[Array]]
# Takes the avatar's picture, its mouth window's matrix and its lips; the mouth; the strength; and dt.
Draw = Callable[[Array, Array, Array, Mouth, Array, Array], Array]


class Segmenter:
    def __init__(self, runtime: Runtime, segment: Segment) -> None:
        self._place, self._segment = runtime.load(STAGES.window), segment

    def __call__(self, frame: Array, landmarks: Array) -> tuple[Mouth, Array, Array, Array]:
        """A uint8 (H, W, 3) camera frame, and the driver's (478, 3) mesh in its pixels.

        Gives the mouth, then its two areas and `covered` by themselves.
        """
        matrix, lips = self._place(landmarks[:MESH_POINTS, :2])
        layers, tongue, areas, covered = self._segment(frame, matrix)
        return Mouth(layers, tongue, areas, covered, lips, matrix), areas[:1], areas[1:], covered


class Synthesiser:
    def __init__(self, runtime: Runtime, draw: Draw) -> None:
        self._place, self._draw = runtime.load(STAGES.window), draw

    def __call__(
        self, picture: Array, landmarks: Array, mouth: Mouth, shown: Array, running: Array, dt: Array
    ) -> tuple[Array]:
        """Draw the mouth on the avatar's uint8 (H, W, 3) picture, which may be changed in place.

        `landmarks` is the avatar's (468, 2) mesh in the picture's pixels. `shown` fades the mouth in from 0
        to 1, and `dt` is the seconds since the last frame.
        """
        matrix, lips = self._place(landmarks)
        return (self._draw(picture, matrix, lips, mouth, shown * running, dt),)


class SmallSegment:
    def __init__(self, runtime: Runtime, stages: TongueStages) -> None:
        self._crop, self._segment = runtime.crop, runtime.load(stages.segment)

    def __call__(self, frame: Array, matrix: Array) -> Sequence[Array]:
        return self._segment(self._crop(frame, matrix, SIDE))


class PlainPaste:
    """The mouth as it was seen, matched in colour."""

    def __init__(self, runtime: Runtime, stages: TongueStages) -> None:
        self._runtime, self._paste = runtime, runtime.load(stages.paste)

    def __call__(
        self, picture: Array, matrix: Array, lips: Array, mouth: Mouth, strength: Array, _: Array
    ) -> Array:
        bare = self._runtime.crop(picture, matrix, SIDE)
        (window,) = self._paste(bare, lips, mouth.layers, mouth.lips, strength)
        return self._runtime.blend(picture, window, matrix)


class SmallDiffusion:
    def __init__(self, runtime: Runtime, stages: TongueStages, steps: int, dilation: bool) -> None:
        self._runtime, self._dilation = runtime, runtime.array(np.array([dilation], np.float32))
        self._steps = [runtime.array(step) for step in steps_of(steps)]
        self._condition = runtime.load(stages.condition)
        self._denoise = runtime.load(stages.denoise)
        self._decode = runtime.load(stages.decode)

    def __call__(
        self, picture: Array, matrix: Array, lips: Array, mouth: Mouth, strength: Array, dt: Array
    ) -> Array:
        bare = self._runtime.crop(picture, matrix, SIDE)
        conditions = self._condition(bare, lips, mouth.layers, mouth.lips, dt, self._dilation)
        for_denoise, for_decode = conditions[: len(FOR_DENOISE)], conditions[len(FOR_DENOISE) :]
        estimate, warm = for_denoise[:2]
        # A warm frame resumes from the cache halfway, so the early steps change nothing.
        first = first_late_step(len(self._steps)) if self._runtime.may_skip and warm[0] else 0
        for step in self._steps[first:]:
            (estimate,) = self._denoise(step, estimate, *for_denoise)
        (window,) = self._decode(estimate, strength, *for_decode)
        return self._runtime.blend(picture, window, matrix)
