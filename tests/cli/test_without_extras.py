"""What works with no extra installed, and what the rest says."""

import json
import subprocess
import sys

import pytest

from tests import needs
from tests.cli.stand_in import ROOT
from tonguereenact.assets import SAMPLE_DRIVER, SAMPLE_PORTRAIT
from tonguereenact.cli.dispatch import COMMANDS
from tonguereenact.core.extras import PACKAGES, needing
from tonguereenact.core.installation import how_to_add

HIDDEN = {*PACKAGES["cuda"], *PACKAGES["train"], "tensorrt", "tensorrt_rtx"}
# Runs each command in one process, and prints its status and its complaints.
COMMANDS_IN_TURN = f"""
import contextlib, io, json, sys
sys.path.insert(0, {str(ROOT)!r})
sys.modules.update(dict.fromkeys({HIDDEN}))
from tonguereenact.cli import main
for words in json.load(sys.stdin):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as said:
        try:
            status = main(words)
        except SystemExit as ending:
            status = ending.code
    print(json.dumps([status, said.getvalue()]))
"""


@pytest.fixture
def bare(tmp_path):
    def run_all(*commands):
        asked = json.dumps([list(map(str, words)) for words in commands])
        command = [sys.executable, "-c", COMMANDS_IN_TURN]
        result = subprocess.run(command, input=asked, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return [tuple(json.loads(line)) for line in result.stdout.splitlines()]

    return run_all


@pytest.fixture
def card(monkeypatch):
    """No extra, and an NVIDIA card of which `nvidia-smi` says this."""

    def plug_in(*answers):
        left, usual = list(answers), subprocess.run

        def run(command, **options):
            if command[0] != "nvidia-smi":
                return usual(command, **options)
            return subprocess.CompletedProcess(command, 0, left.pop(0))

        monkeypatch.setattr(subprocess, "run", run)
        monkeypatch.setattr("tonguereenact.core.extras.find_spec", lambda name: name not in HIDDEN)

    return plug_in


def test_every_command_gives_its_help(bare):
    assert bare(*([name, "--help"] for name in COMMANDS)) == [(0, "")] * len(COMMANDS)


def test_whatever_needs_an_extra_gives_the_line_that_installs_it(bare, tmp_path):
    from safetensors.numpy import save_file

    (tmp_path / "paper").mkdir()
    for name in ("segmenter", "synthesis"):
        save_file({}, tmp_path / "paper" / f"{name}.safetensors", {"format_version": "3"})
    needs = {
        ("teach", "--camera", SAMPLE_DRIVER): "train",
        ("evaluate",): "train",
        ("train", SAMPLE_PORTRAIT.parent, "-o", "run"): "train",
        ("review", "run"): "train",
        ("vlm-frames", "-o", "study"): "train",
        ("demo", "--weights", "paper"): "train",
        ("segment", SAMPLE_PORTRAIT, "-o", "masks", "--weights", "paper"): "train",
        ("demo", "--device", "cuda"): "cuda",
        ("check-gpu",): "cuda",
        ("build-engines",): "cuda",
        ("build-engines", "--only", "tensorrt"): "tensorrt",
    }
    for (words, extra), (status, said) in zip(needs.items(), bare(*needs), strict=True):
        assert (status, said.count("\n")) == (2, 1), (words, said)
        assert said.endswith(f" needs the extra [{extra}]; {how_to_add(extra)}\n"), words


@pytest.mark.slow
def test_the_rest_works_and_bench_leaves_out_only_its_baseline(bare, tmp_path):
    *others, (status, said) = bare(
        ("teach", "--forget"),
        ("segment", SAMPLE_PORTRAIT, "-o", "masks"),
        ("bench", "--size", 128, "--duration", 0.5, "--frames", "0-3", "--report", "bench.json"),
    )
    assert [status, *(each for each, _ in others)] == [0, 0, 0]
    assert f"the baseline is left out, as it needs the extra [train]; {how_to_add('train')}" in said
    report = json.loads((tmp_path / "bench.json").read_text())
    assert report["floors"] and report["frame_ms"] and "baseline" not in report


@pytest.mark.parametrize("module", ["no_such_package", "torch.no_such_module"])
def test_another_failed_import_is_not_blamed_on_an_extra(module):
    needs.packages("torch")
    with pytest.raises(ModuleNotFoundError), needing("it"):
        raise ModuleNotFoundError(name=module)


def test_a_start_beside_a_gpu_neither_imports_torch_nor_blames_the_driver():
    code = (
        "import sys; sys.modules['gsplat'] = None; from tonguereenact import devices;"
        "devices.has_nvidia_driver = lambda: True;"
        "print(devices.choose_runtime('auto').name, 'torch' in sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "cpu False\n"
    assert "the extra [cuda] is not installed" in result.stderr and "driver" not in result.stderr


@pytest.mark.parametrize(
    ("answers", "finding", "is_worth_installing"),
    [
        (["NVIDIA GeForce RTX 4070, 581.15, 8.9\n"], "FIX  GPU             the GPU's fast path needs", True),
        (["NVIDIA GeForce RTX 3060, 535.104.05, 8.6\n"], "driver 535: install 580 or later", True),
        (['Field "compute_cap" is not a valid field', "GeForce RTX 2060, 470.82\n"], "driver 470", True),
        (["NVIDIA GeForce GTX 1060, 581.15, 6.1\n"], "GTX 1060 is too old", False),
    ],
)
def test_doctor_tells_the_owner_of_a_card_what_to_install(
    run, webcams, virtual_camera, card, answers, finding, is_worth_installing
):
    card(*answers)
    result = run("doctor")
    row = result.out.splitlines()[-1]
    assert result.status == 0 and finding in row
    assert row.endswith(how_to_add("cuda")) == is_worth_installing
