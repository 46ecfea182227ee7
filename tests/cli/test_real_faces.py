"""The commands with the real reenactor, on the bundled sample."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests import needs
from tests.stream.clips import decode, make_clip
from tests.stream.fakes import GREEN, picture_file
from tests.stream.stamps import CAMERA_RED, is_colour
from tonguereenact.assets import SAMPLE_DRIVER, SAMPLE_INFO, SAMPLE_PORTRAIT
from tonguereenact.core.runtime import CpuRuntime
from tonguereenact.tongue.layout import SIDE
from tonguereenact.tongue.stages import STAGES
from tonguereenact_stream import read_frames

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def faces():
    return [frame.rgb for frame in itertools.islice(read_frames(SAMPLE_DRIVER), 0, 180, 10)]


def difference(first, second):
    return np.abs(first.astype(int) - second).mean()


def test_a_clip_with_no_face_in_some_frames_keeps_them_all_and_warns(run, faces):
    walls = [np.full_like(faces[0], colour) for colour in (CAMERA_RED, CAMERA_RED, GREEN, GREEN)]
    make_clip("in.mp4", walls + faces + walls)
    result = run(
        "render",
        SAMPLE_PORTRAIT,
        "in.mp4",
        "-o",
        "out.mp4",
        "--size",
        "426x240",
        "--background",
        "blue",
        "--no-label",
    )
    frames = [rgb for _, rgb in decode("out.mp4")]
    assert (result.status, len(frames), frames[0].shape) == (0, 26, (240, 426, 3))
    assert "no face in" in result.err
    assert is_colour(frames[0][:20, :20], (0, 0, 255))
    assert difference(frames[0], frames[3]) < 0.5  # whatever the camera shows
    assert max(difference(frames[0], frame) for frame in frames[4:22]) > 2


def test_a_clip_with_no_face_at_all_gives_the_resting_portrait_and_warns(run):
    result = run("render", make_clip("in.mp4", 5), "-o", "out.mp4", "--size", "128")
    assert result.status == 0
    assert "no face in 5 of 5 frames" in result.err
    assert [is_colour(rgb, CAMERA_RED) for _, rgb in decode("out.mp4")] == [False] * 5


def test_a_portrait_with_no_face_is_refused(run):
    Path("wall.png").write_bytes(picture_file(GREEN, size=(300, 300)))
    Path("old.mp4").write_text("yesterday's")
    assert "no face" in run("render", "wall.png", make_clip("in.mp4"), "-o", "old.mp4").refusal
    assert Path("old.mp4").read_text() == "yesterday's"


def test_a_warm_start_of_live_imports_no_torch(run, faces):
    words = ["live", "--camera", make_clip("in.mp4", faces[-4:]), "--record", "out.mp4", "--size", "128"]
    assert run(*words).status == 0
    script = "import sys, tonguereenact.cli as cli; sys.exit(cli.main() or 'torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script, *words], check=False).returncode == 0


def test_bench_holds_a_frame_against_the_baseline_and_each_stage_against_its_floor(run):
    needs.packages("torch")
    first, _ = json.loads(SAMPLE_INFO.read_text())["tongue_out"]
    frames = f"{first + 5}-{first + 8}"
    result = run("bench", "--frames", frames, "--size", 96, "--duration", 0.2, "--report", "report.json")
    assert result.status == 0 and "Baseline" in result.out
    report = json.loads(Path("report.json").read_text())
    baseline, peak = report["baseline"], report["peak"]
    assert baseline["ratio"] == pytest.approx(baseline["frame_ms"] / report["frame_ms"], abs=0.1)
    assert list(report["floors"]) == ["track", "render", "segment", "synthesise"]
    for floor in report["floors"].values():
        seconds = max(floor[work] / peak[work] for work in ("operations", "bytes"))
        assert floor["floor_ms"] == pytest.approx(1000 * seconds, abs=0.01)
    window = CpuRuntime().load(STAGES.window).layout
    segment, read = (CpuRuntime().load(stage).layout for stage in (STAGES.segment, STAGES.read))
    assert (
        report["floors"]["segment"]["bytes"] == window.traffic + segment.traffic + read.traffic + 6 * SIDE**2
    )
