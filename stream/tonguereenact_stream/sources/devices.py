"""Cameras by name."""

import platform
from dataclasses import dataclass
from pathlib import Path

import cv2
from cv2_enumerate_cameras import enumerate_cameras

from tonguereenact_stream.errors import StreamError

BACKEND = {"Windows": cv2.CAP_DSHOW, "Darwin": cv2.CAP_AVFOUNDATION}.get(platform.system(), cv2.CAP_V4L2)

JOIN_VIDEO_GROUP = "join the video group (sudo usermod -aG video $USER) and log in again"
CAMERA_CURES = {
    "Linux": f"close other apps that use it, and {JOIN_VIDEO_GROUP}",
    "Darwin": "close other apps that use it, and allow your terminal in System Settings > Privacy & Security"
    " > Camera",
    "Windows": "close other apps that use it, and allow desktop apps in Settings > Privacy & security"
    " > Camera",
}

# The devices that the virtual camera can write to.
_OUTPUT_NAMES = ("obs virtual camera", "obs-camera", "unity video capture", "tonguereenact")
LINUX_LOOPBACKS = Path("/sys/devices/virtual/video4linux")


@dataclass(frozen=True)
class CameraDevice:
    index: int
    name: str
    path: str = ""

    @property
    def is_virtual(self) -> bool:
        """Whether our own output may come back through it."""
        named = any(name in self.name.lower() for name in _OUTPUT_NAMES)
        return named or (LINUX_LOOPBACKS / f"video{self.index}").exists()

    def __str__(self) -> str:
        return f"{self.index} ({self.name})"


def list_cameras() -> list[CameraDevice]:
    found = (
        CameraDevice(camera.index, camera.name, camera.path or "") for camera in enumerate_cameras(BACKEND)
    )
    return sorted(found, key=lambda camera: camera.index)


def choose_camera(wanted: str | None, *, allow_virtual: bool) -> CameraDevice:
    """By index, device path or part of its name; None is the first real camera."""
    cameras = list_cameras()
    real = [camera for camera in cameras if not camera.is_virtual]
    if wanted is None:
        if not real:
            raise StreamError("no camera found; plug one in, or give a video file with --camera FILE")
        return real[0]

    matches = [camera for camera in cameras if wanted in (str(camera.index), camera.path, camera.name)]
    if not matches and not wanted.isdigit():
        matches = [camera for camera in cameras if wanted.lower() in camera.name.lower()]
    if not matches:
        cure = (
            f"choose from {', '.join(map(str, real))}"
            if real
            else "plug a camera in, or check the file's path"
        )
        raise StreamError(f"no camera or video file is called '{wanted}'; {cure}")
    usable = [camera for camera in matches if camera in real] or (matches if allow_virtual else [])
    if not usable:
        raise StreamError(f"camera {matches[0]} is the virtual camera's own output; choose a real camera")
    return usable[0]
