"""Tracking's part in a frame: from the camera's picture to landmarks, and from those to motion."""

from tonguereenact.core.runtime import Runtime
from tonguereenact.tracking.stages import MESH, MESH_SIDE, MIN_PRESENCE, MOTION, Motion
from tonguereenact_engines import Array


class FindLandmarks:
    def __init__(self, runtime: Runtime) -> None:
        self._crop, self._mesh = runtime.crop, runtime.load(MESH)

    def __call__(self, frame: Array, window: Array, expected: Array) -> tuple[Array, Array, Array]:
        """A face that turns up in the window when none is `expected` there may be anyone's."""
        landmarks, presence = self._mesh(self._crop(frame, window, MESH_SIDE), window)
        return landmarks, presence * expected, (presence >= MIN_PRESENCE) * expected


class ReadMotion:
    def __init__(self, runtime: Runtime) -> None:
        self._motion = runtime.load(MOTION)

    def __call__(
        self,
        landmarks: Array,
        presence: Array,
        found: Array,
        dt: Array,
        recalibrate: Array,
        tongue_area: Array,
        covered: Array,
    ) -> tuple[Motion, Array, Array, Array]:
        *fields, steady, window = self._motion(
            landmarks, presence, dt, recalibrate * found, tongue_area, covered
        )
        motion = Motion(*fields)
        return motion, motion.shown, steady, window
