"""Inside the virtual machine: the avatar is read back from the real loopback device, start after start."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from tonguereenact import Reenactor

COMMAND = [sys.executable, "-m", "tonguereenact"]
SIZE = (320, 180)
PATIENCE_SECONDS = 600
(LOOPBACK,) = (f"/dev/{path.name}" for path in Path("/sys/devices/virtual/video4linux").iterdir())


def doctor() -> None:
    report = subprocess.run([*COMMAND, "doctor"], capture_output=True, text=True).stdout
    print(report)
    assert "ok   Cameras" in report and "vid-cap) [default]" in report
    assert f"ok   Virtual camera  {LOOPBACK}" in report


def read_back() -> np.ndarray | None:
    words = f"ffmpeg -v error -f v4l2 -i {LOOPBACK} -frames:v 1 -f rawvideo -pix_fmt rgb24 -".split()
    pixels = subprocess.run(words, capture_output=True, stdin=subprocess.DEVNULL).stdout
    return np.frombuffer(pixels, np.uint8).reshape(*SIZE[::-1], 3) if pixels else None


def live(avatar: np.ndarray, ending: signal.Signals) -> None:
    """vivid shows no face, so the avatar is at rest."""
    words = ["live", "--camera", "vivid", "--virtual-camera", "--size", "{}x{}".format(*SIZE)]
    deadline, decibels = time.monotonic() + PATIENCE_SECONDS, 0.0
    with subprocess.Popen([*COMMAND, *words]) as process:
        try:
            while decibels < 30:  # until then, it is the waiting card
                assert process.poll() is None and time.monotonic() < deadline, f"only {decibels:.1f} dB"
                time.sleep(10)
                decibels = 0.0 if (picture := read_back()) is None else cv2.PSNR(picture, avatar)
        finally:
            process.send_signal(ending)
    print(f"FFmpeg read the avatar at {decibels:.1f} dB; {ending.name} ended it with {process.returncode}")
    assert process.returncode == (0 if ending == signal.SIGINT else -ending)


with Reenactor.from_portrait(size=SIZE) as reenactor:
    rest = reenactor.rest()
doctor()
live(rest, signal.SIGINT)
live(rest, signal.SIGKILL)
doctor()
