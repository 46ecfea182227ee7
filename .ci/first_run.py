"""A new user's first commands, with no extra and an empty cache: first_run.py [NEW_CACHE_FOLDER]

Run it with the Python of the installation.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import psutil

from tonguereenact.assets import SAMPLE_DRIVER, SAMPLE_PORTRAIT
from tonguereenact_stream import read_frames

# The installed program, where there is one: an installation into a bare folder has none.
PROGRAM = shutil.which("tonguereenact", path=Path(sys.executable).parent)
COMMAND = [PROGRAM] if PROGRAM else [sys.executable, "-m", "tonguereenact"]
PATIENCE_SECONDS = 1200


def run(*words: object, status: int = 0) -> str:
    started, before = time.monotonic(), os.times()
    result = subprocess.run([*COMMAND, *map(str, words)], capture_output=True, timeout=PATIENCE_SECONDS)
    said, processor = (result.stdout + result.stderr).decode(errors="replace"), os.times()
    used = sum(processor[2:4]) - sum(before[2:4])  # Windows does not count it
    print(f"{words[0]}: {time.monotonic() - started:.1f} s, and {used:.1f} s of processor time", flush=True)
    assert result.returncode == status, said
    assert "ONNX Runtime" not in said, f"a stage was not compiled, or failed its check:\n{said}"
    return said


def frames_in(video: str | Path) -> int:
    return sum(1 for _ in read_frames(video))


def serve() -> None:
    with subprocess.Popen([*COMMAND, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as studio:
        try:
            assert studio.stdout
            link = studio.stdout.readline().split()[-1]
            assert json.loads(run("control", "state"))["device"] == "cpu"
            assert f"already running: {link}" in run("serve")
        finally:
            for child in psutil.Process(studio.pid).children():  # on Windows, the program is a launcher
                child.terminate()
            studio.terminate()


def first_run() -> None:
    assert not find_spec("torch")
    frames = frames_in(SAMPLE_DRIVER)
    assert "First use" in run("demo")
    assert "First use" not in run("demo")
    assert frames_in("demo.mp4") == frames
    run("make-avatar", SAMPLE_DRIVER, "-o", "me.avatar")
    run("render", "me.avatar", SAMPLE_DRIVER, "--duration", 1, "-o", "me.mp4")
    assert 1 < frames_in("me.mp4") < frames
    run("track", SAMPLE_DRIVER, "-o", "face.csv")
    assert len(Path("face.csv").read_text().splitlines()) == 1 + frames
    run("segment", SAMPLE_PORTRAIT, "-o", "masks")
    serve()
    assert "stages match their exports" in run("doctor")
    print(refusal := run("teach", status=2), end="")
    assert "needs the extra [train]; run: " in refusal


if __name__ == "__main__":
    start = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(sys.argv[1] if sys.argv[1:] else Path(folder, "cache")).absolute()
        cache.mkdir()  # which fails if there is one
        os.environ.update(TONGUEREENACT_CACHE=str(cache), TONGUEREENACT_DATA=str(Path(folder, "data")))
        os.chdir(folder)
        try:
            first_run()
        finally:
            os.chdir(start)
