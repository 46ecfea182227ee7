"""`live --publish` against a real MediaMTX, read back as its viewers would."""

import asyncio
import os
import signal
from contextlib import ExitStack

import pytest

from tests.cli.stand_in import started
from tests.stream.clients import Viewer
from tests.stream.clips import make_clip
from tests.stream.fakes import GREEN, until
from tests.stream.programs import free_port, mediamtx
from tonguereenact_stream import StreamError
from tonguereenact_stream.peers.publisher import Publisher

PASSWORD = "open-sesame"


async def watch(url, log):
    await until(lambda: "is publishing to path" in log.read_text())
    viewer = await Viewer(sound=True).connect(url)
    try:
        await until(lambda: len({seen.number for seen in viewer.seen}) > 10 and viewer.heard)
    finally:
        await viewer.close()
    assert viewer.seen[-1].colour == pytest.approx(GREEN, abs=8)
    assert not any(seen.leaked for seen in viewer.seen)


async def test_picture_and_sound_reach_the_servers_viewers_and_do_again_after_it_restarts(tmp_path):
    port, clip = free_port(), make_clip(tmp_path / "in.mp4", 30, beeps=[0.2])
    base = f"http://127.0.0.1:{port}/avatar"
    words = ["live", "--camera", clip, "--duration", 170, "--size", 128, "--publish", f"{base}/whip"]
    environment = os.environ | {"TONGUEREENACT_PUBLISH_TOKEN": f"studio:{PASSWORD}"}
    with ExitStack() as stack:
        with mediamtx(tmp_path, port, PASSWORD) as log:
            live = stack.enter_context(started(*words, env=environment))
            await watch(f"{base}/whep", log)
        with mediamtx(tmp_path, port, PASSWORD) as log:
            await watch(f"{base}/whep", log)
            live.send_signal(signal.SIGINT)
            _, errors = await asyncio.to_thread(live.communicate, timeout=60)
    assert live.returncode == 0
    assert errors.splitlines() == [
        f"tonguereenact: warning: the line to 127.0.0.1:{port} dropped; connecting again"
    ]


async def test_a_wrong_password_and_a_wrong_address_are_told_apart(tmp_path):
    port = free_port()
    with mediamtx(tmp_path, port, PASSWORD):
        for path, token, cure in [("whip", "studio:wrong", "the token"), ("whap", None, "the WHIP address")]:
            publisher = Publisher(f"http://127.0.0.1:{port}/avatar/{path}", token, [], None, sound=False)
            with pytest.raises(StreamError, match=f"refused the stream .*; check {cure}"):
                await publisher.connect()
            await publisher.close()
