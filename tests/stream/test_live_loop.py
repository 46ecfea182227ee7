"""The live loop: the newest frame wins, sinks are independent, and the input reaches none of them."""

import asyncio
import gc
import itertools
import random
import threading
import time

import numpy as np
import pytest

from tests.stream.clips import beep_times, decode, make_clip
from tests.stream.fakes import GREEN, Collector, FakeProcessor, disk_that_fills_at, until
from tests.stream.stamps import camera_picture, is_colour, read_stamp, shows_camera
from tonguereenact_stream import StreamError
from tonguereenact_stream.clock import SenderClock
from tonguereenact_stream.files.reader import VideoReader
from tonguereenact_stream.live import run_live
from tonguereenact_stream.media import SAMPLE_RATE, SOUND_SAMPLES, Frame, Sound
from tonguereenact_stream.meter import Meter
from tonguereenact_stream.pipeline import IDLE_RATE, Pipeline
from tonguereenact_stream.sinks.recording import Recording
from tonguereenact_stream.sound import SoundTimeline
from tonguereenact_stream.sources.clip import Clip

pytestmark = pytest.mark.slow


def frame(number, age=0.0):
    return Frame(camera_picture(number), time.perf_counter() - age)


def unexpected(error):
    raise AssertionError(error)


def distinct(numbers):
    return [number for number, _ in itertools.groupby(numbers)]


class Gated(FakeProcessor):
    """Finishes a frame only when the test lets it."""

    def __init__(self):
        super().__init__()
        self.entered, self.gate = [], threading.Semaphore(0)

    def __call__(self, rgb, when=None):
        self.entered.append(read_stamp(rgb))
        assert self.gate.acquire(timeout=60)
        return super().__call__(rgb, when)


class SlowToFinish(Gated):
    """Begins a frame at once. The gate is in its second half."""

    def __init__(self):
        super().__init__()
        self.begun = []

    def begin(self, rgb, when=None):
        self.begun.append(read_stamp(rgb))
        return lambda: self(rgb, when)


class Counting:
    """A source that emits frames until it is stopped."""

    def run(self, emit, stop):
        for number in itertools.count(1):
            emit(frame(number))
            if stop.wait(0.005):
                return


async def test_a_slow_processor_is_always_given_the_newest_frame():
    processor, sink = Gated(), Collector()
    async with Pipeline(processor) as pipeline:
        pipeline.add(sink, unexpected)
        pipeline.push(frame(1))
        for turn, newest in enumerate([7, 13, 19], 1):
            await until(lambda turn=turn: len(processor.entered) == turn)
            for number in range(newest - 5, newest + 1):
                pipeline.push(frame(number))
            processor.gate.release()
        await until(lambda: 13 in sink.numbers)
        processor.gate.release()
        await pipeline.drain()
    assert processor.entered == distinct(sink.numbers) == [1, 7, 13, 19]
    assert (pipeline.report()["frames"], pipeline.report()["dropped"]) == (4, 15)
    assert sink.closed


async def test_a_frame_is_begun_while_the_last_is_finished_and_no_more_queue_up():
    processor, sink = SlowToFinish(), Collector()
    async with Pipeline(processor) as pipeline:
        pipeline.add(sink, unexpected)
        for number in (1, 2):
            pipeline.push(frame(number))
            await until(lambda number=number: number in processor.begun)
        for number in range(3, 10):
            pipeline.push(frame(number))
            await asyncio.sleep(0.005)
        for number in (1, 2, 9):
            processor.gate.release()
            await until(lambda number=number: number in sink.numbers)
    assert processor.begun == distinct(sink.numbers) == [1, 2, 9]


async def test_idling_is_not_overtaken_by_an_unfinished_frame():
    processor, sink = SlowToFinish(), Collector()
    async with Pipeline(processor) as pipeline:
        pipeline.add(sink, unexpected)
        pipeline.push(frame(1))
        await until(lambda: processor.entered)
        asyncio.get_running_loop().call_later(0.05, processor.gate.release)
        processor.idle = True
        pipeline.end_input()
        await until(lambda: sink.numbers.count(0) > 2)
    assert distinct(sink.numbers) == [1, 0]


async def test_an_empty_room_is_looked_at_less_often_until_a_face_is_back():
    processor = FakeProcessor()
    processor.idle, processor.face_found = True, False
    async with Pipeline(processor) as pipeline:

        def taken(seconds):
            before = pipeline.meter.captured
            for tick in range(30):
                pipeline.push(Frame(camera_picture(1), 100 + seconds + tick / 30))
            return pipeline.meter.captured - before

        assert [taken(second) for second in (0, 1, 3)] == [30, 30, IDLE_RATE]
        processor.face_found = True
        assert taken(4) == 30


