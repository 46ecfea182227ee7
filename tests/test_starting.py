"""The first start, and those after it."""

import json
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tonguereenact import FaceTracker, Reenactor
from tonguereenact.assets import SAMPLE_PORTRAIT
from tonguereenact.cli import main
from tonguereenact.core.paths import cache_dir
from tonguereenact.core.runtime import CpuRuntime
from tonguereenact.frame.stages import first_stages
from tonguereenact.portrait import refinement
from tonguereenact.tracking.mediapipe.models import triangles_path
from tonguereenact.tracking.stages import MOTION
from tonguereenact_engines.llvm import runner


@pytest.mark.slow
def test_other_processes_fill_an_empty_cache_under_one_bar(tmp_path, monkeypatch, capsys):
    models = triangles_path().parent
    shutil.copytree(models, tmp_path / models.name)
    monkeypatch.setenv("TONGUEREENACT_CACHE", str(tmp_path))
    monkeypatch.setattr(runner, "_compile", None)  # nothing is left for this process
    FaceTracker().close()
    assert "100%" in capsys.readouterr().err
    FaceTracker().close()
    assert not capsys.readouterr().err


UNGUARDED = """
import sys
from pathlib import Path
from tonguereenact import FaceTracker

sys.path.append(Path("elsewhere"))
with open("runs", "a") as runs:
    runs.write("x")
FaceTracker().close()
assert "torch" not in sys.modules
"""


@pytest.fixture
def nearly_full_cache(tmp_path, monkeypatch):
    FaceTracker().close()
    cache, models = tmp_path / "cache", triangles_path().parent
    shutil.copytree(models, cache / models.name)
    (cache / "compiled").mkdir()
    for stage in first_stages(drawing=False):
        if stage is not MOTION:
            for path in (cache_dir() / "compiled").glob(f"{stage.name}-{stage.fingerprint}-*"):
                shutil.copy(path, cache / "compiled")
    monkeypatch.setenv("TONGUEREENACT_CACHE", str(cache))
    return cache


@pytest.mark.slow
@pytest.mark.usefixtures("nearly_full_cache")
def test_a_script_with_no_guard_and_a_path_in_sys_path_runs_once_and_needs_no_torch(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED)
    (tmp_path / "here").mkdir()
    (tmp_path / "here" / "signal.py").write_text("open('runs', 'a').write('y')")
    command = [sys.executable, tmp_path / "script.py"]
    said = subprocess.run(command, cwd=tmp_path / "here", check=True, capture_output=True).stderr
    assert all(line.startswith(b"First use: preparing") for line in said.splitlines() if line)
    assert (tmp_path / "here" / "runs").read_text() == "x"


@pytest.mark.slow
def test_a_first_start_goes_on_alone_where_no_worker_can_start(nearly_full_cache):
    script = (
        "import multiprocessing, tonguereenact; multiprocessing.set_executable('no-such-python');"
        "tonguereenact.FaceTracker().close()"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    assert runner.was_compiled(MOTION, nearly_full_cache / "compiled")


def test_the_jobs_hold_every_stage_that_a_start_loads(monkeypatch, sample_tongue):
    refinement._refiner.cache_clear()
    loaded, load = set(), CpuRuntime.load
    monkeypatch.setattr(CpuRuntime, "load", lambda self, stage: loaded.add(stage.name) or load(self, stage))
    with Reenactor.from_portrait(size=64) as reenactor:
        reenactor(sample_tongue)
    assert loaded == {stage.name for stage in first_stages(drawing=True)}


def test_the_last_avatar_is_worn_again_only_if_nothing_about_it_has_changed(tmp_path, monkeypatch):
    monkeypatch.setattr("tonguereenact.opening.cache_dir", lambda: tmp_path)

    def render(*words):
        command = ["render", SAMPLE_PORTRAIT, SAMPLE_PORTRAIT, "-o", tmp_path / "a.png", "--size", 96, *words]
        assert main(list(map(str, command))) == 0
        return (tmp_path / "a.png").read_bytes()

    first = render()
    assert render("--zoom", 2) != first == render()
    monkeypatch.setattr("tonguereenact.avatar.look.lift", None)
    assert render() == first
    assert len(list((tmp_path / "last-avatar").iterdir())) == 1


def test_bench_reports_the_processors_time_and_draws_its_stages(tmp_path):
    words = ["--track", "--duration", 0.5, "--chart", tmp_path / "a.svg", "--report", tmp_path / "a.json"]
    assert main(["bench", *map(str, words)]) == 0
    report = json.loads((tmp_path / "a.json").read_text())
    assert report["processor_ms"] > 0 and report["cores"] > 0
    assert {each.text for each in ElementTree.parse(tmp_path / "a.svg").iter()} >= set(report["stage_ms"])
