"""The real peers: Chromium and MediaMTX, found on the PATH."""

import os
import shutil
import socket
import subprocess
from contextlib import asynccontextmanager, contextmanager, suppress

import pytest

from tests.stream.fakes import PATIENCE, wait_until


def find_program(*names):
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    give_up = pytest.fail if os.environ.get("TONGUEREENACT_REQUIRE_PEERS") else pytest.skip
    give_up(f"{names[0]} is not on the PATH; .ci/install-peers installs it")


def find_chromium():
    return find_program("chromium", "chromium-browser", "google-chrome")


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@asynccontextmanager
async def chromium(camera, **options):
    """A browser whose camera plays a .y4m file. An error in a page's script fails the test."""
    from playwright.async_api import async_playwright, expect

    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={camera}",
        "--disable-gpu",
        "--disable-features=WebRtcHideLocalIpsWithMdns",  # so that it sends no multicast
    ]
    program, errors = find_chromium(), []
    expect.set_options(timeout=PATIENCE * 1000)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program, args=flags)
        context = await browser.new_context(**options)
        context.set_default_timeout(PATIENCE * 1000)
        context.on("weberror", lambda error: errors.append(error.error))
        yield context
        await browser.close()
    assert not errors


@contextmanager
def mediamtx(folder, port, password):
    """Anyone may read; the user "studio" may publish."""
    (folder / "mediamtx.yml").write_text(
        f"""
rtsp: false
rtmp: false
hls: false
srt: false
webrtcAddress: 127.0.0.1:{port}
webrtcLocalUDPAddress: :{free_port(socket.SOCK_DGRAM)}
webrtcTrackGatherTimeout: {PATIENCE}s
webrtcHandshakeTimeout: {PATIENCE}s
authInternalUsers:
  - {{user: any, permissions: [{{action: read}}]}}
  - {{user: studio, pass: {password}, permissions: [{{action: publish}}]}}
paths:
  all_others:
"""
    )

    def listening():
        assert server.poll() is None, log.read_text()
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    log = folder / "mediamtx.log"
    command = [find_program("mediamtx"), "mediamtx.yml"]
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as server,
    ):
        try:
            wait_until(listening)
            yield log
        finally:
            server.terminate()