async def test_a_pause_lets_neither_a_frame_nor_a_sound_through():
    processor, sink = FakeProcessor(), Collector()
    processor.idle = True
    async with Pipeline(processor) as pipeline:
        pipeline.add(sink, unexpected)
        pipeline.pause(True)
        pipeline.push(frame(1))
        pipeline.push(Sound(np.ones((SOUND_SAMPLES, 2), np.int16), time.perf_counter()))
        await until(lambda: len(sink.frames) > 2)
        pipeline.pause(False)
        pipeline.push(frame(2))
        await until(lambda: 2 in sink.numbers)
    assert distinct(sink.numbers)[:2] == [0, 2]
    assert not sink.sounds


async def test_a_stuck_sink_holds_up_neither_the_processor_nor_another_sink():
    class Stuck(Collector):
        async def show(self, frame):
            await super().show(frame)
            await released.wait()

    released, stuck, healthy = asyncio.Event(), Stuck(), Collector()
    async with Pipeline(FakeProcessor()) as pipeline:
        pipeline.add(stuck, unexpected)
        pipeline.add(healthy, unexpected)
        for number in range(1, 6):
            pipeline.push(frame(number))
            await until(lambda number=number: number in healthy.numbers)
        released.set()
        await pipeline.drain()
    assert distinct(stuck.numbers) == [1, 5]


async def test_frames_that_raise_are_skipped_with_one_warning_and_the_camera_never_shows(caplog):
    processor, sink = FakeProcessor(), Collector()
    async with Pipeline(processor) as pipeline:
        pipeline.add(sink, unexpected)
        for number in range(1, 6):
            processor.failures_to_come = number in (2, 3)
            pipeline.push(frame(number))
            await pipeline.drain()
    assert distinct(sink.numbers) == [1, 4, 5]
    assert not any(shows_camera(shown.rgb) for shown, _ in sink.frames)
    assert pipeline.report()["errors"] == 2
    assert len(caplog.messages) == 1


async def test_through_a_stall_the_last_picture_is_repeated_but_not_counted():
    sink = Collector()
    async with Pipeline(FakeProcessor()) as pipeline:
        pipeline.add(sink, unexpected)
        pipeline.push(frame(9))
        await until(lambda: len(sink.frames) >= 3)
    assert set(sink.numbers) == {9}
    assert all(before.time < after.time for (before, _), (after, _) in itertools.pairwise(sink.frames))
    assert pipeline.report()["frames"] == 1


async def test_sound_waits_as_long_as_the_picture_took():
    sink = Collector()
    async with Pipeline(FakeProcessor()) as pipeline:
        pipeline.add(sink, unexpected)
        pipeline.push(frame(1, age=0.4))
        await pipeline.drain()
        pipeline.push(Sound(np.ones((SOUND_SAMPLES, 2), np.int16), time.perf_counter()))
        ((sound, played),) = await until(lambda: sink.sounds)
        assert played - sound.time >= 0.39
        assert pipeline.audio_offset_ms() >= 400


async def test_a_run_in_which_every_frame_fails_says_so(tmp_path):
    processor = FakeProcessor()
    processor.failures_to_come = 100
    with pytest.raises(StreamError, match="every frame failed"):
        clip = Clip(make_clip(tmp_path / "in.mp4", 3))
        await run_live(Pipeline(processor), [clip], [Collector()], asyncio.Event())


@pytest.mark.parametrize("name", ["in.mp4", "in.mkv", "in.ts"])
def test_a_file_is_paced_like_a_camera_and_loops_without_a_jump(tmp_path, name):
    stop, emitted = threading.Event(), []

    def emit(item):
        emitted.append((item, time.perf_counter()))
        if len(emitted) == 9:
            stop.set()

    Clip(make_clip(tmp_path / name, 4, rate=25), loop=True).run(emit, stop)
    assert [read_stamp(item.rgb) for item, _ in emitted] == [0, 1, 2, 3, 0, 1, 2, 3, 0]
    assert all(when >= item.time - 0.002 for item, when in emitted)
    assert np.median(np.diff([item.time for item, _ in emitted])) == pytest.approx(0.04)


@pytest.mark.parametrize(("pauses", "warnings"), [([0.7], 0), ([0.3] * 8, 1)])
def test_a_file_is_blamed_for_slow_decoding_but_not_for_one_stall(
    tmp_path, monkeypatch, caplog, pauses, warnings
):
    path, frames = make_clip(tmp_path / "in.mp4", 8, rate=10), VideoReader.__iter__

    def slowly(reader):
        for each, pause in itertools.zip_longest(frames(reader), pauses, fillvalue=0):
            time.sleep(pause)
            yield each

    monkeypatch.setattr(VideoReader, "__iter__", slowly)
    Clip(path).run(lambda _: None, threading.Event())
    assert caplog.text.count("decodes slower than it plays") == warnings


async def test_the_collector_leaves_older_objects_alone_only_while_frames_flow():
    async with Pipeline(FakeProcessor()):
        assert gc.get_freeze_count() > 0
    assert gc.get_freeze_count() == 0


