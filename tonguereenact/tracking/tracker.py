"""Following one face from frame to frame."""

from typing import NamedTuple

import numpy as np

from tonguereenact.runtime import Runtime
from tonguereenact.tracking.lock import FaceLock
from tonguereenact.tracking.stages import MESH, MESH_SIDE, MIN_PRESENCE, MOTION, Motion
from tonguereenact.tracking.still import StillTracker, window_around
from tonguereenact.tracking.topology import POINTS
from tonguereenact_engines import Array


class Tracked(NamedTuple):
    motion: Motion
    landmarks: Array  # (478, 3) in the frame's pixels, lightly filtered
    found: bool


class Tracker:
    def __init__(self, runtime: Runtime, still: StillTracker) -> None:
        self._runtime = runtime
        self._mesh, self._motion = runtime.load(MESH), runtime.load(MOTION)
        self._lock = FaceLock(still)
        self._no_face = runtime.array(np.zeros((POINTS, 3), np.float32)), self._number(0)
        self.reset()

    def reset(self) -> None:
        self._motion.reset()
        self._lock.reset()
        self._window: Array | None = None
        self._frame_shape: tuple[int, ...] | None = None
        self._recalibrating = False

    def recalibrate(self) -> None:
        """The next face seen is the driver's, at rest. With none in sight, anyone may become the driver."""
        self._recalibrating = True
        if self._window is None:
            self._lock.reset()

    def __call__(
        self, frame: np.ndarray, on_device: Array, dt: float, tongue_area: Array, covered: Array
    ) -> Tracked:
        """`on_device` is the same frame as the runtime's array. The last two, (1,), are the last frame's."""
        return self.read(*self.find(frame, on_device, dt), dt, tongue_area, covered)

    def find(self, frame: np.ndarray, on_device: Array, dt: float) -> tuple[Array, Array]:
        """The first half, which needs nothing of the last frame's mouth: landmarks, and their presence."""
        if frame.shape != self._frame_shape:
            self._change_camera(frame)
        landmarks, presence = self._no_face
        if self._window is not None:
            landmarks, presence = self._landmarks(on_device)
            if not self._present(presence):
                self._window = None
            elif face := self._lock.follow(frame, self._runtime.read(landmarks), dt):
                self._motion.reset()
                landmarks, presence = self._runtime.array(face.landmarks), self._number(1)
        if self._window is None and (face := self._lock.search(frame)):
            self._window = self._runtime.array(window_around(face.landmarks))
            landmarks, presence = self._landmarks(on_device)
        return landmarks, presence

    def read(
        self, landmarks: Array, presence: Array, dt: float, tongue_area: Array, covered: Array
    ) -> Tracked:
        found = self._present(presence)
        snap = self._number(self._recalibrating and found)
        self._recalibrating &= not found
        *motion, steady, window = self._motion(
            landmarks, presence, self._number(dt), snap, tongue_area, covered
        )
        self._window = window if found else None
        return Tracked(Motion(*motion), steady, found)

    def _change_camera(self, frame: np.ndarray) -> None:
        """Places in the old frames mean nothing now. The neutral face still holds."""
        self._frame_shape, self._window = frame.shape, None
        self._lock.reset()
        for index, (name, spec) in enumerate(MOTION.state.items()):
            if name == "frames":
                self._motion.state[index] = self._motion.zeros(spec)

    def _landmarks(self, frame: Array) -> tuple[Array, Array]:
        landmarks, presence = self._mesh(self._runtime.crop(frame, self._window, MESH_SIDE), self._window)
        return landmarks, presence

    def _present(self, presence: Array) -> bool:
        return bool(self._runtime.read(presence)[0] >= MIN_PRESENCE)

    def _number(self, value: float) -> Array:
        return self._runtime.array(np.array([value], np.float32))
