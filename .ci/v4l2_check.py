"""Inside the virtual machine: the avatar is read back from the real loopback device, start after start."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np

COMMAND = [sys.executable, "-m", "tonguereenact"]
SIZE = (320, 180)
PATIENCE_SECONDS = 1500  # emulation takes minutes over what a real processor does in seconds
(LOOPBACK,) = (f"/dev/{path.name}" for path in Path("/sys/devices/virtual/video4linux").iterdir())
# Only the virtual camera, which starts far sooner than `live`.
SHOW_A_PICTURE = f"""
import asyncio, time, cv2
from tonguereenact_stream.media import Frame
from tonguereenact_stream.sinks.virtual_camera import VirtualCamera
camera = VirtualCamera({SIZE})
asyncio.run(camera.show(Frame(cv2.imread("rest.png", cv2.IMREAD_COLOR_RGB), 0)))
time.sleep({PATIENCE_SECONDS})
"""


def doctor() -> None:
    report = subprocess.run([*COMMAND, "doctor"], capture_output=True, text=True).stdout
    print(report)
    assert "ok   Cameras" in report and "vid-cap) [default]" in report
    assert f"ok   Virtual camera  {LOOPBACK}" in report


def read_back() -> np.ndarray | None:
    words = f"ffmpeg -v error -f v4l2 -i {LOOPBACK} -frames:v 1 -f rawvideo -pix_fmt rgb24 -".split()
    pixels = subprocess.run(words, capture_output=True, stdin=subprocess.DEVNULL).stdout
    return np.frombuffer(pixels, np.uint8).reshape(*SIZE[::-1], 3) if pixels else None


def watch(command: list[str], ending: signal.Signals) -> None:
    """Until the avatar at rest comes back, which the host has drawn. vivid shows no face."""
    avatar = cv2.imread("rest.png", cv2.IMREAD_COLOR_RGB)
    deadline, decibels = time.monotonic() + PATIENCE_SECONDS, 0.0
    with subprocess.Popen(command) as process:
        try:
            while decibels < 30:  # until then, it is the waiting card
                assert process.poll() is None and time.monotonic() < deadline, f"only {decibels:.1f} dB"
                time.sleep(40)
                decibels = 0.0 if (picture := read_back()) is None else cv2.PSNR(picture, avatar)
        finally:
            process.send_signal(ending)
    print(f"FFmpeg read the avatar at {decibels:.1f} dB; {ending.name} ended it with {process.returncode}")
    assert process.returncode == (0 if ending == signal.SIGINT else -ending)


doctor()
watch([sys.executable, "-c", SHOW_A_PICTURE], signal.SIGKILL)
watch(
    [*COMMAND, "live", "--camera", "vivid", "--virtual-camera", "--size", "{}x{}".format(*SIZE)],
    signal.SIGINT,
)
doctor()
