"""What each command does with good input, with a stand-in for the reenactor."""

import json
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests import needs
from tests.cli.stand_in import ENDINGS, started
from tests.stream.clips import beep_times, decode, make_clip
from tests.stream.fakes import GREEN, wait_until
from tests.stream.stamps import camera_picture, colour_of, is_colour, read_stamp, shows_camera
from tonguereenact import cli
from tonguereenact.cli.dispatch import COMMANDS
from tonguereenact_stream.speed_test import write_forward_and_back

REPORT_KEYS = {"version", "frames", "dropped", "errors", "fps", "latency_ms", "stage_ms", "device"}


def report(name="report.json"):
    return json.loads(Path(name).read_text())


def test_render_keeps_every_frame_and_the_audio_and_writes_a_report(run, fake):
    make_clip("my take.MOV", 20, beeps=[0.3])
    result = run("render", "my take.MOV", "-o", "out.mp4", "--report", "report.json")
    assert result == (0, "Wrote out.mp4: 20 frames\n", "")
    frames = decode("out.mp4")
    assert [read_stamp(rgb) for _, rgb in frames] == list(range(20))
    assert frames[0][1].shape == (512, 512, 3)
    assert beep_times("out.mp4") == pytest.approx([0.3], abs=1 / 30)
    assert report().keys() == REPORT_KEYS
    assert (report()["frames"], report()["dropped"], report()["stage_ms"]["paint"]) == (20, 0, 0.25)
    assert 0 < report()["latency_ms"]["p50"] <= report()["latency_ms"]["p95"]


def test_the_acting_options_reach_the_reenactor_and_a_file_follows_cuts(run, fake):
    make_clip("in.mp4", 2)
    words = "render in.mp4 -o out.mp4 --expression-strength 1.4 --head-strength 0 --eye-contact"
    words += " --tongue-from model"
    assert run(*words.split()).status == 0
    (made,) = fake.made
    assert (made.expression_strength, made.head_strength, made.eye_contact) == (1.4, 0, True)
    assert made.options["tongue_from"] == "model"
    assert made.follow_cuts


@pytest.mark.parametrize("strength", ["2.5", "-1", "nan", "lots"])
def test_a_strength_out_of_range_is_refused(run, fake, strength):
    result = run("render", "in.mp4", "-o", "out.mp4", f"--head-strength={strength}")
    assert result.status and "--head-strength" in result.err and not fake.made


def test_options_reach_the_reenactor_wherever_they_stand(run, fake):
    make_clip("in.mp4", 2)
    words = "render --size 320x180 me.jpg --steps 0 --no-tongue in.mp4 --no-label --mirror -o out.webm"
    framing = "--framing whole --zoom 1.5 --pan -0.25,.1 --face 2 --fit me.json"
    assert run(*words.split(), "--background", "#00b140", "--device", "cpu", *framing.split()).status == 0
    (reenactor,) = fake.made
    assert reenactor.mirror
    assert reenactor.options == {
        "portrait": Path("me.jpg"),
        "device": "cpu",
        "steps": 0,
        "tongue": False,
        "mirror": True,
        "label": False,
        "background": "#00b140",
        "framing": "whole",
        "zoom": 1.5,
        "pan": (-0.25, 0.1),
        "face": 2,
        "fit": Path("me.json"),
    }
    assert decode("out.webm")[0][1].shape == (180, 320, 3)


@pytest.mark.parametrize(
    "words",
    [
        "render in.mp4 -o out.mp4",
        "render in.mp4 -o out.MKV",
        "render in.png -o out.jpg",
        "demo",
        "live --camera in.mp4 --record out.mp4",
        "live --camera in.mp4 --virtual-camera",
        "evaluate",
    ],
)
def test_an_output_with_no_alpha_is_refused_before_any_work(run, fake, words):
    if words == "evaluate":
        needs.packages("torch")
    make_clip("in.mp4", 2)
    Image.fromarray(camera_picture(1)).save("in.png")
    assert "transparent" in run(*words.split(), "--background", "#00000000").refusal
    assert not fake.made and not list(Path().glob("out*"))


