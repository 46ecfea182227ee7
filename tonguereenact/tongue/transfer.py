"""Carries the driver's tongue and teeth over to the avatar, one frame at a time.

Imports no torch, unless the weights are the `paper` preset's.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from tonguereenact.errors import InputError
from tonguereenact.runtime import CpuRuntime, Runtime
from tonguereenact.tongue.layout import DEFAULT_STEPS, MAX_STEPS, SIDE
from tonguereenact.tongue.schedule import first_late_step, steps_of
from tonguereenact.tongue.stages import FOR_DENOISE, STAGES, TongueStages, tongue_stages
from tonguereenact.tongue.weights import SHIPPED_WEIGHTS, Weights, checked, is_paper
from tonguereenact.tracking.still import smooth_crop
from tonguereenact.tracking.topology import MESH_POINTS
from tonguereenact_engines import Array, Runner

if TYPE_CHECKING:
    from tonguereenact.paper.transfer import FullDiffusion, FullSegment

__all__ = ["DEFAULT_STEPS", "MAX_STEPS", "STAGES", "Mouth", "TongueTransfer", "tongue_mask"]


@dataclass(frozen=True)
class Mouth:
    """The driver's mouth in one frame. It holds no pixel from outside the mouth's mask."""

    layers: Array  # (1, 5, SIDE, SIDE): masked pixels in white light, the tongue's mask, the whole mask
    tongue: Array  # (SIDE, SIDE) in 0..1
    areas: Array  # (2,): the shares of the window that the tongue and the whole mask cover
    covered: Array  # (1,): 1 if something hides the mouth
    lips: Array  # (1, 2, P, 2): the inner lips in window coordinates
    matrix: Array  # (2, 3) from the window's pixels to the frame's


class TongueTransfer:
    """`steps` counts DDIM steps; 0 is a plain colour-matched paste. `observe` may run on its own thread."""

    def __init__(
        self,
        runtime: Runtime,
        steps: int = DEFAULT_STEPS,
        weights: Weights = SHIPPED_WEIGHTS,
        dilation: bool = True,
    ) -> None:
        if not 0 <= steps <= MAX_STEPS:
            raise InputError(f"cannot denoise in {steps} steps: choose 0 to {MAX_STEPS}")
        checked(weights.segmenter)
        stages = tongue_stages(weights)
        self._runtime = runtime
        self._place = runtime.load(stages.window)
        self._segment = _full_segment(weights) if is_paper(weights.segmenter) else _Segment(runtime, stages)
        self._draw: _Paste | _Diffusion | FullDiffusion
        if not steps:
            self._draw = _Paste(runtime, stages)
        elif is_paper(checked(weights.synthesis)):
            from tonguereenact.paper import transfer as paper

            self._draw = paper.FullDiffusion(weights.synthesis, weights.device, steps, dilation)
        else:
            self._draw = _Diffusion(runtime, stages, steps, dilation)

    def observe(self, frame: Array, landmarks: Array) -> Mouth:
        """A uint8 (H, W, 3) camera frame, and the driver's (478, 3) mesh in its pixels."""
        matrix, lips = self._place(landmarks[:MESH_POINTS, :2])
        layers, tongue, areas, covered = self._segment(frame, matrix)
        return Mouth(layers, tongue, areas, covered, lips, matrix)

    def apply(self, picture: Array, landmarks: Array, mouth: Mouth, strength: Array, dt: Array) -> Array:
        """Draw the mouth on the avatar's uint8 (H, W, 3) picture, which may be changed in place.

        `landmarks` is the avatar's (468, 2) mesh in the picture's pixels, `strength` (1,) fades the mouth
        in from 0 to 1, and `dt` (1,) is the seconds since the last frame.
        """
        if self._runtime.may_skip and not (strength[0] > 0 and mouth.areas[1] > 0):
            self._draw.reset()
            return picture
        matrix, lips = self._place(landmarks)
        if not isinstance(self._draw, _Paste | _Diffusion):  # it draws on the whole head
            return self._draw(picture, matrix, (mouth.layers, mouth.lips, lips), float(strength[0]))
        mouths = (self._runtime.crop(picture, matrix, SIDE), lips, mouth.layers, mouth.lips)
        return self._runtime.blend(picture, self._draw(mouths, strength, dt), matrix)

    def reset(self) -> None:
        self._segment.reset()
        self._draw.reset()


