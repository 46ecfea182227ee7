"""What a Reenactor asks of a device, and the answer that runs a frame stage by stage from the host."""

import threading
from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from tonguereenact.avatar.backbone import Backbone, GaussianBackbone, at_rest
from tonguereenact.avatar.backgrounds import Background
from tonguereenact.avatar.lift import Avatar
from tonguereenact.avatar.rig import POSING
from tonguereenact.frame import FrameStep
from tonguereenact.runtime import Runtime
from tonguereenact.tongue.transfer import TongueTransfer
from tonguereenact.tongue.weights import Weights
from tonguereenact.tracking.stages import Motion
from tonguereenact.tracking.still import StillTracker
from tonguereenact.tracking.tracker import Tracker
from tonguereenact_engines import Array

Seen = Callable[[np.ndarray | None], None]  # takes the driver's landmarks, or None if there is no driver


class Recipe(NamedTuple):
    steps: int
    weights: Weights
    label: tuple[np.ndarray, np.ndarray] | None  # its window and matrix


class Step(Protocol):
    def begin(self, frame: np.ndarray, dt: float, tongue: bool, seen: Seen) -> Callable[[], np.ndarray]:
        """Start a frame, and return what finishes it. `seen` is called by then."""

    def dress(self, avatar: Avatar, background: Background) -> None: ...

    def rest(self) -> np.ndarray: ...

    def recalibrate(self) -> None: ...

    def reset(self) -> None: ...

    def close(self) -> None: ...

    @property
    def stage_ms(self) -> Mapping[str, float]: ...


@runtime_checkable
class MakesSteps(Protocol):
    def make_step(self, still: StillTracker, recipe: Recipe) -> Step: ...


def make_step(runtime: Runtime, still: StillTracker, recipe: Recipe) -> Step:
    if isinstance(runtime, MakesSteps):
        return runtime.make_step(still, recipe)
    return StagedStep(runtime, still, recipe)


class StagedStep:
    _backbone: Backbone

    def __init__(self, runtime: Runtime, still: StillTracker, recipe: Recipe) -> None:
        self._runtime, self._drawing = runtime, threading.RLock()
        self._label = [runtime.array(part) for part in recipe.label or ()]
        self._posing, self._tracker = runtime.load(POSING), Tracker(runtime, still)
        self._frame = FrameStep(runtime, self._tracker, TongueTransfer(runtime, recipe.steps, recipe.weights))

    def begin(self, frame: np.ndarray, dt: float, tongue: bool, seen: Seen) -> Callable[[], np.ndarray]:
        watched = self._frame.watch(frame, dt, tongue, self._backbone)
        seen(self._runtime.read(watched.tracked.landmarks) if watched.tracked.found else None)

        def draw() -> np.ndarray:
            with self._drawing:
                return self._finish(self._frame.draw(watched, self._backbone))

        return draw

    def dress(self, avatar: Avatar, background: Background) -> None:
        self.use(GaussianBackbone(self._runtime, self._posing, avatar, background))

    def use(self, backbone: Backbone) -> None:
        self._backbone = backbone

    def rest(self) -> np.ndarray:
        return self._finish(self._backbone.render(Motion(*map(self._runtime.array, at_rest()))).picture)

    def recalibrate(self) -> None:
        self._tracker.recalibrate()

    def reset(self) -> None:
        with self._drawing:
            self._frame.reset()

    def close(self) -> None:
        self._frame.close()

    @property
    def stage_ms(self) -> Mapping[str, float]:
        return self._frame.stage_ms

    def _finish(self, picture: Array) -> np.ndarray:
        return self._runtime.read(self._runtime.blend(picture, *self._label) if self._label else picture)