async def test_a_recording_keeps_sound_and_picture_together_however_slow_the_processor(tmp_path):
    clip = Clip(make_clip(tmp_path / "in.mp4", 45, beeps=[1.0]))
    recording = Recording(tmp_path / "out.mp4", (128, 128), sound=True)
    await run_live(Pipeline(FakeProcessor(seconds=0.12)), [clip], [recording], asyncio.Event())
    frames = decode(tmp_path / "out.mp4")
    (beep,) = beep_times(tmp_path / "out.mp4")
    assert all(is_colour(rgb, GREEN) for _, rgb in frames)
    assert read_stamp(frames[-1][1]) == 44
    # The beep sounded at the camera's frame 30.
    offsets = [(when - beep) - (read_stamp(rgb) - 30) / 30 for when, rgb in frames]
    assert abs(np.median(offsets)) < 1 / 30


async def test_a_recording_that_is_stopped_keeps_the_frames_that_were_waiting(tmp_path):
    class Held(Recording):
        async def show(self, frame):
            await released.wait()
            await super().show(frame)

    released, recording, call = (
        asyncio.Event(),
        Held(tmp_path / "out.mp4", (128, 128), sound=False),
        Collector(),
    )
    numbers = list(range(1, Recording.backlog + 2))
    async with Pipeline(FakeProcessor()) as pipeline:
        pipeline.add(recording, unexpected)
        pipeline.add(call, unexpected)
        for number in numbers:
            pipeline.push(frame(number, age=1 - number / 10))
            await until(lambda number=number: number in call.numbers)
        asyncio.get_running_loop().call_soon(released.set)
        await pipeline.remove(recording)
    assert distinct(read_stamp(rgb) for _, rgb in decode(recording.saved)) == numbers


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm"])
async def test_a_full_disk_ends_the_recording_playable_and_the_other_outputs_go_on(tmp_path, caplog, suffix):
    recording, call = Recording(tmp_path / f"out{suffix}", (128, 128), sound=True), Collector()
    stop = asyncio.Event()
    with disk_that_fills_at(600_000):
        pipeline = Pipeline(FakeProcessor(grainy=True))
        run = asyncio.create_task(run_live(pipeline, [Counting()], [recording, call], stop))
        await until(lambda: "the other outputs go on" in caplog.text)
        shown = len(call.frames)
        await until(lambda: len(call.frames) > shown + 5)
        stop.set()
        with pytest.raises(StreamError, match=r"cannot write .*free some space.*the recording so far is in"):
            await run
    assert [path.name for path in tmp_path.iterdir()] == [f"out{suffix}"]
    frames = decode(recording.saved, whole=False)
    assert len(frames) >= 30
    assert not any(shows_camera(rgb) for _, rgb in frames[:-1])


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm"])
@pytest.mark.parametrize("room", [0, 300])  # bytes: not even for the header, and for no whole frame
async def test_a_disk_that_is_already_full_saves_nothing_and_says_so(tmp_path, suffix, room):
    recording = Recording(tmp_path / f"out{suffix}", (128, 128), sound=True)
    with disk_that_fills_at(room), pytest.raises(StreamError, match=r"free some space.*nothing was saved"):
        await run_live(Pipeline(FakeProcessor(grainy=True)), [Counting()], [recording], asyncio.Event(), 3)
    assert recording.saved is None
    assert not list(tmp_path.iterdir())


def test_the_meter_gives_percentiles_and_the_rate_of_distinct_frames(monkeypatch):
    meter, now = Meter(), 0.0
    monkeypatch.setattr(time, "perf_counter", lambda: now)
    for number in range(200):
        meter.count_capture(number / 40)
        if number % 2:
            now = number / 40 + (number + 1) / 2000
            meter.count_delivery(number / 40)
    report = meter.report(FakeProcessor())
    assert (report["frames"], report["dropped"], report["fps"]) == (100, 100, 20)
    assert report["latency_ms"] == {"p50": 50, "p95": 95}


@pytest.mark.parametrize("drift", [-2e-4, 0, 2e-4])
def test_a_senders_clock_is_followed_through_jitter_drift_and_a_restart(drift):
    rng, clock = random.Random(3), SenderClock()
    for number in range(9000):
        taken = 500 + number / 30
        sent = (number % 6000) / 30 * (1 + drift)
        local = clock.local(sent, taken + rng.expovariate(1 / 0.02))
        if number % 6000 > 150:
            assert local == pytest.approx(taken, abs=0.008)


def test_sounds_with_gaps_and_overlaps_make_a_gapless_track_that_keeps_time():
    rng, timeline, position, when = random.Random(5), SoundTimeline(), 0, 0.0
    for _ in range(500):
        when += rng.choice([0.02, 0.02, 0.021, 0.005, 0.3])
        for placed in timeline.place(Sound(np.ones((SOUND_SAMPLES, 2), np.int16), when)):
            assert placed.pts == position
            position += placed.samples
        assert position / SAMPLE_RATE == pytest.approx(when + 0.02, abs=0.011)
