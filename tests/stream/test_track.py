"""ProcessedTrack, as an application of someone else's would use it."""

import asyncio
import threading
from fractions import Fraction

import av
import pytest
from aiortc import AudioStreamTrack, MediaStreamTrack
from aiortc.mediastreams import MediaStreamError

from tests.stream.fakes import GREEN, FakeProcessor, until
from tests.stream.stamps import camera_picture, is_colour, read_stamp
from tonguereenact_stream import ProcessedTrack


class Source(MediaStreamTrack):
    kind = "video"

    def __init__(self, *numbers):
        super().__init__()
        self.numbers = asyncio.Queue()
        for number in numbers:
            self.numbers.put_nowait(number)

    async def recv(self):
        if (number := await self.numbers.get()) is None:
            raise MediaStreamError
        frame = av.VideoFrame.from_ndarray(camera_picture(number), format="rgb24").reformat(format="yuv420p")
        frame.pts, frame.time_base = number * 3000, Fraction(1, 90_000)
        return frame


async def test_it_gives_the_newest_frame_processed_with_that_frames_time():
    source = Source(1, 2, 3, 30)
    track = ProcessedTrack(source, FakeProcessor())
    await until(source.numbers.empty)
    frame = await track.recv()
    rgb = frame.to_ndarray(format="rgb24")
    assert (read_stamp(rgb), frame.time, rgb.shape) == (30, 1.0, (128, 128, 3))
    assert is_colour(rgb, GREEN)
    track.stop()


async def test_it_ends_with_its_source_and_leaves_no_thread():
    source = Source(1)
    track = ProcessedTrack(source, FakeProcessor())
    await track.recv()
    source.numbers.put_nowait(None)
    with pytest.raises(MediaStreamError):
        await track.recv()
    assert track.readyState == "ended"
    track.stop()
    await until(lambda: not any(thread.name.startswith("track_") for thread in threading.enumerate()))


async def test_stopping_it_ends_a_waiting_reader():
    track = ProcessedTrack(Source(), FakeProcessor())
    waiting = asyncio.create_task(track.recv())
    await asyncio.sleep(0)
    track.stop()
    with pytest.raises(MediaStreamError):
        await waiting


async def test_a_frame_that_raises_is_skipped_and_never_passed_through(caplog):
    source, processor = Source(1), FakeProcessor()
    processor.failures_to_come = 1
    track = ProcessedTrack(source, processor)
    waiting = asyncio.create_task(track.recv())
    await until(lambda: "a bad frame" in caplog.text)
    source.numbers.put_nowait(2)
    rgb = (await waiting).to_ndarray(format="rgb24")
    assert read_stamp(rgb) == 2
    assert is_colour(rgb, GREEN)
    track.stop()


async def test_an_audio_track_is_refused():
    with pytest.raises(ValueError, match="video track"):
        ProcessedTrack(AudioStreamTrack(), FakeProcessor())
