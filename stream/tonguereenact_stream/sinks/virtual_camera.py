"""A camera that call apps can choose. They list it only while frames flow, so frames always do."""

import os
import platform
import struct
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import cv2

from tonguereenact_stream.errors import StreamError
from tonguereenact_stream.media import Frame, Picture, Size, Sound
from tonguereenact_stream.pictures import card, flattened, has_alpha, letterbox
from tonguereenact_stream.sources.devices import JOIN_VIDEO_GROUP, LINUX_LOOPBACKS
from tonguereenact_stream.tasks import Worker

CALL_SIZE = (1280, 720)
RATE = 30
_MACOS_WIDTH_UNIT = 32  # CoreVideo pads other rows, and pyvirtualcam then sends plain green
_VIDIOC_STREAMON, _V4L2_BUF_TYPE_VIDEO_OUTPUT = 0x40045612, 2
_LOAD_LOOPBACK = "sudo modprobe v4l2loopback exclusive_caps=1 card_label=TongueReenact"

_CURES = {
    "Linux": "install v4l2loopback (Debian, Ubuntu: sudo apt install v4l2loopback-dkms), then run: "
    + _LOAD_LOOPBACK,
    "Darwin": "install OBS 30 or later, start its virtual camera once, allow the camera extension in"
    " System Settings, then stop it in OBS",
    "Windows": "install OBS Studio, which brings the driver, and keep OBS's own virtual camera stopped",
}


def camera_size(picture_size: Size) -> Size:
    """Call apps expect 1280x720: square and upright pictures are centred in that, wide ones left alone."""
    width, height = picture_size
    unit = _MACOS_WIDTH_UNIT if platform.system() == "Darwin" else 2
    return (width + -width % unit, height + height % 2) if width > height else CALL_SIZE


@contextmanager
def open_device(size: Size) -> Iterator[Any]:
    import pyvirtualcam  # GPL, so loaded only by those who use it

    try:
        camera = pyvirtualcam.Camera(*size, fps=RATE)
    except RuntimeError as error:
        raise StreamError(_refusal(str(error))) from error
    with ExitStack() as stack:
        stack.callback(camera.close)
        if camera.backend == "v4l2loopback":
            stack.enter_context(_as_streaming_writer(camera.device))
        yield camera


@contextmanager
def _as_streaming_writer(device: str) -> Iterator[None]:
    """v4l2loopback 0.12 frees a device only when a writer that started a stream closes it.

    pyvirtualcam starts none, and hides its descriptor. So a second one does, while the first is open.
    """
    import fcntl

    descriptor = os.open(device, os.O_WRONLY)
    try:
        with suppress(OSError):  # later versions refuse a second writer, and need none
            fcntl.ioctl(descriptor, _VIDIOC_STREAMON, struct.pack("i", _V4L2_BUF_TYPE_VIDEO_OUTPUT))
        yield
    finally:
        os.close(descriptor)


def _refusal(cause: str) -> str:
    system = platform.system()
    if "'video' group" in cause:
        return f"no permission to use the virtual camera; {JOIN_VIDEO_GROUP}"
    if system == "Linux" and any(LINUX_LOOPBACKS.glob("video*")):
        return (
            "the virtual camera is not free; stop the program that writes to it or, if none does, run: "
            f"sudo modprobe -r v4l2loopback && {_LOAD_LOOPBACK}"
        )
    return f"no virtual camera is installed and free; {_CURES.get(system, _CURES['Linux'])}"


class VirtualCamera:
    """Sends a waiting card from the moment it opens, and after that the newest frame, at a steady rate."""

    def __init__(self, picture_size: Size) -> None:
        self.size = camera_size(picture_size)
        self._opened = ExitStack()
        self._device = self._opened.enter_context(open_device(self.size))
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
        fits = frame.size == self.size and not has_alpha(frame.rgb)
        self._picture = frame.rgb if fits else await self._worker.run(self._fit, frame.rgb)

    def play(self, sound: Sound) -> None:
        """A camera carries no sound."""

    async def close(self) -> None:
        if not self._stop.is_set():
            self._stop.set()
            await self._worker.close(self._thread.join)

    def _fit(self, rgb: Picture) -> Picture:
        rgb = flattened(rgb)
        # The corner's colour at the sides, so that a key colour fills the whole frame.
        return letterbox(rgb, self.size, cv2.mean(rgb[:8, :8])[:3])

    def _send_steadily(self) -> None:
        due = time.perf_counter()
        try:
            with self._opened:
                while not self._stop.wait(max(due - time.perf_counter(), 0)):
                    self._device.send(self._picture)
                    due = max(due + 1 / RATE, time.perf_counter())
        except Exception as error:
            self._failure = error
