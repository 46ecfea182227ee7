"""A webcam that is found again when it is unplugged and plugged back."""

import logging
import platform
import threading
import time
from contextlib import suppress

import cv2

from tonguereenact_stream.errors import StreamError
from tonguereenact_stream.media import Frame
from tonguereenact_stream.protocols import Emit
from tonguereenact_stream.sources.devices import BACKEND, CAMERA_CURES, CameraDevice, list_cameras

logger = logging.getLogger(__name__)

RETRY_SECONDS = 0.5
SILENCE_SECONDS = 5.0  # some cameras take three to send their first picture
PROMPT_SECONDS = 120.0


class Camera:
    rate = 30
    has_sound = False

    def __init__(self, device: CameraDevice) -> None:
        self._device = device
        if _macos_has_yet_to_ask():
            _wait_for_permission(device)
        self._capture: cv2.VideoCapture | None = _open(device)

    def run(self, emit: Emit, stop: threading.Event) -> None:
        while not stop.is_set():
            if self._capture is None:
                stop.wait(RETRY_SECONDS)
                self._reconnect()
            elif frame := _next_frame(self._capture):
                emit(frame)
            else:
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
            with suppress(StreamError):
                self._capture = _open(min(namesakes, key=lambda each: abs(each.index - self._device.index)))


def _open(device: CameraDevice) -> cv2.VideoCapture:
    """A camera that has sent a picture: a busy or dead one opens too."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # we report failures ourselves
    capture = cv2.VideoCapture(device.index, BACKEND)
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, 1280)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, 720)
    capture.set(cv2.CAP_PROP_FPS, Camera.rate)
    # USB 2 carries only 10 uncompressed 720p frames a second. DirectShow needs this set last.
    capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    started = time.perf_counter()
    if _next_frame(capture):
        return capture
    capture.release()
    cure = CAMERA_CURES.get(platform.system(), CAMERA_CURES["Linux"])
    if time.perf_counter() - started >= SILENCE_SECONDS:
        raise StreamError(f"camera {device} sends no picture; switch it on or plug it in again, {cure}")
    raise StreamError(f"camera {device} is busy or not allowed; {cure}")


def _next_frame(capture: cv2.VideoCapture) -> Frame | None:
    """None if the camera is gone or has fallen silent. A picture that does not decode is passed over."""
    deadline = time.perf_counter() + SILENCE_SECONDS
    while time.perf_counter() < deadline and capture.grab():
        grabbed = time.perf_counter()
        decoded, bgr = capture.retrieve()
        if decoded:
            # DirectShow waits for the picture in `retrieve`. The others wait in `grab`, and then decode.
            captured = time.perf_counter() if BACKEND == cv2.CAP_DSHOW else grabbed
            return Frame(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB, dst=bgr), captured)
    return None


def _macos_has_yet_to_ask() -> bool:
    if platform.system() != "Darwin":
        return False
    import AVFoundation

    status = AVFoundation.AVCaptureDevice.authorizationStatusForMediaType_(AVFoundation.AVMediaTypeVideo)
    return bool(status == AVFoundation.AVAuthorizationStatusNotDetermined)


def _wait_for_permission(device: CameraDevice) -> None:
    """OpenCV's first try brings up the system's question, and fails without waiting for the answer."""
    logger.warning("macOS is asking whether your terminal may use the camera; choose Allow")
    with suppress(StreamError):
        _open(device).release()
    deadline = time.perf_counter() + PROMPT_SECONDS
    while _macos_has_yet_to_ask() and time.perf_counter() < deadline:
        time.sleep(RETRY_SECONDS)
