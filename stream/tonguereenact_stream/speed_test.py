"""The live loop from a 720p file into a recording, measured."""

import asyncio
import itertools
import tempfile
from pathlib import Path
from typing import Any

from tonguereenact_stream import machine
from tonguereenact_stream.errors import StreamError
from tonguereenact_stream.files.reader import VideoReader
from tonguereenact_stream.files.writer import VideoWriter
from tonguereenact_stream.live import run_live
from tonguereenact_stream.pictures import letterbox
from tonguereenact_stream.pipeline import Pipeline
from tonguereenact_stream.protocols import Processor
from tonguereenact_stream.sinks.recording import Recording
from tonguereenact_stream.sources.clip import Clip
from tonguereenact_stream.tasks import stop_on_signals

CAMERA_SIZE = (1280, 720)
MAX_FRAMES = 150  # they are held in memory to be reversed


def speed_test(
    processor: Processor, clip: Path, frames: tuple[int, int] | None, rate: int, duration: float
) -> dict[str, Any]:
    """`frames` is the first and last to use; None is the clip's start."""
    with tempfile.TemporaryDirectory() as folder:
        camera = Path(folder, "camera.mp4")
        write_forward_and_back(clip, frames, camera, rate)
        return asyncio.run(_measure(processor, Clip(camera, loop=True), Path(folder, "sink.mp4"), duration))


def write_forward_and_back(clip: Path, frames: tuple[int, int] | None, output: Path, rate: int) -> None:
    """One cycle in which no frame follows itself, even when it is looped."""
    first, last = frames or (0, MAX_FRAMES - 1)
    if last - first >= MAX_FRAMES:
        raise StreamError(f"frames {first}-{last} are too many; choose at most {MAX_FRAMES}")
    with VideoReader(clip) as reader:
        pictures = [letterbox(frame.rgb, CAMERA_SIZE) for frame in itertools.islice(reader, first, last + 1)]
    if len(pictures) < (last - first + 1 if frames else 2):
        raise StreamError(f"{clip} ends before frame {last}; choose earlier frames or a longer clip")
    with VideoWriter(output, CAMERA_SIZE, rate) as writer:
        for picture in pictures + pictures[-2:0:-1]:
            writer.write(picture)


async def _measure(processor: Processor, camera: Clip, recording: Path, duration: float) -> dict[str, Any]:
    pipeline = Pipeline(processor)
    sink = Recording(recording, processor.size, camera.rate, sound=False)
    resident = machine.resident_mb()

    def watch_memory() -> None:
        nonlocal resident
        resident = max(resident, machine.resident_mb())

    with stop_on_signals() as stop:
        await run_live(pipeline, [camera], [sink], stop, duration, watch_memory)
    report = pipeline.report()
    decode_ms = round(camera.decode_seconds / camera.frames * 1000, 2)
    return report | {"stage_ms": {"capture": decode_ms, **report["stage_ms"]}, "resident_mb": resident}
