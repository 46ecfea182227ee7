"""One frame, written once for every device: track, render beside segmenting, then carry the tongue over."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from time import perf_counter

import numpy as np

from tonguereenact.avatar.backbone import Backbone
from tonguereenact.runtime import Runtime
from tonguereenact.tongue.transfer import Mouth, TongueTransfer
from tonguereenact.tracking.tracker import Tracked, Tracker
from tonguereenact_engines import Array


class FrameStep:
    def __init__(self, runtime: Runtime, tracker: Tracker, transfer: TongueTransfer) -> None:
        self._runtime, self._tracker, self._transfer = runtime, tracker, transfer
        self._segmenting = ThreadPoolExecutor(1, "segment")
        self.reset()

    def __call__(
        self, frame: np.ndarray, dt: float, backbone: Backbone, tongue: bool
    ) -> tuple[Array, Tracked]:
        times = self._total_ms
        self._frames += 1
        with _timed(times, "track"):
            on_device = self._runtime.array(frame)
            tracked = self._tracker(frame, on_device, dt, self._tongue_area)

        def observe() -> Mouth:
            with _timed(times, "segment"):
                return self._transfer.observe(on_device, tracked.landmarks)

        # With the face lost or the tongue off, nothing of the camera's frame goes further than the tracker.
        observing = self._segmenting.submit(observe) if tongue and tracked.found else None
        try:
            with _timed(times, "render"):
                picture, anchors = backbone.render(tracked.motion)
        finally:
            mouth = observing.result() if observing else None
        if mouth is None:
            self._forget_mouth()
        else:
            with _timed(times, "synthesise"):
                picture = self._transfer.apply(
                    picture, anchors, mouth, tracked.motion.shown, self._number(dt)
                )
            self._tongue_area = mouth.areas[:1]
        return picture, tracked

    @property
    def stage_ms(self) -> dict[str, float]:
        return {stage: total / max(self._frames, 1) for stage, total in self._total_ms.items()}

    def reset(self) -> None:
        self._total_ms = dict.fromkeys(["track", "render", "segment", "synthesise"], 0.0)
        self._frames = 0
        self._tracker.reset()
        self._forget_mouth()

    def close(self) -> None:
        self._segmenting.shutdown()

    def _forget_mouth(self) -> None:
        self._transfer.reset()
        self._tongue_area: Array = self._number(0)

    def _number(self, value: float) -> Array:
        return self._runtime.array(np.array([value], np.float32))


@contextmanager
def _timed(times: dict[str, float], stage: str) -> Iterator[None]:
    start = perf_counter()
    yield
    times[stage] += (perf_counter() - start) * 1000
