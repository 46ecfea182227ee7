"""One frame, written once for every device: track, render beside segmenting, then carry the tongue over."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from time import perf_counter
from typing import NamedTuple

import numpy as np

from tonguereenact.avatar.backbone import Backbone, Render
from tonguereenact.runtime import Runtime
from tonguereenact.tongue.transfer import Mouth, TongueTransfer
from tonguereenact.tracking.tracker import Tracked, Tracker
from tonguereenact_engines import Array
from tonguereenact_kernels.cpu.canvas import Canvas

running_stage: ContextVar[str] = ContextVar("stage", default="")


class Watched(NamedTuple):
    tracked: Tracked
    mouth: Future[Mouth] | None
    dt: float
    render: tuple[Backbone, Future[Render]] | None


class FrameStep:
    """Has two halves, `watch` and `draw`. One frame may be watched while the one before it is drawn."""

    def __init__(self, runtime: Runtime, tracker: Tracker, transfer: TongueTransfer) -> None:
        self._runtime, self._tracker, self._transfer = runtime, tracker, transfer
        self._segmenting, self._rendering = ThreadPoolExecutor(1, "segment"), ThreadPoolExecutor(1, "render")
        self._mouth: Future[Mouth] | None = None
        self.reset()

    def watch(self, frame: np.ndarray, dt: float, tongue: bool, backbone: Backbone | None = None) -> Watched:
        """Track the driver, and start segmenting their mouth and, given a backbone, rendering."""
        self._frames += 1
        last, self._mouth = self._mouth, None
        with _timed(self._total_ms, "track"):
            on_device = self._runtime.array(frame)
            face = self._tracker.find(frame, on_device, dt)
        mouth = last.result() if last and not last.exception() else None
        seen = (mouth.areas[:1], mouth.covered) if mouth else (self._number(0), self._number(0))
        with _timed(self._total_ms, "track"):
            tracked = self._tracker.read(*face, dt, *seen)

        def observe() -> Mouth:
            with _timed(self._total_ms, "segment"):
                return self._transfer.observe(on_device, tracked.landmarks)

        # With the face lost or the tongue off, nothing of the camera's frame goes further than the tracker.
        if tongue and tracked.found:
            self._mouth = self._segmenting.submit(observe)
        return Watched(
            tracked, self._mouth, dt, (backbone, self._render(backbone, tracked)) if backbone else None
        )

    def draw(self, watched: Watched, backbone: Backbone) -> Array:
        motion = watched.tracked.motion
        begun_with, render = watched.render or (None, None)
        if render is None or begun_with is not backbone:  # the portrait has changed meanwhile
            render = self._render(backbone, watched.tracked)
        picture, anchors = render.result()
        if watched.mouth is None:
            self._segmenting.submit(self._transfer.reset).result()  # not in the middle of a later frame's
            return picture
        mouth = watched.mouth.result()
        with _timed(self._total_ms, "synthesise"):
            return self._transfer.apply(picture, anchors, mouth, motion.shown, self._number(watched.dt))

    @property
    def stage_ms(self) -> dict[str, float]:
        return {stage: total / max(self._frames, 1) for stage, total in self._total_ms.items()}

    def reset(self) -> None:
        if self._mouth:
            wait([self._mouth])
        self._mouth = None
        self._total_ms = dict.fromkeys(["track", "render", "segment", "synthesise"], 0.0)
        self._frames = 0
        self._canvas = Canvas()
        self._tracker.reset()
        self._transfer.reset()

    def close(self) -> None:
        self._segmenting.shutdown()
        self._rendering.shutdown()

    def _render(self, backbone: Backbone, tracked: Tracked) -> Future[Render]:
        canvas, times = self._canvas, self._total_ms  # a reset may replace them meanwhile
        resting = self._runtime.may_skip and not tracked.motion.shown[0]

        def render() -> Render:
            with _timed(times, "render"), canvas.in_use(exact=resting):
                return backbone.render(tracked.motion)

        return self._rendering.submit(render)

    def _number(self, value: float) -> Array:
        return self._runtime.array(np.array([value], np.float32))


@contextmanager
def _timed(times: dict[str, float], stage: str) -> Iterator[None]:
    start, outside = perf_counter(), running_stage.set(stage)
    try:
        yield
    finally:
        running_stage.reset(outside)
    times[stage] += (perf_counter() - start) * 1000
