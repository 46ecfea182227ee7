"""A webcam that is found again when it is unplugged and plugged back."""

import logging
import platform
import threading
import time

import cv2

from tonguereenact_stream.errors import StreamError
from tonguereenact_stream.media import Frame
from tonguereenact_stream.protocols import Emit
from tonguereenact_stream.sources.devices import BACKEND, CAMERA_CURES, CameraDevice, list_cameras

logger = logging.getLogger(__name__)

RETRY_SECONDS = 0.5


class Camera:
    rate = 30
    has_sound = False

    def __init__(self, device: CameraDevice) -> None:
        self._device = device
        self._capture = _open(device)
        if self._capture is None:
            cure = CAMERA_CURES.get(platform.system(), CAMERA_CURES["Linux"])
            raise StreamError(f"camera {device} is busy or not allowed; {cure}")

    def run(self, emit: Emit, stop: threading.Event) -> None:
        while not stop.is_set():
            if self._capture is None:
                stop.wait(RETRY_SECONDS)
                self._reconnect()
                continue
            grabbed = self._capture.grab()
            captured = time.perf_counter()
            decoded, bgr = self._capture.retrieve() if grabbed else (False, None)
            if decoded:
                emit(Frame(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB, dst=bgr), captured))
            elif not grabbed:
                logger.warning("camera %s stopped; waiting for it to come back", self._device)
                self.close()

    def close(self) -> None:
        if self._capture is not None:
            self._capture.release()
        self._capture = None

    def _reconnect(self) -> None:
        # By name, since it may come back under another index; its old index first, in case of twins.
        namesakes = [camera for camera in list_cameras() if camera.name == self._device.name]
        if namesakes:
            self._capture = _open(min(namesakes, key=lambda camera: abs(camera.index - self._device.index)))


def _open(device: CameraDevice) -> cv2.VideoCapture | None:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # we report failures ourselves
    capture = cv2.VideoCapture(device.index, BACKEND)
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, 1280)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, 720)
    capture.set(cv2.CAP_PROP_FPS, Camera.rate)
    # USB 2 carries only 10 uncompressed 720p frames a second. DirectShow needs this set last.
    capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    if capture.grab():  # a busy camera opens, and fails only here
        return capture
    capture.release()
    return None
