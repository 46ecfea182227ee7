"""WHIP and WHEP clients made of plain aiortc, with no code of the product."""

import asyncio
import random
import time
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import aiohttp
import av
import numpy as np
from aiortc import (
    MediaStreamTrack,
    RTCBundlePolicy,
    RTCConfiguration,
    RTCPeerConnection,
    RTCRtpSender,
    RTCSessionDescription,
)
from aiortc.mediastreams import MediaStreamError
from yarl import URL

from tests.stream.clips import tone
from tests.stream.stamps import BITS, camera_picture, colour_of, read_stamp, shows_camera


class Seen(NamedTuple):
    time: float
    number: int
    colour: tuple[int, ...] | None
    leaked: bool


class CameraTrack(MediaStreamTrack):
    """`picture(number)` at a steady rate. `taken` says when each number was last taken."""

    kind = "video"

    def __init__(self, picture, rate):
        super().__init__()
        self.picture, self.rate = picture, rate
        self.taken, self.number = {}, 0
        self._start, self._tick = None, 0

    async def recv(self):
        self._start = self._start or time.perf_counter()
        # As a camera does, it skips the frames that nobody was ready for.
        self._tick = max(self._tick + 1, int((time.perf_counter() - self._start) * self.rate))
        await asyncio.sleep(self._start + self._tick / self.rate - time.perf_counter())
        self.number = self.number % (2**BITS - 1) + 1
        self.taken[self.number] = time.perf_counter()
        frame = av.VideoFrame.from_ndarray(self.picture(self.number), format="rgb24")
        frame.pts, frame.time_base = round(self._tick * 90_000 / self.rate), Fraction(1, 90_000)
        return frame


class MicrophoneTrack(MediaStreamTrack):
    """Silent but while `sounding`."""

    kind = "audio"

    def __init__(self):
        super().__init__()
        self.sounding = False
        self._start, self._position = None, 0

    async def recv(self):
        self._start = self._start or time.perf_counter()
        await asyncio.sleep(self._start + (self._position + 960) / 48_000 - time.perf_counter())
        samples = tone([0] if self.sounding else [], 0.02)
        frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
        frame.sample_rate, frame.time_base, frame.pts = 48_000, Fraction(1, 48_000), self._position
        self._position += 960
        return frame


class Client:
    def __init__(self):
        settings = RTCConfiguration([], bundlePolicy=RTCBundlePolicy.MAX_BUNDLE)
        self.connection = RTCPeerConnection(settings)
        self.location, self.lost = None, 0
        self._tasks, self._headers = [], {}

    async def offer(self):
        await self.connection.setLocalDescription(await self.connection.createOffer())
        return self.connection.localDescription.sdp

    async def connect(self, url, token=None):
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        headers = {"Content-Type": "application/sdp", **self._headers}
        async with aiohttp.request("POST", url, data=await self.offer(), headers=headers) as reply:
            answer = await reply.text()
            assert reply.status == 201, answer
            self.location = URL(url).join(URL(reply.headers["Location"]))
        await self.connection.setRemoteDescription(RTCSessionDescription(answer, "answer"))
        return self

    async def leave(self):
        """Ends the session as WHIP and WHEP say, and returns the status."""
        async with aiohttp.request("DELETE", self.location, headers=self._headers) as reply:
            await self.close()
            return reply.status

    async def close(self):
        for task in self._tasks:
            task.cancel()
        await self.connection.close()

    def spoil_line(self):
        """From now on the share `loss` of media packets is lost, each way. A test may change it."""
        self.loss, rng = 0.0, random.Random(11)
        line = self.connection.getTransceivers()[0].sender.transport.transport
        send, receive = line._send, line._recv

        def lost(datagram):
            dropped = (datagram[0] >= 128 or self.loss == 1) and rng.random() < self.loss
            self.lost += dropped
            return dropped

        async def lossy_send(datagram):
            if not lost(datagram):
                await send(datagram)

        async def lossy_receive():
            while lost(datagram := await receive()):
                pass
            return datagram

        line._send, line._recv = lossy_send, lossy_receive

    def _add(self, track_or_kind, direction, codec=None):
        transceiver = self.connection.addTransceiver(track_or_kind, direction)
        if codec:
            known = RTCRtpSender.getCapabilities("video").codecs
            transceiver.setCodecPreferences(
                [c for c in known if c.mimeType in (f"video/{codec}", "video/rtx")]
            )


class Driver(Client):
    def __init__(self, picture=camera_picture, *, rate=30, codec="VP8", sound=False):
        super().__init__()
        self.camera, self.microphone = CameraTrack(picture, rate), MicrophoneTrack()
        self._add(self.camera, "sendonly", codec)
        if sound:
            self._add(self.microphone, "sendonly")


class Viewer(Client):
    """`seen` lists its frames and `heard` its loud sounds' times. Unless `look`, it reads only stamps."""

    def __init__(self, *, codec="H264", sound=False, look=True):
        super().__init__()
        self.seen, self.heard, self.frame, self._look = [], [], None, look
        self._add("video", "recvonly", codec)
        if sound:
            self._add("audio", "recvonly")
        self.connection.on("track", lambda track: self._tasks.append(asyncio.create_task(self._read(track))))

    @property
    def number(self):
        return self.seen[-1].number if self.seen else -1

    async def _read(self, track):
        with suppress(MediaStreamError):
            while True:
                frame = await track.recv()
                if track.kind == "video":
                    self._see(frame)
                elif np.abs(frame.to_ndarray()).max() > 3000:
                    self.heard.append(time.perf_counter())

    def _see(self, frame):
        self.frame = frame
        if self._look:
            rgb = frame.to_ndarray(format="rgb24")
            self.seen.append(Seen(time.perf_counter(), read_stamp(rgb), colour_of(rgb), shows_camera(rgb)))
        else:
            luma = np.frombuffer(frame.planes[0], np.uint8).reshape(frame.height, -1)[:, : frame.width]
            self.seen.append(Seen(time.perf_counter(), read_stamp(luma), None, False))
