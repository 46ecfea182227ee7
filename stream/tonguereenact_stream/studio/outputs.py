"""The outputs that the studio switches on and off: the virtual camera and a recording."""

import asyncio
import itertools
import logging
import time
from pathlib import Path

from tonguereenact_stream.errors import StreamError, reason
from tonguereenact_stream.pipeline import Pipeline
from tonguereenact_stream.protocols import Sink
from tonguereenact_stream.sinks.recording import Recording
from tonguereenact_stream.sinks.virtual_camera import VirtualCamera

logger = logging.getLogger(__name__)


class Outputs:
    def __init__(self, pipeline: Pipeline, recordings: Path) -> None:
        self.camera: VirtualCamera | None = None
        self.recording: Recording | None = None
        self.last_recording: Path | None = None
        self.problem: str | None = None
        self._pipeline = pipeline
        self._recordings = recordings
        self._switching = asyncio.Lock()
        self._closings: set[asyncio.Task[None]] = set()

    async def switch_camera(self, on: bool) -> None:
        async with self._switching:
            if on and not self.camera:
                self.camera = await asyncio.to_thread(VirtualCamera, self._pipeline.processor.size)
                self._add(self.camera)
            elif self.camera and not on:
                await self._remove(self.camera)

    async def switch_recording(self, on: bool) -> None:
        async with self._switching:
            if on and not self.recording:
                processor = self._pipeline.processor
                name = self._free_name(".webm" if processor.transparent else ".mp4")
                self.recording = Recording(name, processor.size, sound=True, alpha=processor.transparent)
                self._add(self.recording)
            elif self.recording and not on:
                await self._remove(self.recording)

    def _add(self, sink: Sink) -> None:
        def on_failure(error: Exception) -> None:
            logger.warning("%s", error)
            self.problem = str(error)
            closing = asyncio.create_task(self._remove(sink))
            self._closings.add(closing)
            closing.add_done_callback(self._closings.discard)

        self.problem = None
        self._pipeline.add(sink, on_failure)

    async def _remove(self, sink: Sink) -> None:
        try:
            await self._pipeline.remove(sink)
        finally:
            if sink is self.camera:
                self.camera = None
            elif self.recording and sink is self.recording:
                self.last_recording = self.recording.saved or self.last_recording
                self.recording = None

    def _free_name(self, suffix: str) -> Path:
        try:
            self._recordings.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StreamError(
                f"cannot make the folder {self._recordings}: {reason(error)}; name one with --recordings"
            ) from error
        stem = time.strftime("tonguereenact-%Y-%m-%d-%H%M%S")
        names = (f"{stem}-{take}{suffix}" if take > 1 else stem + suffix for take in itertools.count(1))
        return next(path for name in names if not (path := self._recordings / name).exists())
