"""Photograph the studio in Chromium, driven by the sample: python -m scripts.make_studio_screenshot"""

import asyncio
import contextlib
import json
import os
import tempfile
from pathlib import Path

from PIL import Image

from tests.cli.stand_in import started
from tests.stream.clips import make_clip
from tests.stream.programs import open_browser
from tonguereenact import assets
from tonguereenact_stream import read_frames

SCREENSHOT = Path(__file__).parents[1] / "docs" / "media" / "studio.png"
SETTLING_SECONDS = 8


async def main(folder: Path) -> None:
    frames = [frame.rgb for frame in read_frames(assets.SAMPLE_DRIVER)]
    first, last = json.loads(assets.SAMPLE_INFO.read_text())["tongue_out"]
    middle = (first + last) // 2
    tongue_out = frames[middle - 8 : middle + 8]
    # A neutral face first, then the tongue for as long as the page needs.
    pictures = frames[:1] * 45 + (tongue_out + tongue_out[::-1]) * 15
    camera = make_clip(folder / "Sample camera.y4m", pictures, codec="rawvideo").name  # the page shows it
    Image.fromarray(frames[0]).save(folder / "Second face.jpg")
    os.environ["TONGUEREENACT_DATA"] = str(folder / "data")  # not the developer's own studio
    with started("serve", "--port", 0, "--recordings", folder, module="tonguereenact") as serve:
        url = (await asyncio.to_thread(serve.stdout.readline)).split()[-1]
        async with open_browser(camera, viewport={"width": 1200, "height": 760}) as browser:
            page = await browser.new_page()
            await page.goto(url)
            sample = await page.locator("#portraits [aria-pressed=true]").element_handle()
            name = await sample.get_attribute("aria-label") or await sample.inner_text()
            await page.locator("#portrait-file").set_input_files(folder / "Second face.jpg")
            await page.get_by_role("button", name="Second face.jpg", exact=True, pressed=True).wait_for()
            await page.get_by_role("button", name=name, exact=True).click()
            await page.get_by_role("button", name="Start camera").click()
            await page.get_by_label("Show my own picture").check()
            await asyncio.sleep(SETTLING_SECONDS)
            await page.screenshot(path=SCREENSHOT)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        asyncio.run(main(Path(scratch)))
