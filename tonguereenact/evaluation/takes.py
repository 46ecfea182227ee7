"""A clip that is watched once, and then drawn on any portrait and in any variant of the method."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from tonguereenact.avatar.backbone import Backbone, GaussianBackbone, Render, at_rest
from tonguereenact.avatar.backgrounds import Background
from tonguereenact.avatar.lift import lift
from tonguereenact.avatar.portrait import find_portrait
from tonguereenact.avatar.rig import POSING
from tonguereenact.frame import FrameStep
from tonguereenact.runtime import CpuRuntime
from tonguereenact.tongue.layout import DEFAULT_STEPS, SIDE
from tonguereenact.tongue.stages import STAGES
from tonguereenact.tongue.transfer import Mouth, TongueTransfer
from tonguereenact.tongue.weights import SHIPPED_WEIGHTS, Weights
from tonguereenact.tracking.stages import Motion
from tonguereenact.tracking.still import StillTracker, smooth_crop
from tonguereenact.tracking.tracker import Tracker
from tonguereenact_kernels.cpu.canvas import Canvas
from tonguereenact_stream.media import Frame

MOST_FRAMES = 600  # of a clip: they are held in memory
_PAUSE = 1.0  # seconds: after so long, a frame starts cold


@dataclass(frozen=True)
class Variant:
    steps: int = DEFAULT_STEPS
    cache: bool = True
    dilation: bool = True
    reenactment: bool = True  # without it, the unposed portrait is the reference
    conditioning: bool = True  # without it, the networks get the mouth's masks but none of its pixels


class Moment(NamedTuple):
    """One frame in which the driver's face was found."""

    number: int
    motion: Motion
    mouth: Mouth
    dt: float
    window: np.ndarray  # the driver's mouth window


class Drawn(NamedTuple):
    render: Render  # with the mouth drawn
    window: np.ndarray
    bare: np.ndarray  # the same window before the mouth was drawn
    lips: np.ndarray  # (2, P, 2): the avatar's inner lips, in window coordinates


class Theatre:
    def __init__(
        self, still: StillTracker, size: tuple[int, int], weights: Weights = SHIPPED_WEIGHTS
    ) -> None:
        self._still, self._size, self._weights, self._runtime = still, size, weights, CpuRuntime()
        self._place = self._runtime.load(STAGES.window)

    def watch(self, frames: Iterable[Frame], most: int | None = MOST_FRAMES) -> list[Moment]:
        step = FrameStep(self._runtime, Tracker(self._runtime, self._still), self._transfer(Variant(0)))
        take, last = [], None
        for number, frame in enumerate(islice(frames, most)):
            dt = 1 / 30 if last is None else float(np.clip(frame.time - last, 1 / 240, 0.5))
            watched, last = step.watch(np.ascontiguousarray(frame.rgb), dt, True), frame.time
            if watched.mouth:
                mouth = watched.mouth.result()
                take.append(
                    Moment(
                        number, watched.tracked.motion, mouth, dt, smooth_crop(frame.rgb, mouth.matrix, SIDE)
                    )
                )
        step.close()
        return take

    def cast(self, photo: np.ndarray, name: str) -> Backbone:
        avatar = lift(find_portrait(photo, name, self._still), self._size, self._still)
        return GaussianBackbone(self._runtime, self._runtime.load(POSING), avatar, Background())

    def window(self, render: Render) -> np.ndarray:
        """The matrix of its mouth window."""
        return self._place(render.landmarks)[0]

    def draw(self, take: list[Moment], backbone: Backbone, variant: Variant) -> Iterator[Drawn]:
        transfer, canvas = self._transfer(variant), Canvas()
        for moment in take:
            with canvas.in_use():
                render = backbone.render(moment.motion if variant.reenactment else at_rest())
            matrix, lips = self._place(render.landmarks)
            bare = smooth_crop(render.picture, matrix, SIDE)
            mouth = moment.mouth if variant.conditioning else _without_pixels(moment.mouth)
            dt = np.array([moment.dt if variant.cache else _PAUSE], np.float32)
            picture = transfer.apply(*render, mouth, moment.motion.shown, dt)
            yield Drawn(render._replace(picture=picture), smooth_crop(picture, matrix, SIDE), bare, lips[0])

    def _transfer(self, variant: Variant) -> TongueTransfer:
        return TongueTransfer(self._runtime, variant.steps, self._weights, variant.dilation)


def _without_pixels(mouth: Mouth) -> Mouth:
    layers = mouth.layers.copy()
    layers[:, :3] = 0
    return replace(mouth, layers=layers)