def test_a_still_in_gives_a_still_out(run, fake):
    Image.fromarray(camera_picture(77)).save("driver.PNG")
    assert run("render", "driver.PNG", "-o", "out.png").status == 0
    assert read_stamp(np.array(Image.open("out.png"))) == 77


def test_demo_puts_the_driver_beside_the_avatar(run, fake):
    assert run("demo", "--size", "96").status == 0
    frames = decode("demo.mp4")
    driver, avatar = np.hsplit(frames[0][1], 2)
    assert len(frames) > 100
    assert avatar.shape == (96, 96, 3)
    assert is_colour(avatar, GREEN)
    assert not is_colour(driver, GREEN)


def test_live_loops_a_file_until_the_duration_is_over(run, fake):
    make_clip("in.mp4", 6, beeps=[0.05])
    words = "live --camera in.mp4 --record out.mp4 --duration 2 --size 128 --report report.json"
    assert run(*words.split()).status == 0
    frames = decode("out.mp4")
    assert len(frames) >= report()["frames"] > 6
    assert beep_times("out.mp4")


def test_live_feeds_a_720p_virtual_camera_from_a_webcam(run, fake, webcams, virtual_camera):
    webcams.names.update({50: "OBS Virtual Camera", 51: "Webcam"})
    result = run("live", "--virtual-camera", "--duration", "2")
    assert (result.status, webcams.opened, fake.made[0].size) == (0, [51], (1280, 720))
    assert "Choose the camera 'Test camera'" in result.out
    assert "delay your microphone by" in result.out
    assert colour_of(virtual_camera.last) == GREEN
    assert not shows_camera(virtual_camera.first)
    assert virtual_camera.closed


def test_the_waiting_card_flows_while_the_models_load(run, fake, virtual_camera, monkeypatch):
    build = fake.from_portrait

    def load_slowly(*arguments, **options):
        wait_until(lambda: virtual_camera.count >= 5)
        return build(*arguments, **options)

    monkeypatch.setattr(fake, "from_portrait", load_slowly)
    assert run("live", "--camera", make_clip("in.mp4", 2), "--virtual-camera").status == 0
    assert virtual_camera.count >= 5


def test_bench_reports_its_figures_and_the_hardware(run, fake):
    make_clip("in.mp4", 12)
    result = run(
        "bench",
        "--clip",
        "in.mp4",
        "--frames",
        "3-6",
        "--duration",
        "1",
        "--report",
        "report.json",
        "--no-comparison",
    )
    assert result.status == 0
    added = {"resident_mb", "size", "target_fps", "first_frame_s", "hardware", "processor_ms", "cores"}
    assert report().keys() == REPORT_KEYS | added
    assert report()["frames"] > 0
    assert fake.made[0].last_size == (1280, 720)
    assert report()["hardware"] in result.out


def test_the_speed_test_plays_the_named_frames_forward_and_back(tmp_path):
    clip = make_clip(tmp_path / "in.mp4", [camera_picture(number, (320, 180)) for number in range(9)])
    write_forward_and_back(clip, (3, 6), tmp_path / "camera.mp4", 30)
    assert [read_stamp(rgb) for _, rgb in decode(tmp_path / "camera.mp4")] == [3, 4, 5, 6, 5, 4]


@pytest.mark.parametrize("ending", [*ENDINGS, "kill"])
@pytest.mark.slow
def test_however_live_is_ended_the_recording_plays(tmp_path, ending):
    clip, output = make_clip(tmp_path / "in.mp4", 10, beeps=[0.1]), tmp_path / "out.mp4"
    with started("live", "--camera", clip, "--duration", 100, "--record", output, "--size", 128) as live:
        (partial,) = wait_until(
            lambda: [path for path in tmp_path.glob("out.*") if path.stat().st_size > 3000]
        )
        live.kill() if ending == "kill" else live.send_signal(ending)
        _, errors = live.communicate(timeout=60)
    killed = ending == "kill"
    assert killed or (live.returncode, errors, partial.exists()) == (0, "", False)
    frames = decode(partial if killed else output, whole=not killed)
    assert len(frames) > 10
    assert is_colour(frames[0][1], GREEN)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.slow
