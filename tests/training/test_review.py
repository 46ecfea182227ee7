import asyncio

import numpy as np
import pytest
from aiohttp.test_utils import TestClient, TestServer
from playwright.async_api import expect

from tests.stream.programs import chromium
from tonguereenact.cli import main
from tonguereenact.training.labels import (
    ACCEPTED,
    REJECTED_IN_REVIEW,
    Label,
    labels_of,
    load_labels,
    round_path,
    save_labels,
)
from tonguereenact.training.review.app import Review

NAME = "<b>舌</b>.jpg#0"


@pytest.fixture
def run(tmp_path):
    picture, small, large = np.full((100, 100, 3), 90, np.uint8), *np.zeros((2, 100, 100), np.uint8)
    small[10:20, 10:20] = large[10:40, 10:40] = 255
    round_path(tmp_path, 1).parent.mkdir()
    save_labels(
        round_path(tmp_path, 1),
        [Label("b#0", picture, large, ACCEPTED), Label(NAME, picture, small, "hollow")],
    )
    return tmp_path


def test_a_person_corrects_accepts_and_rejects(run):
    async def review():
        async with TestServer(Review(run).app()) as server, chromium("") as browser:
            page = await browser.new_page()
            await page.goto(str(server.make_url("/")))
            await expect(page.locator("#name")).to_have_text(NAME)
            await page.locator("#mask").click()
            await page.click("#accept")
            await expect(page.locator("#name")).to_have_text("b#0")
            await page.click("#reject")
            await expect(page.locator("#status")).to_contain_text("2 of 2")

    asyncio.run(review())
    labels = labels_of(run)
    assert (labels[NAME].verdict, labels["b#0"].verdict) == (ACCEPTED, REJECTED_IN_REVIEW)
    assert [labels[NAME].mask[at, at] for at in (15, 35, 50)] == [255, 0, 255]
    assert np.array_equal(labels["b#0"].mask, load_labels(round_path(run, 1))[0].mask)


def test_bad_requests_change_nothing(run):
    async def statuses():
        async with TestClient(TestServer(Review(run).app())) as client:
            return [
                (await client.post("/labels/1/accept", data=b"no picture")).status,
                (await client.post("/labels/2/accept")).status,
                (await client.post("/labels/1/accept", headers={"Origin": "http://elsewhere.test"})).status,
            ]

    assert asyncio.run(statuses()) == [422, 404, 403]
    assert labels_of(run)[NAME].verdict == "hollow"


def test_a_folder_with_no_labels_is_one_line(tmp_path, capsys):
    assert main(["review", str(tmp_path)]) == 2
    assert "holds no labels" in capsys.readouterr().err
