"""What the studio keeps between runs, and its stable routes."""

import json
import random
import stat
import sys
from contextlib import closing

import pytest

from tests.stream.fakes import BLUE, GREEN, picture_file, until
from tests.studio.studios import TOKEN, running_studio
from tonguereenact.core.paths import studio_dir
from tonguereenact.studio.memory import Memory

# As the first release that had this file wrote it.
STATE_1 = {
    "version": 1,
    "settings": {"tongue": False, "size": [640, 480], "background": "#112233", "key_colour": "#112233"},
    "portraits": [{"id": "0123456789abcdef", "name": "é.png", "face": 2, "framing": {"zoom": 2.0}}],
    "portrait": "0123456789abcdef",
    "neutral": {"yaw": 0.1},
}


def write_state(content):
    (studio_dir() / "portraits").mkdir(parents=True, exist_ok=True)
    (studio_dir() / "portraits" / STATE_1["portrait"]).write_bytes(picture_file(BLUE))
    (studio_dir() / "state.json").write_bytes(content)


def stored():
    return b"".join(
        path.read_bytes() for path in studio_dir().rglob("*") if path.is_file() and path.name != "lock"
    )


async def test_a_change_is_on_the_disk_when_it_is_answered_and_only_its_user_can_read_it(tmp_path):
    changes = {"tongue": False, "mirror": True, "label": False, "size": [320, 240], "background": "#102030"}
    async with running_studio(tmp_path) as studio:
        await studio.request("POST", "/api/portraits?name=blue", data=picture_file(BLUE))
        await studio.request("POST", "/api/background", data=picture_file(GREEN))
        await studio.change(**changes, zoom=2.0)
        with closing(Memory(studio_dir())) as second:
            assert changes.items() <= second.kept.settings.model_dump(mode="json").items()
            assert second.kept.settings.key_colour == "#102030"
            assert second.background == picture_file(GREEN)
            worn = second.kept.portraits[-1]
            assert (worn.id, worn.data, worn.framing.zoom) == (second.kept.portrait, picture_file(BLUE), 2)
            assert "another studio" in second.problems["memory"]
        await studio.request("POST", "/api/recalibrate")
        await until(lambda: b'"yaw"' in stored())
    if sys.platform != "win32":
        paths = [path for path in (studio_dir(), *studio_dir().rglob("*")) if path.name != "lock"]
        assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in paths)
    async with running_studio(tmp_path) as studio:
        processor = studio.processor
        assert (processor.tongue, processor.mirror, processor.neutral) == (False, True, {"yaw": 0.25})


async def test_removing_a_portrait_or_the_background_deletes_it(tmp_path):
    async with running_studio(tmp_path) as studio:
        first = (await studio.state())["portrait"]
        blue = (await studio.request("POST", "/api/portraits", data=picture_file(BLUE))).json["portrait"]
        assert "in use" in (await studio.request("DELETE", f"/api/portraits/{blue}")).text
        await studio.request("POST", "/api/background", data=picture_file(BLUE))
        await studio.change(portrait=first)
        assert len(list(studio_dir().rglob(f"{blue}*"))) == 2  # the picture and its avatar
        await studio.request("DELETE", f"/api/portraits/{blue}")
        await studio.request("DELETE", "/api/background")
        assert not list(studio_dir().rglob(f"{blue}*"))
        assert picture_file(BLUE) not in stored() and blue.encode() not in stored()


def test_the_first_format_opens_whole():
    write_state(json.dumps(STATE_1).encode())
    with closing(Memory(studio_dir())) as memory:
        [portrait], settings = memory.kept.portraits, memory.kept.settings
        assert (portrait.name, portrait.face, portrait.framing.zoom) == ("é.png", 2, 2)
        assert (settings.tongue, settings.size, memory.kept.neutral) == (False, (640, 480), {"yaw": 0.1})
        assert not memory.problems


def test_a_state_cut_short_anywhere_is_kept_and_starts_privately():
    whole = json.dumps(STATE_1).encode()
    cuts = [whole[:length] for length in (0, *random.Random(1).sample(range(len(whole)), 20))]
    for content in (*cuts, json.dumps(STATE_1 | {"version": 3}).encode(), b"\xff\xfe", b"[]"):
        write_state(content)
        with closing(Memory(studio_dir())) as memory:
            settings = memory.kept.settings
            assert (settings.tongue, settings.paused, settings.camera) == (False, True, None)
            assert "cannot be read" in memory.problems["start"]
            assert [each.data for each in memory.kept.portraits] == [picture_file(BLUE)]
        assert (studio_dir() / "state.json").read_bytes() == content


