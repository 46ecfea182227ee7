"""Reads a driver's tracks as fast as they come: aiortc's queues have no limit of their own."""

import asyncio
import contextlib
import logging
import time

import av
from aiortc import MediaStreamTrack, RTCPeerConnection
from aiortc.jitterbuffer import JitterBuffer
from aiortc.mediastreams import MediaStreamError

from tonguereenact_stream.clock import SenderClock
from tonguereenact_stream.colour import Converter
from tonguereenact_stream.latest import Latest
from tonguereenact_stream.media import Frame
from tonguereenact_stream.protocols import Emit
from tonguereenact_stream.sound import Resampler
from tonguereenact_stream.tasks import Worker, cancel

logger = logging.getLogger(__name__)

MAX_DRIVER_PIXELS = 3840 * 2160
# A packet is sent when its 20 ms are over, and released when the next one arrives.
SOUND_AGE_SECONDS = 0.04


async def take_in(connection: RTCPeerConnection, push: Emit) -> None:
    """Push the driver's frames and sound until its video ends."""
    tracks = {receiver.track.kind: receiver.track for receiver in connection.getReceivers() if receiver.track}
    for receiver in connection.getReceivers():
        if receiver.track is tracks.get("audio"):
            # aiortc's own holds sound 80 ms, longer than the picture takes, and 320 ms after a lost packet.
            receiver._RTCRtpReceiver__jitter_buffer = JitterBuffer(capacity=4)  # type: ignore[attr-defined]
    newest: Latest[tuple[av.VideoFrame, float]] = Latest()
    tasks = [asyncio.create_task(_convert(newest, push))]
    if "audio" in tracks:
        tasks.append(asyncio.create_task(_listen(tracks["audio"], push)))
    try:
        await _watch(tracks["video"], newest)
    finally:
        await cancel(*tasks)


async def _watch(track: MediaStreamTrack, newest: Latest[tuple[av.VideoFrame, float]]) -> None:
    clock = SenderClock()
    with contextlib.suppress(MediaStreamError):
        while isinstance(frame := await track.recv(), av.VideoFrame):
            if frame.width * frame.height > MAX_DRIVER_PIXELS:
                logger.warning(
                    "a driver sent %dx%d and was dropped; send 3840x2160 at most", frame.width, frame.height
                )
                return
            newest.put((frame, clock.local(frame.time, time.perf_counter())))


async def _convert(newest: Latest[tuple[av.VideoFrame, float]], push: Emit) -> None:
    converter, worker = Converter(), Worker("convert")
    try:
        while True:
            frame, captured = await newest.take()
            push(Frame(await worker.run(converter.to_rgb, frame), captured))
    finally:
        await worker.close()


async def _listen(track: MediaStreamTrack, push: Emit) -> None:
    clock, resampler = SenderClock(), Resampler()
    with contextlib.suppress(MediaStreamError):
        while isinstance(frame := await track.recv(), av.AudioFrame):
            captured = clock.local(frame.time or 0.0, time.perf_counter() - SOUND_AGE_SECONDS)
            for sound in resampler.convert(frame, captured):
                push(sound)