class _Segment:
    def __init__(self, runtime: Runtime, stages: TongueStages) -> None:
        self._crop, self._segment = runtime.crop, runtime.load(stages.segment)

    def __call__(self, frame: Array, matrix: Array) -> Sequence[Array]:
        return self._segment(self._crop(frame, matrix, SIDE))

    def reset(self) -> None:
        self._segment.reset()


def _full_segment(weights: Weights) -> "FullSegment":
    from tonguereenact.paper.transfer import FullSegment

    return FullSegment(weights.segmenter, weights.device)


class _Paste:
    def __init__(self, runtime: Runtime, stages: TongueStages) -> None:
        self._paste = runtime.load(stages.paste)

    def __call__(self, mouths: tuple[Array, ...], strength: Array, dt: Array) -> Array:
        return self._paste(*mouths, strength)[0]

    def reset(self) -> None:
        self._paste.reset()


class _Diffusion:
    def __init__(self, runtime: Runtime, stages: TongueStages, steps: int, dilation: bool) -> None:
        self._dilation = runtime.array(np.array([dilation], np.float32))
        self._may_skip = runtime.may_skip
        self._steps = [runtime.array(step) for step in steps_of(steps)]
        self._condition = runtime.load(stages.condition)
        self._denoise = runtime.load(stages.denoise)
        self._decode = runtime.load(stages.decode)

    def __call__(self, mouths: tuple[Array, ...], strength: Array, dt: Array) -> Array:
        conditions = self._condition(*mouths, dt, self._dilation)
        for_denoise, for_decode = conditions[: len(FOR_DENOISE)], conditions[len(FOR_DENOISE) :]
        estimate, warm = for_denoise[:2]
        # A warm frame resumes from the cache halfway, so the early steps change nothing.
        first = first_late_step(len(self._steps)) if self._may_skip and warm[0] else 0
        for step in self._steps[first:]:
            (estimate,) = self._denoise(step, estimate, *for_denoise)
        return self._decode(estimate, strength, *for_decode)[0]

    def reset(self) -> None:
        self._condition.reset()
        self._denoise.reset()


def tongue_mask(rgb: np.ndarray, landmarks: np.ndarray, weights: Weights = SHIPPED_WEIGHTS) -> np.ndarray:
    """uint8 (H, W), 0 or 255: the tongue in a uint8 (H, W, 3) still, given its face's mesh."""
    if is_paper(checked(weights.segmenter)):
        matrix = _still_window(landmarks)
        return _on_picture(_full_segment(weights)(rgb, matrix)[1], matrix, rgb)
    segment = _still_runner(weights.segmenter, "segment")
    cold = [segment.zeros(spec) for spec in segment.stage.state.values()]
    return mask_by(lambda window: segment.forward([window, *cold])[1], rgb, landmarks)


def mask_by(
    segment: Callable[[np.ndarray], np.ndarray], rgb: np.ndarray, landmarks: np.ndarray
) -> np.ndarray:
    """The same by any segmenter, from the mouth window to the tongue's chances in it."""
    matrix = _still_window(landmarks)
    return _on_picture(segment(smooth_crop(rgb, matrix, SIDE)).astype(np.float32), matrix, rgb)


def _still_window(landmarks: np.ndarray) -> np.ndarray:
    place = _still_runner(SHIPPED_WEIGHTS.segmenter, "window")
    return place(landmarks[:MESH_POINTS, :2].astype(np.float32))[0]


def _on_picture(tongue: np.ndarray, matrix: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    # OpenCV puts pixel centres at whole numbers.
    matrix[:, 2] += matrix[:, :2].sum(1) / 2 - 0.5
    return (cv2.warpAffine(tongue, matrix, rgb.shape[1::-1]) > 0.5).astype(np.uint8) * 255


@cache
def _still_runner(segmenter: Path, stage: str) -> Runner:
    return CpuRuntime().load(getattr(tongue_stages(Weights(segmenter)), stage))
