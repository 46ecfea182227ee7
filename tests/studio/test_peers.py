"""Drivers and viewers over real WebRTC, and what the studio survives.

`running_studio` ends each test by checking that no camera frame reached a viewer or a recording.
"""

import asyncio
import gc
import itertools
import random
import statistics
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest
from aioice import stun
from aioice.ice import get_host_addresses
from aiortc import RTCConfiguration, RTCPeerConnection

from tests.stream.clients import Driver, Viewer
from tests.stream.clips import beep_times, decode
from tests.stream.fakes import BLUE, GREEN, FakeProcessor, disk_that_fills_at, picture_file, until
from tests.stream.stamps import camera_picture, colour_of, is_colour, read_stamp
from tests.studio.studios import follows, running_studio
from tonguereenact_stream.peers import encoders, intake, peer
from tonguereenact_stream.peers.ice import parse_ice_servers
from tonguereenact_stream.web import peer_room

pytestmark = pytest.mark.slow


def near(colour, wanted):
    return np.abs(np.subtract(colour, wanted)).max() <= 8


@pytest.mark.parametrize("codec", ["H264", "VP8"])
async def test_whip_in_and_whep_out_with_true_colours(tmp_path, codec):
    async with running_studio(tmp_path) as studio:
        viewer = await studio.viewer(codec=codec)
        await until(lambda: viewer.number == 0)  # the resting portrait, before any driver
        driver = await studio.driver(codec=codec, sound=True)
        await follows(viewer, driver)
        assert near(viewer.seen[-1].colour, GREEN)
        assert await driver.leave() == 200
        await until(lambda: viewer.number == 0)
        assert await viewer.leave() == 200
        assert await viewer.leave() == 404
        state = await studio.state()
        assert (state["driver"], state["viewers"]) == (None, 0)


async def test_a_driver_with_aiortcs_usual_settings_and_sound_first_is_sent_nothing_back(tmp_path):
    async with running_studio(tmp_path) as studio:
        driver = studio.keep(Driver())
        driver.connection = RTCPeerConnection(RTCConfiguration([]))
        for track in (driver.microphone, driver.camera):
            driver.connection.addTrack(track)
        await driver.connect(f"{studio.url}/whip", studio.access.token)
        await follows(await studio.viewer(), driver)
        assert driver.connection.remoteDescription.sdp.count("a=recvonly") == 2


async def test_a_named_stun_server_is_asked_and_a_turn_server_that_refuses_is_reported(tmp_path, caplog):
    class StunOnly(asyncio.DatagramProtocol):
        def datagram_received(self, data, sender):
            request = stun.parse_message(data)
            binding = request.message_method == stun.Method.BINDING
            kind = stun.Class.RESPONSE if binding else stun.Class.ERROR
            said = (
                {"XOR-MAPPED-ADDRESS": (sender[0], 4242)} if binding else {"ERROR-CODE": (403, "Forbidden")}
            )
            server.sendto(
                bytes(stun.Message(request.message_method, kind, request.transaction_id, said)), sender
            )

    # On Windows, a socket on this computer's own address cannot reach its loopback.
    host = get_host_addresses(use_ipv4=True, use_ipv6=False)[0] if sys.platform == "win32" else "127.0.0.1"
    server, _ = await asyncio.get_running_loop().create_datagram_endpoint(StunOnly, (host, 0))
    place = "{}:{}".format(*server.get_extra_info("sockname"))
    servers = parse_ice_servers([f"stun:{place}", f"turn:me:hunter2@{place}"])
    async with running_studio(tmp_path, ice_servers=servers) as studio:
        reply = await studio.post_offer("/whep", await studio.keep(Viewer()).offer())
    server.close()
    assert " 4242 typ srflx" in reply.text
    assert [message.split()[0] for message in caplog.messages] == [f"turn:{place}"]


async def test_a_frame_is_encoded_once_however_many_watch_and_a_late_viewer_starts_at_once(
    tmp_path, monkeypatch
):
    encoded, encode = [], encoders.VideoEncoder.encode

    def counting(self, frame, keyframe):
        encoded.append((self, frame))
        return encode(self, frame, keyframe)

    monkeypatch.setattr(encoders.VideoEncoder, "encode", counting)
    monkeypatch.setattr(encoders, "KEYFRAME_PERIOD", 10**6)  # so that none comes by itself
    async with running_studio(tmp_path) as studio:
        driver, _ = await studio.call()
        for _ in range(3):
            await follows(await studio.viewer(), driver)
    assert len({id(encoder) for encoder, _ in encoded}) == 1
    assert len({id(frame) for _, frame in encoded}) == len(encoded)


