"""The user's own commands on a device, each in a process of its own, as far as this machine can run them."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

from tonguereenact.assets import SAMPLE_DRIVER
from tonguereenact.lab.gpu_check.events import decibels

_LEAST_DB = 35  # two encodings lie between the pictures
_SECONDS, _PATIENCE_SECONDS = 4, 900
_TOKEN = secrets.token_urlsafe(16)
_VIDEO = ("av",)
_NEEDS = {
    "render": _VIDEO,
    "live": _VIDEO,
    "serve": (*_VIDEO, "aiortc", "aiohttp", "pydantic", "cv2_enumerate_cameras"),
    "train": (*_VIDEO, "accelerate", "transformers"),
}


class LeftOut(Exception):
    """This machine cannot run it."""


class Failed(Exception):
    pass


class Commands:
    def __init__(self, device: str, folder: Path) -> None:
        self._device, self._folder = device, folder
        own = {"TONGUEREENACT_DATA": str(folder / "data"), "PYTHONPATH": os.pathsep.join(sys.path)}
        self._environment = os.environ | own | {"TONGUEREENACT_TOKEN": _TOKEN}

    def __call__(self) -> dict[str, dict[str, Any]]:
        """For each, its figures, or why it `failed` or was `left_out`."""
        return {name: outcome(getattr(self, f"_{name}"), needs) for name, needs in _NEEDS.items()}

    def build_engines(self) -> dict[str, Any]:
        self._run("build-engines", "--only", "tensorrt")
        return {}

    def _render(self) -> dict[str, Any]:
        from tonguereenact_stream import read_frames

        self._run("render", SAMPLE_DRIVER, "-o", "cpu.mp4", "--device", "cpu")
        report = self._report("render", SAMPLE_DRIVER, "-o", "device.mp4")
        pairs = zip(*(read_frames(self._folder / name) for name in ("cpu.mp4", "device.mp4")), strict=True)
        worst = min(decibels(one.rgb, other.rgb) for one, other in islice(pairs, 0, None, 5))
        if worst < _LEAST_DB:
            raise Failed(f"a frame matches the CPU's to only {worst} dB")
        return report | {"against_cpu_db": worst}

    def _live(self) -> dict[str, Any]:
        return self._report("live", "--camera", SAMPLE_DRIVER, "--duration", _SECONDS, "--record", "live.mp4")

    def _serve(self) -> dict[str, Any]:
        words = "serve", "--port", 0, "--camera", SAMPLE_DRIVER, "--recordings", ".", "--device", self._device
        with self._start(*words, stderr=subprocess.DEVNULL) as serve:
            try:
                if not (serve.stdout and (line := serve.stdout.readline())):
                    raise Failed("it did not start")
                url = line.split()[-1].partition("#")[0]
                for path in ("switches/label/off", "switches/recording/on"):
                    _ask(url, path)
                time.sleep(_SECONDS)
                state = _ask(url, "switches/recording/off")
            finally:
                serve.kill()
        if (
            not (state["fps"] and state["last_recording"] and state["device"] == self._device)
            or state["hints"]
        ):
            raise Failed(f"its state is {state}")
        return {name: state[name] for name in ("fps", "delay_ms")}

    def _train(self) -> dict[str, Any]:
        (self._folder / "faces").mkdir()
        shutil.copy(SAMPLE_DRIVER, self._folder / "faces")
        briefly = "--only", "synthesis", "--from-shipped", "--synthesis-steps", 4, "--stride", 30
        self._run("train", "faces", "-o", "run", *briefly, "--device", self._device)
        return {"steps": 4}

    def _report(self, *words: object) -> dict[str, Any]:
        self._run(*words, "--device", self._device, "--report", "report.json")
        report = json.loads((self._folder / "report.json").read_text())
        if report["errors"] or not report["frames"] or report["device"] != self._device:
            raise Failed(f"its report is {report}")
        return {name: report[name] for name in ("fps", "latency_ms")}

    def _run(self, *words: object) -> None:
        with self._start(*words, stderr=subprocess.STDOUT) as process:
            try:
                said = process.communicate(timeout=_PATIENCE_SECONDS)[0].strip().rpartition("\n")[2]
            finally:
                process.kill()
        if process.returncode:
            raise (LeftOut if "cannot download" in said else Failed)(said)

    def _start(self, *words: object, stderr: int) -> subprocess.Popen[str]:
        command = [sys.executable, "-m", "tonguereenact", *map(str, words)]
        pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": stderr, "errors": "replace"}
        return subprocess.Popen(command, cwd=self._folder, env=self._environment, **pipes)


def outcome(trial: Callable[[], dict[str, Any]], packages: Sequence[str]) -> dict[str, Any]:
    if missing := [name for name in packages if not find_spec(name)]:
        return {"left_out": f"it needs {', '.join(missing)}"}
    try:
        return trial()
    except LeftOut as cause:
        return {"left_out": str(cause)}
    except (Failed, OSError, subprocess.TimeoutExpired) as cause:
        return {"failed": str(cause)}


def _ask(url: str, path: str) -> dict[str, Any]:
    request = urllib.request.Request(f"{url}api/v1/{path}", b"", {"Authorization": f"Bearer {_TOKEN}"})
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(request, timeout=_PATIENCE_SECONDS) as reply:
        return json.load(reply)
