"""Bad input gives one line with the cause and the cure, exit status 2, and harms no file."""

import shlex
import socket
from pathlib import Path

import pytest

from tests.cli.stand_in import WINDOWS
from tests.stream.clips import make_clip
from tests.stream.fakes import GREEN, disk_that_fills_at, picture_file


def files():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("render missing.mp4 -o old.mp4", "missing.mp4 does not exist"),
        ("render notes.txt -o old.mp4", "notes.txt is not a video"),
        ("render folder -o old.mp4", "folder is not a file"),
        ("render 'two\nlines.mp4' -o old.mp4", r"two\nlines.mp4" + (": " if WINDOWS else " does not exist")),
        (f"render {'x' * 300}.mp4 -o old.mp4", "does not exist" if WINDOWS else "too long"),
        ("render missing.jpg in.mp4 -o old.mp4", "missing.jpg"),
        ("render notes.txt in.mp4 -o old.mp4", "is not a picture"),
        ("render in.mp4 -o in.mp4", "also an input"),
        ("render in.mp4 -o ./folder/../in.mp4", "also an input"),
        ("render in.mp4 -o old.mp4 --report old.mp4", "another output"),
        ("render in.mp4 -o nowhere/out.mp4", "the folder nowhere does not exist"),
        ("render in.mp4 -o folder", "folder is not a file"),
        ("render in.mp4 -o out.xyz", "end its name with one of .mp4"),
        ("render still.png -o old.mp4", "is a still"),
        ("render in.mp4 -o old.mp4 --background nocolour", "no colour and no file"),
        ("render in.mp4", "required: -o"),
        ("demo --size 5000", "sides from 64 to 2160"),
        ("demo --size wide", "such as 512 or 1280x720"),
        ("demo --steps -1", "whole number from 0"),
        ("demo --report nowhere/report.json", "does not exist"),
        ("live --record old.mp4", "no camera found"),
        ("live --camera missing.mp4", "no camera or video file is called 'missing.mp4'"),
        ("live --camera in.mp4 --duration nan", "number of seconds"),
        ("live --camera in.mp4 --record in.mp4", "also an input"),
        ("live --camera in.mp4 --publish rtmp://localhost/live", "no WHIP address"),
        ("bench --frames 9-3", "range of frames"),
        ("bench --clip in.mp4 --frames 5-50", "ends before frame 50"),
        ("bench --frames 0-5000", "at most 150"),
        ("serve --port 0 --ice-server localhost", "stun:HOST"),
        ("serve --port 0 --cert notes.txt", "PEM"),
        ("serve --port 0 --key notes.txt", "--key goes with --cert"),
        ("dance", "invalid choice"),
    ],
    ids=lambda text: text[:45],
)
def test_it_is_refused_before_any_model_loads(run, webcams, monkeypatch, command, words):
    monkeypatch.setattr("tonguereenact.reenactor.choose_runtime", lambda _: pytest.fail("the models loaded"))
    make_clip("in.mp4")
    Path("folder").mkdir()
    Path("notes.txt").write_text("words")
    Path("old.mp4").write_text("yesterday's")
    Path("still.png").write_bytes(picture_file(GREEN))
    before = files()
    assert words in run(*shlex.split(command)).refusal
    assert files() == before


def test_a_busy_camera(run, fake, webcams):
    webcams.names[50], webcams.busy = "Webcam", {50}
    assert "camera 50 (Webcam) is busy or not allowed; close other apps" in run("live").refusal


def test_a_missing_virtual_camera(run, fake, virtual_camera):
    virtual_camera.installed = False
    assert "no virtual camera" in run("live", "--camera", make_clip("in.mp4"), "--virtual-camera").refusal
    assert not fake.made


def test_a_port_in_use(run, fake):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in run("serve", "--port", taken.getsockname()[1]).refusal


def test_a_media_server_that_is_not_there(run, fake):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/secret-key/whip"
        line = run("live", "--camera", make_clip("in.mp4"), "--publish", url).refusal
    assert "cannot reach 127.0.0.1" in line
    assert "secret-key" not in line


def test_a_disk_that_fills_during_a_render_leaves_the_old_output(run, fake):
    make_clip("in.mp4", 100, beeps=[0.5, 1, 2])
    Path("old.mp4").write_text("yesterday's")
    before = files()
    with disk_that_fills_at(2000):
        assert "cannot write old.mp4" in run("render", "in.mp4", "-o", "old.mp4", "--size", "128").refusal
    assert files() == before


def test_a_live_run_in_which_every_frame_fails_leaves_the_old_recording(run, fake, monkeypatch):
    monkeypatch.setattr(fake, "__call__", lambda *_: 1 / 0)
    make_clip("in.mp4", 3)
    Path("old.mp4").write_text("yesterday's")
    before = files()
    assert run("live", "--camera", "in.mp4", "--record", "old.mp4").status == 2
    assert files() == before
