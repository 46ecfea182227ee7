"""Frames of one driver: the host's search for their face, around the passes that follow it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tonguereenact.controls import by_name
from tonguereenact.core.runtime import Runtime
from tonguereenact.cpu.scheduler import Scheduler, Started
from tonguereenact.frame.algorithm import Options, algorithm
from tonguereenact.frame.passes import Event, Pass, Values, named
from tonguereenact.tracking.search.lock import FaceLock
from tonguereenact.tracking.search.photo_tracker import PhotoTracker, window_around
from tonguereenact.tracking.stages import AS_DRIVEN, FaceValues, HostInputs
from tonguereenact.tracking.topology import POINTS
from tonguereenact_engines import Array

_BLANK = np.zeros((8, 8, 3), np.uint8)


class Tracked(NamedTuple):
    face: FaceValues
    landmarks: Array  # (478, 3) in the frame's pixels, lightly filtered
    unfiltered: Array
    found: bool


class Tracker:
    """A face that is lost is searched for in the same frame. Without `passes`, it only tracks."""

    _window: Array | None

    def __init__(self, runtime: Runtime, photo_tracker: PhotoTracker, passes: Sequence[Pass] = ()) -> None:
        self._runtime, self.lock = runtime, FaceLock(photo_tracker)
        self.scheduler = Scheduler(runtime, passes or named(algorithm(Options()), "track"))
        head = self.scheduler.plan.head
        self._locating = head[: 1 + next(place for place, each in enumerate(head) if "found" in each.writes)]
        self._nowhere = runtime.array(np.zeros((POINTS, 3), np.float32))
        self.reset()

    def __call__(self, frame: np.ndarray, dt: float, inputs: HostInputs = AS_DRIVEN) -> Tracked:
        values = self.scheduler.finish(self.start(frame, dt, inputs))
        return Tracked(values["face"], values["steady"], values["landmarks"], self.is_following)

    def start(
        self, frame: np.ndarray | None, dt: float, inputs: HostInputs = AS_DRIVEN, **given: Any
    ) -> Started:
        scheduler, number = self.scheduler, self.scheduler.number
        with scheduler.timing(self._locating[0].name):
            arrays = inputs._asdict() | {"frame": _BLANK if frame is None else frame}
            values = given | {name: self._runtime.array(each) for name, each in arrays.items()}
            values |= by_name(values["controls"])
            values |= {"dt": number(dt), "expected": number(1), "recalibrate": number(self._recalibrating)}
            if frame is None:
                self._assume(self._nowhere, 0, values)
            else:
                self._find(frame, dt, values)
        started = scheduler.start(values, done=len(self._locating))
        self._window = values["next_window"] if scheduler.is_set(values["found"]) else None
        self._recalibrating &= not self.is_following
        return started

    @property
    def is_following(self) -> bool:
        return self._window is not None

    def recalibrate(self) -> None:
        """The next face seen is the driver's, at rest. With none in sight, anyone may become the driver."""
        self._recalibrating = True
        if not self.is_following:
            self.lock.reset()

    def reset(self) -> None:
        self.scheduler.reset()
        self.lock.reset()
        self._window = None
        self._frame_shape: tuple[int, ...] | None = None
        self._recalibrating = False

    def _find(self, frame: np.ndarray, dt: float, values: Values) -> None:
        if frame.shape != self._frame_shape:  # places in the old frames mean nothing now
            self._frame_shape, self._window = frame.shape, None
            self.lock.reset()
            self.scheduler.forget(Event.NEW_CAMERA)
        if self._window is not None and self._locate(self._window, values):
            if face := self.lock.follow(frame, self._runtime.read(values["landmarks"]), dt):
                self.scheduler.forget(Event.NEW_DRIVER)
                self._assume(self._runtime.array(face.landmarks), 1, values)
            return
        face, is_new = self.lock.search(frame)
        if is_new:
            self.scheduler.forget(Event.NEW_DRIVER)
        if face:
            self._locate(self._runtime.array(window_around(face.landmarks)), values)
        elif self._window is None:
            self._assume(self._nowhere, 0, values)

    def _locate(self, window: Array, values: Values) -> bool:
        values["window"] = window
        for each in self._locating:
            each(values)
        return self.scheduler.is_set(values["found"])

    def _assume(self, landmarks: Array, presence: float, values: Values) -> None:
        values |= {"landmarks": landmarks} | dict.fromkeys(
            ["presence", "found"], self.scheduler.number(presence)
        )