async def test_with_processing_slowed_to_200_ms_the_delay_stays_flat(tmp_path):
    async with running_studio(tmp_path, FakeProcessor(seconds=0.2)) as studio:
        driver, viewer = await studio.call()
        behind = []
        while len(behind) < 20:
            shown = viewer.number
            await until(lambda shown=shown: viewer.number != shown)
            behind.append(driver.camera.number - viewer.number)
    # In frames. A queue would fall five further behind with each one processed: 75 between these two.
    assert statistics.median(behind[-5:]) < statistics.median(behind[:5]) + 15


async def test_sound_reaches_viewers_and_the_recording_as_late_as_the_picture(tmp_path):
    async with running_studio(tmp_path, FakeProcessor(seconds=0.5)) as studio:
        driver, viewer = await studio.driver(sound=True), await studio.viewer(sound=True)
        await follows(viewer, driver)
        await studio.change(recording=True)
        await follows(viewer, driver)
        driver.microphone.sounding, number = True, driver.camera.number
        await until(lambda: viewer.heard)
        await follows(viewer, driver)
        recording = (await studio.change(recording=False)).json["last_recording"]
    assert viewer.heard[0] - driver.camera.taken[number] > 0.45
    frames = {read_stamp(rgb): when for when, rgb in reversed(decode(recording))}
    taken = driver.camera.taken
    offsets = [when - (taken[shown] - taken[number]) for shown, when in frames.items() if shown]
    assert beep_times(recording)[0] == pytest.approx(statistics.median(offsets), abs=0.15)


async def test_the_old_portrait_moves_on_until_the_new_one_is_ready(tmp_path):
    class SlowToDress(FakeProcessor):
        def prepare(self, source=None, *others, **more):
            assert not source or ready.wait(60)
            return super().prepare(source, *others, **more)

    ready = threading.Event()
    async with running_studio(tmp_path, SlowToDress()) as studio:
        driver, viewer = await studio.call()
        upload = asyncio.create_task(studio.request("POST", "/api/portraits", data=picture_file(BLUE)))
        await follows(viewer, driver, 10)
        assert near(viewer.seen[-1].colour, GREEN)
        assert (await studio.request("POST", "/api/portraits", data=picture_file(BLUE))).status == 429
        ready.set()
        assert len((await upload).json["portraits"]) == 2
        await follows(viewer, driver)
        assert near(viewer.seen[-1].colour, BLUE)
    assert all(near(seen.colour, GREEN) or near(seen.colour, BLUE) for seen in viewer.seen)


async def test_the_virtual_camera_is_switched_on_and_off(tmp_path, virtual_camera):
    async with running_studio(tmp_path) as studio:
        await studio.call()
        assert (await studio.change(virtual_camera=True)).json["virtual_camera"] == "Test camera"
        await until(lambda: virtual_camera.count and colour_of(virtual_camera.last) == GREEN)
        assert (await studio.change(virtual_camera=False)).json["virtual_camera"] is None
        assert virtual_camera.closed
        virtual_camera.installed = False
        refusal = await studio.change(virtual_camera=True)
        assert (refusal.status, "install" in refusal.text) == (422, True)


async def test_it_survives_a_viewer_that_stalls(tmp_path):
    async with running_studio(tmp_path, FakeProcessor(grainy=True)) as studio:
        driver, viewer = await studio.call()
        stalling = await studio.viewer()
        await follows(stalling, driver)
        stalling.spoil_line()
        stalling.loss = 1
        await follows(viewer, driver, 45)
        assert stalling.number < viewer.number - 30
        stalling.loss = 0
        await follows(stalling, driver)


async def test_it_survives_a_viewer_and_a_driver_that_vanish(tmp_path, monkeypatch):
    async with running_studio(tmp_path) as studio:
        driver, viewer = await studio.call()
        vanishing = await studio.viewer()
        await follows(vanishing, driver)
        monkeypatch.setattr(peer, "SILENCE_SECONDS", 4)
        for client in (vanishing, driver):
            client.spoil_line()
            client.loss = 1
        await until(lambda: len(studio.room.viewers) == 1 and not studio.room.driver)
        await until(lambda: viewer.number == 0)
        await follows(viewer, await studio.driver())


