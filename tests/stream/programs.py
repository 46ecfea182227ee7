"""The real peers: a browser and MediaMTX, found on the PATH."""

import base64
import json
import os
import socket
import subprocess
from contextlib import asynccontextmanager, contextmanager, suppress

import cv2

from tests import needs
from tests.stream.clips import decode
from tests.stream.fakes import PATIENCE, wait_until

FIREFOX = os.environ.get("TONGUEREENACT_BROWSER") == "firefox"
# Firefox's stand-in camera shows only a plain colour, so its track is swapped for one that plays the file.
PLAY_AS_CAMERA = """
const pictures = %s.map((data) => Object.assign(new Image(), { src: `data:image/jpeg;base64,${data}` }));
const real = navigator.mediaDevices?.getUserMedia.bind(navigator.mediaDevices);
if (real) navigator.mediaDevices.getUserMedia = async (wanted) => {
  const stream = await real(wanted), [plain] = stream.getVideoTracks();
  if (!plain) return stream;
  await Promise.all(pictures.map((picture) => picture.decode()));
  const [{ width, height }] = pictures;
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const pen = canvas.getContext("2d");
  let number = 0;
  setInterval(() => pen.drawImage(pictures[number++ %% pictures.length], 0, 0), 33);
  const [track] = canvas.captureStream().getVideoTracks(), settings = plain.getSettings();
  Object.defineProperties(track, { getSettings: { value: () => settings }, label: { value: plain.label } });
  return new MediaStream([track, ...stream.getAudioTracks()]);
};
"""


def find_browser():
    if FIREFOX:
        return needs.program("firefox-esr", "firefox")
    return needs.program("chromium", "chromium-browser", "google-chrome")


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@asynccontextmanager
async def open_browser(camera=None, flags=(), **options):
    """A browser whose camera plays a .y4m file. An error in a page's script fails the test."""
    from playwright.async_api import async_playwright, expect

    program, errors = find_browser(), []
    expect.set_options(timeout=PATIENCE * 1000)
    async with async_playwright() as playwright:
        browser = await (_firefox if FIREFOX else _chromium)(playwright, program, camera, flags)
        context = await browser.new_context(**options)
        context.set_default_timeout(PATIENCE * 1000)
        context.on("weberror", lambda error: errors.append(error.error))
        if FIREFOX and camera:
            pictures = (cv2.imencode(".jpg", rgb[..., ::-1])[1] for _, rgb in decode(camera))
            await context.add_init_script(
                PLAY_AS_CAMERA % json.dumps([base64.b64encode(each).decode() for each in pictures])
            )
        yield context
        await browser.close()
    assert not errors


async def unfold(page):
    for _ in await page.locator("details:not([open])").all():
        await page.locator("details:not([open]) summary").first.click()


def _chromium(playwright, program, camera, flags):
    flags = [
        *flags,
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={camera or ''}",
        "--disable-gpu",
        "--enable-unsafe-swiftshader",  # WebGL without a GPU
        "--disable-features=WebRtcHideLocalIpsWithMdns",  # so that it sends no multicast
    ]
    return playwright.chromium.launch(executable_path=program, args=flags)


def _firefox(playwright, program, _camera, _flags):
    preferences = {
        "media.navigator.streams.fake": True,
        "media.navigator.permission.disabled": True,
        "media.peerconnection.ice.obfuscate_host_addresses": False,
    }
    return playwright.firefox.launch(
        channel="moz-firefox", executable_path=program, firefox_user_prefs=preferences
    )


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
    command = [needs.program("mediamtx"), "mediamtx.yml"]
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as server,
    ):
        try:
            wait_until(listening)
            yield log
        finally:
            server.terminate()