async def test_an_unreadable_state_is_set_aside_and_never_written_over(tmp_path):
    write_state(b"precious")
    async with running_studio(tmp_path) as studio:
        assert "cannot be read" in (await studio.state())["problems"]["start"]
        await studio.change(paused=False)
    assert [path.read_bytes() for path in studio_dir().glob("state-unreadable-*")] == [b"precious"]


async def test_the_servers_camera_is_opened_again_or_reported(tmp_path, webcams):
    webcams.names[0] = "Desk camera"
    async with running_studio(tmp_path) as studio:
        assert (await studio.change(camera="other")).status == 422
        assert (await studio.change(camera="desk")).json["camera"] == "Desk camera"
    async with running_studio(tmp_path) as studio:
        await until(lambda: studio.processor.last_number == 1)
    webcams.names.clear()
    async with running_studio(tmp_path) as studio:
        assert "camera" in (await studio.state())["problems"]


async def test_a_pause_that_a_page_still_owes_arrives_before_the_servers_camera_is_followed(
    tmp_path, webcams
):
    webcams.names[0] = "Desk camera"
    async with running_studio(tmp_path) as studio:
        await studio.change(camera="desk")
    async with running_studio(tmp_path, held_seconds=1000) as studio:
        taken = len(webcams.retrieved)
        await until(lambda: len(webcams.retrieved) > taken + 5)
        await studio.change(mirror=True)
        await until(lambda: len(webcams.retrieved) > taken + 10)
        assert not studio.studio.pipeline.meter.captured
    async with running_studio(tmp_path, held_seconds=0.1) as studio:
        await until(lambda: studio.processor.last_number == 1)


async def test_the_stable_routes_do_what_they_promise(tmp_path):
    async with running_studio(tmp_path, token=TOKEN) as studio:

        async def post(path, **options):
            return (await studio.request("POST", f"/api/v1/{path}", **options)).json

        state = (await studio.request("GET", "/api/v1/state")).json
        assert set(state) >= {
            "tongue",
            "paused",
            "recording",
            "portrait",
            "portraits",
            "live",
            "fps",
            "problems",
        }
        assert [(await post(f"switches/paused/{to}"))["paused"] for to in ("on", "toggle", "off")] == [
            1,
            0,
            0,
        ]
        await post("portraits?name=Bleu.png", data=picture_file(BLUE))
        for name, colour in [("next", GREEN), ("BLEU.PNG", BLUE), ("1", GREEN), ("previous", BLUE)]:
            await post(f"portraits/{name}/wear")
            assert studio.processor.colour == colour
        await post("neutral")
        await until(lambda: studio.processor.neutral)
        assert not (await studio.request("DELETE", "/api/v1/neutral")).json["has_neutral"]
        await post("switches/recording/on")
        await studio.call()
        assert (await post("switches/recording/off"))["last_recording"].endswith(".mp4")
        assert (await studio.request("GET", "/api/v1/recording")).status == 200


@pytest.mark.parametrize("path", ["switches/colour/on", "switches/tongue/up", "portraits/nobody/wear"])
async def test_a_wrong_name_is_answered_with_the_right_ones(tmp_path, path):
    async with running_studio(tmp_path) as studio:
        reply = await studio.request("POST", f"/api/v1/{path}")
    assert reply.status == 404
    assert "tongue" in reply.text or "green.png" in reply.text


async def test_face_values_go_only_where_the_user_has_said_and_go_there_again(tmp_path):
    async with running_studio(tmp_path) as studio:
        assert "say where" in (await studio.request("POST", "/api/v1/switches/vmc/on")).text
        assert not any(studio.processor.sending.values())
        await studio.change(vmc=True, vmc_address="127.0.0.1:9")
    async with running_studio(tmp_path) as studio:
        assert studio.processor.sending == {"vmc": "127.0.0.1:9"}
        await studio.request("POST", "/api/v1/switches/vmc/toggle")
        assert not any(studio.processor.sending.values())