async def test_an_offer_that_never_connects_gives_up_its_place(tmp_path, monkeypatch):
    monkeypatch.setattr(peer, "SILENCE_SECONDS", 0.5)
    async with running_studio(tmp_path) as studio:
        assert (await studio.post_offer("/whep", await studio.keep(Viewer()).offer())).status == 201
        assert (await studio.post_offer("/whip", await studio.keep(Driver()).offer())).status == 201
        await until(lambda: not studio.room.viewers and not studio.room.driver)


async def test_it_survives_a_driver_that_reloads(tmp_path):
    async with running_studio(tmp_path) as studio:
        first, viewer = await studio.call()
        second = await studio.driver(lambda number: camera_picture(number + 5000))
        await until(lambda: viewer.number > 5005)
        assert studio.processor.resets == 1
        assert await first.leave() == 404
        assert second.location.name == (await studio.state())["driver"]
    numbers = [seen.number for seen in viewer.seen]
    assert all(number > 5000 for number in itertools.dropwhile(lambda number: number <= 5000, numbers))


@pytest.mark.parametrize("codec", ["H264", "VP8"])
async def test_it_survives_a_driver_that_changes_resolution(tmp_path, codec):
    async with running_studio(tmp_path) as studio:
        driver, viewer = await studio.driver(codec=codec), await studio.viewer()
        for size in [(160, 128), (320, 180), (96, 160)]:
            driver.camera.picture = lambda number, size=size: camera_picture(number, size)
            await follows(viewer, driver)
            assert studio.processor.last_size == size
            assert (viewer.frame.width, viewer.frame.height) == (128, 128)


