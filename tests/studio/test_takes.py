"""Videos and folders as portraits, and Film myself."""

import io
import time

import aiohttp
from playwright.async_api import expect

from tests.stream.clips import make_clip
from tests.stream.fakes import Collector, until
from tests.stream.programs import open_browser
from tests.studio.pages import make_camera, open_page
from tests.studio.studios import running_studio
from tonguereenact.core.images import load_image
from tonguereenact.core.paths import studio_dir
from tonguereenact.portrait.album import stored_album
from tonguereenact_stream.media import Frame


def pictures(folder):
    return [load_image(path) for path in sorted(folder.glob("[!.]*.PNG"))]


def worn(studio):
    return stored_album(io.BytesIO(studio.studio.appearance.worn.data))


async def test_of_a_video_or_a_folder_only_the_album_is_kept(tmp_path, sitting_folder):
    clip = make_clip(tmp_path / "me.mp4", [each for each in pictures(sitting_folder) for _ in range(4)])
    form, broken = aiohttp.FormData(), aiohttp.FormData()
    for path in sitting_folder.glob("[!.]*.PNG"):
        form.add_field("file", path.read_bytes(), filename=f"../{path.name}")
    broken.add_field("file", b"nothing", filename="cut.png")
    async with running_studio(tmp_path) as studio:
        assert (await studio.request("POST", "/api/v1/portraits?name=me.mp4", data=clip.read_bytes())).json
        assert worn(studio).keys
        state = (await studio.request("POST", "/api/takes?name=Me", data=form)).json
        assert state["portraits"][-1]["name"] == "Me" and len(worn(studio).keys) == 3
        photo = state["portraits"][0]["id"]
        assert (await studio.request("GET", f"/api/portraits/{photo}/avatar")).status == 404
        refused = await studio.request("POST", "/api/takes", data=broken)
        assert refused.status == 422 and refused.text.startswith(("cut.png", "'cut.png"))
        assert (await studio.request("POST", "/api/takes", data=b"raw")).status == 400
    assert not any(b"ftyp" in path.read_bytes()[:12] for path in studio_dir().rglob("*") if path.is_file())


async def test_filming_says_what_is_missing_shows_nobody_and_keeps_nothing(tmp_path, sitting_folder):
    calm = load_image(sitting_folder / "c-calm.PNG")
    async with running_studio(tmp_path) as studio:
        pipeline, shown, files = studio.studio.pipeline, Collector(), set(studio_dir().rglob("*"))
        pipeline.add(shown, print)
        first = (await studio.request("POST", "/api/filming")).json["filming"]
        assert first["progress"] == 0 and "calm" in first["prompt"]
        assert "no clear face" in (await studio.request("POST", "/api/filming/finish")).text
        take, start = studio.studio.filming._take, time.perf_counter()
        for number in range(9):
            before = take.seconds
            pipeline.push(Frame(calm, start + number / 4))
            await until(lambda before=before: take.seconds > before)
        later = (await studio.state())["filming"]
        assert (
            "left" in later["prompt"] and later["missing"] == first["missing"][1:] and later["progress"] > 0
        )
        assert (await studio.request("DELETE", "/api/filming")).json["filming"] is None
        assert pipeline.on_frame is None and set(studio_dir().rglob("*")) == files
        assert shown.frames and all(frame.size == studio.processor.size for frame, _ in shown.frames)


async def test_the_page_films_and_then_wears_the_avatar(tmp_path, sitting_folder):
    camera = make_camera(tmp_path, [each for each in pictures(sitting_folder) for _ in range(8)])
    async with running_studio(tmp_path) as studio, open_browser(camera) as browser:
        page = await open_page(browser, studio.link)
        await expect(page.locator("#download-avatar")).to_be_hidden()
        await page.get_by_role("button", name="Film myself").click()
        await expect(page.get_by_role("progressbar")).not_to_have_attribute("aria-valuenow", "0")
        await expect(page.locator("#film-missing")).to_contain_text("shut eyes")
        await page.get_by_role("button", name="Make it and wear it").click()
        await page.get_by_role("button", name="Me", exact=True, pressed=True).wait_for()
        await expect(page.locator("#filming")).to_be_hidden()
        assert worn(studio).centre
        async with page.expect_download() as started:
            await page.get_by_role("button", name="Download this avatar").click()
        download = await started.value
        assert download.suggested_filename == "Me.avatar"
        assert stored_album(await download.path()).as_file() == worn(studio).as_file()
