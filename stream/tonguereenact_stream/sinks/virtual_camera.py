"""A camera that call apps can choose. They list it only while frames flow, so frames always do."""

import platform
import threading
import time
from typing import Any

import cv2

from tonguereenact_stream.errors import StreamError
from tonguereenact_stream.media import Frame, Picture, Size, Sound
from tonguereenact_stream.pictures import card, letterbox
from tonguereenact_stream.tasks import Worker

CALL_SIZE = (1280, 720)
RATE = 30

_CURES = {
    "Linux": "install v4l2loopback (Debian, Ubuntu: sudo apt install v4l2loopback-dkms), then run:"
    " sudo modprobe v4l2loopback exclusive_caps=1 card_label=TongueReenact",
    "Darwin": "install OBS 30 or later, start its virtual camera once, allow the camera extension in"
    " System Settings, then stop it in OBS",
    "Windows": "install OBS Studio, which brings the driver, and keep OBS's own virtual camera stopped",
}


def camera_size(picture_size: Size) -> Size:
    """Call apps expect 1280x720: square and upright pictures are centred in that, wide ones left alone."""
    width, height = picture_size
    return (width + width % 2, height + height % 2) if width > height else CALL_SIZE


def open_device(size: Size) -> Any:
    import pyvirtualcam  # GPL, so loaded only by those who use it

    try:
        return pyvirtualcam.Camera(*size, fps=RATE)
    except RuntimeError as error:
        cure = _CURES.get(platform.system(), _CURES["Linux"])
        raise StreamError(f"no virtual camera is installed and free; {cure}") from error


class VirtualCamera:
    """Sends a waiting card from the moment it opens, and after that the newest frame, at a steady rate."""

    def __init__(self, picture_size: Size) -> None:
        self.size = camera_size(picture_size)
        self._device = open_device(self.size)
        self.name = str(self._device.device)
        self._picture = card("Starting...", self.size)
        self._failure: Exception | None = None
        self._stop = threading.Event()
        self._worker = Worker("fit")
        self._thread = threading.Thread(target=self._send_steadily, name="virtual-camera", daemon=True)
        self._thread.start()

    async def show(self, frame: Frame) -> None:
        if self._failure is not None:
            raise StreamError(f"the virtual camera stopped ({self._failure}); run 'tonguereenact doctor'")
        self._picture = frame.rgb if frame.size == self.size else await self._worker.run(self._fit, frame.rgb)

    def play(self, sound: Sound) -> None:
        """A camera carries no sound."""

    async def close(self) -> None:
        if not self._stop.is_set():
            self._stop.set()
            await self._worker.close(self._thread.join)

    def _fit(self, rgb: Picture) -> Picture:
        # The corner's colour at the sides, so that a key colour fills the whole frame.
        return letterbox(rgb, self.size, cv2.mean(rgb[:8, :8])[:3])

    def _send_steadily(self) -> None:
        due = time.perf_counter()
        try:
            with self._device:
                while not self._stop.wait(max(due - time.perf_counter(), 0)):
                    self._device.send(self._picture)
                    due = max(due + 1 / RATE, time.perf_counter())
        except Exception as error:
            self._failure = error