async def test_a_driver_whose_picture_is_past_the_limit_is_dropped(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(intake, "MAX_DRIVER_PIXELS", 160 * 128)
    async with running_studio(tmp_path) as studio:
        driver, _ = await studio.call()
        driver.camera.picture = lambda number: camera_picture(number, (320, 180))
        await until(lambda: not studio.room.driver)
        assert studio.processor.last_size == (160, 128)
    assert "a driver sent 320x180" in caplog.text


async def test_it_survives_five_percent_packet_loss_each_way(tmp_path):
    def noisy_camera(number):
        picture = camera_picture(number)
        picture[-48:] = np.random.default_rng(number).integers(0, 255, picture[-48:].shape)
        return picture

    async with running_studio(tmp_path, FakeProcessor(grainy=True)) as studio:
        driver, viewer = await studio.driver(noisy_camera, sound=True), await studio.viewer(sound=True)
        await follows(viewer, driver)
        for client in (driver, viewer):
            client.spoil_line()
            client.loss = 0.05
        start, first = len(viewer.seen), driver.camera.number
        await until(lambda: driver.camera.number > first + 120 and min(driver.lost, viewer.lost) > 25)
        await follows(viewer, driver)
    assert len({seen.number for seen in viewer.seen[start:]}) > (viewer.number - first) / 2
    assert all(near(seen.colour, GREEN) for seen in viewer.seen)


async def test_it_survives_malformed_offers(tmp_path):
    rng = random.Random(2)
    async with running_studio(tmp_path) as studio:
        driver, viewer = await studio.call()
        offers = {"/whip": await studio.keep(Driver()).offer(), "/whep": await studio.keep(Viewer()).offer()}
        for path, good in offers.items():
            broken = [
                b"",
                b"hello",
                rng.randbytes(500),
                good[: len(good) // 3],
                good.replace("m=video", "m=audio"),
                good.replace("VP8", "AV7").replace("H264", "AV7"),
                good.replace("a=ice-pwd", "a=ice-none"),
                good.replace("a=fingerprint", "a=footprint"),
                good + good[good.index("m=video") :],
                offers["/whep" if path == "/whip" else "/whip"],
            ]
            assert [(await studio.post_offer(path, offer)).status for offer in broken] == [400] * len(broken)
            assert (await studio.request("POST", path, json={"sdp": good})).status == 415
        await follows(viewer, driver)
        assert len(studio.room.viewers) == 1


async def test_an_offer_with_any_line_left_out_is_answered_or_refused(tmp_path):
    async with running_studio(tmp_path) as studio:
        for path, client in [("/whip", Driver()), ("/whep", Viewer())]:
            lines = (await studio.keep(client).offer()).splitlines(keepends=True)
            for index in range(len(lines)):
                reply = await studio.post_offer(path, "".join(lines[:index] + lines[index + 1 :]))
                assert reply.status in (201, 400), lines[index]
                if reply.status == 201:
                    assert (await studio.request("DELETE", reply.headers["Location"])).status in (200, 404)
        await studio.call()


async def test_it_survives_bad_uploads(tmp_path):
    async with running_studio(tmp_path) as studio:
        driver, viewer = await studio.call()
        for path in ("/api/portraits", "/api/background"):
            for data, words in [
                (b"", "not a picture"),
                (b"words", "not a picture"),
                (picture_file(BLUE)[:60], "cut off"),
            ]:
                reply = await studio.request("POST", path, data=data)
                assert (reply.status, words in reply.text) == (422, True)
        await follows(viewer, driver)
        assert near(viewer.seen[-1].colour, GREEN)
        assert len((await studio.state())["portraits"]) == 1


async def test_it_survives_a_full_disk_while_recording(tmp_path):
    async with running_studio(tmp_path, FakeProcessor(grainy=True)) as studio:
        driver, viewer = await studio.call()
        with disk_that_fills_at(500_000):
            await studio.change(recording=True)
            await until(lambda: studio.studio.outputs.last_recording)
        state = await studio.state()
        assert "free some space" in state["problems"]["recording"]
        assert not state["recording"]
        assert is_colour(decode(state["last_recording"], whole=False)[20][1], GREEN)
        await follows(viewer, driver)

        with disk_that_fills_at(0):
            await studio.change(recording=True)
            await until(lambda: not studio.studio.outputs.recording)
        later = await studio.state()
        assert "nothing was saved" in later["problems"]["recording"]
        assert later["last_recording"] == state["last_recording"]

        assert not (await studio.change(recording=True)).json["problems"]
        await follows(viewer, driver)
    assert len(list(Path(state["last_recording"]).parent.iterdir())) == 2


async def test_it_survives_an_exception_in_a_frame(tmp_path):
    async with running_studio(tmp_path) as studio:
        driver, viewer = await studio.call()
        await studio.change(recording=True)
        studio.processor.failures_to_come = 10**6
        await until(lambda: studio.studio.pipeline.meter.errors > 10)
        assert (await studio.state())["hints"] == ["frames are failing"]
        studio.processor.failures_to_come = 0
        await follows(viewer, driver)
        assert (await studio.state())["hints"] == []


async def test_viewers_past_the_limit_are_refused_until_one_leaves(tmp_path):
    async with running_studio(tmp_path) as studio:
        offer = await studio.keep(Viewer()).offer()
        replies = await asyncio.gather(
            *(
                studio.post_offer("/whep", offer, token=studio.viewer_token)
                for _ in range(peer_room.MAX_VIEWERS + 2)
            )
        )
        assert sorted(reply.status for reply in replies) == [201] * peer_room.MAX_VIEWERS + [429] * 2
        await studio.request("DELETE", min(replies).headers["Location"])
        assert (await studio.post_offer("/whep", offer, token=studio.viewer_token)).status == 201


async def test_connects_and_drops_leave_no_thread_task_file_or_peer_behind(tmp_path):
    def held():
        gc.collect()
        # The loop's shared pool of threads is bounded, and fills only as it is needed.
        threads = sum(not thread.name.startswith("asyncio") for thread in threading.enumerate())
        peers = sum(type(thing) is peer.Peer for thing in gc.get_objects())
        files = psutil.Process().num_fds() if psutil.POSIX else 0  # Windows' handles hold far more than files
        return np.array([threads, len(asyncio.all_tasks()), files, peers])

    async def come_and_go(politely):
        for client in await studio.call():
            await (client.leave() if politely else client.close())
        await until(lambda: not studio.room.driver and not studio.room.viewers)

    async with running_studio(tmp_path) as studio:
        await come_and_go(True)
        before = held()
        for turn in range(6):
            await come_and_go(turn % 2)
        await until(lambda: (held() <= before).all())