def test_a_render_that_is_ended_early_keeps_its_frames(tmp_path, ending):
    clip, output = make_clip(tmp_path / "in.mp4", [camera_picture(1, (32, 32))] * 4000), tmp_path / "out.mp4"
    with started("render", clip, "-o", output, "--size", "1024") as render:
        wait_until(lambda: any(path.stat().st_size for path in tmp_path.glob("out.*")))
        render.send_signal(ending)
        _, errors = render.communicate(timeout=60)
    assert render.returncode == 130
    assert f"the first {len(decode(output))} frames are in {output}" in errors


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
@pytest.mark.slow
def test_a_render_keeps_its_frames_however_often_ctrl_c_is_pressed(tmp_path, suffix):
    clip = make_clip(tmp_path / "in.mp4", [camera_picture(1, (32, 32))] * 4000)
    with started("render", clip, "-o", tmp_path / f"out{suffix}", "--size", "1920x1080") as render:
        render.stderr.read(1)  # the progress bar
        while render.poll() is None:
            render.send_signal(signal.SIGINT)
            time.sleep(0.05)
        errors = render.stderr.read()
    (output,) = tmp_path.glob("out.*")
    assert f"the first {len(decode(output))} frames are in {output}" in errors
    assert "Traceback" not in errors


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(run, command, capfd):
    with pytest.raises(SystemExit, match="0"):
        run(command, "--help")
    assert f"usage: tonguereenact {command}" in capfd.readouterr().out


def test_help_lists_every_command_with_the_everyday_ones_first(run, capfd):
    with pytest.raises(SystemExit, match="0"):
        run("--help")
    text = capfd.readouterr().out
    listed = re.findall(r"^  ([a-z-]+)  +[A-Z]", text, re.MULTILINE)
    runnable = [
        path for path in Path(cli.__file__).parent.glob("*.py") if "\ndef run(" in path.read_text("utf-8")
    ]
    assert sorted(listed) == sorted(path.stem.replace("_", "-") for path in runnable)
    assert text.index("everyday") < text.index("  render") < text.index("research") < text.index("  train")


def test_help_waits_for_no_heavy_library():
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import tonguereenact.__main__"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "tonguereenact.cli.serve" in loaded
    assert not {"torch", "numba", "onnxruntime", "av", "aiortc", "cv2"} & set(loaded)


def test_doctor_lists_cameras_by_name_and_cures_what_is_missing(run, webcams, virtual_camera):
    webcams.names.update({50: "OBS Virtual Camera", 51: "Webcam"})
    virtual_camera.installed = False
    result = run("doctor")
    rows = {line[5:21].strip(): line for line in result.out.splitlines()}
    assert result.status == 0
    assert "50 (OBS Virtual Camera) [virtual], 51 (Webcam) [default]: the default gives" in rows["Cameras"]
    assert rows["Virtual camera"].startswith("FIX")
    assert "install" in rows["Virtual camera"]
    assert all(rows[name].startswith("ok") for name in ("Face models", "Tongue models", "Engines"))
    assert "GPU" in rows


def test_doctor_fails_when_no_picture_can_be_made(run, webcams, virtual_camera, monkeypatch):
    Path("a file").touch()
    monkeypatch.setenv("TONGUEREENACT_CACHE", "a file")
    result = run("doctor")
    assert result.status == 1
    assert "set TONGUEREENACT_CACHE" in result.out


def test_doctor_reports_the_engine_that_the_user_chose(run, webcams, virtual_camera, monkeypatch):
    assert "Engines         machine code for" in run("doctor").out
    monkeypatch.setenv("TONGUEREENACT_ENGINE", "onnxruntime")
    assert "Engines         ONNX Runtime" in run("doctor").out


def test_running_out_of_memory_is_one_line(run, fake, monkeypatch):
    monkeypatch.setattr(fake, "__call__", lambda *_: np.empty(2**60, np.uint8))
    assert "not enough memory" in run("demo").refusal


def test_ctrl_c_while_the_program_loads_is_quiet():
    code = (
        "import runpy, signal, sys\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # background jobs ignore it
        "sys.addaudithook(lambda event, args: event == 'import' and args[0] in ('argparse', 'logging')"
        " and signal.raise_signal(signal.SIGINT))\n"
        "runpy.run_module('tonguereenact', run_name='__main__')"
    )
    result = subprocess.run([sys.executable, "-c", code, "demo"], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (130, "")
