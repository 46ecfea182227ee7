"""The live loop. Capture, processing and output overlap, and each hand-off holds only the newest frame."""

import asyncio
import gc
import logging
import time
from collections.abc import Callable
from typing import Any, Self, TypeVar

from tonguereenact_stream.latest import Latest
from tonguereenact_stream.media import Frame, Picture, Sound
from tonguereenact_stream.meter import Meter
from tonguereenact_stream.outlet import Outlet
from tonguereenact_stream.protocols import Processor, Sink
from tonguereenact_stream.tasks import Worker, cancel

logger = logging.getLogger(__name__)

T = TypeVar("T")

MAX_WAITING_SOUNDS = 100  # two seconds
CAMERA_TICK_MS = 1000 / 30


class Pipeline:
    """Sinks are given only what the processor returns: an input frame has no path to them."""

    def __init__(self, processor: Processor) -> None:
        self.processor = processor
        self.meter = Meter()
        self.last_error: Exception | None = None
        self._frames: Latest[Frame] = Latest()
        self._sounds: asyncio.Queue[Sound] = asyncio.Queue(MAX_WAITING_SOUNDS)
        self._outlets: dict[Sink, Outlet] = {}
        self._shown: Picture | None = None
        self._beginner, self._finisher = Worker("begin"), Worker("finish")
        self._beginning = asyncio.Lock()
        self._finishing: list[asyncio.Task[None]] = []  # at most one

    async def __aenter__(self) -> Self:
        gc.freeze()  # a full collection would walk every library's objects, and stop several frames
        self._tasks = [asyncio.create_task(self._process_frames()), asyncio.create_task(self._delay_sounds())]
        return self

    async def __aexit__(self, *_: object) -> None:
        gc.unfreeze()
        await cancel(*self._tasks, *self._finishing)
        await self._beginner.close()
        await self._finisher.close()
        closings = await asyncio.gather(*map(self.remove, list(self._outlets)), return_exceptions=True)
        for closing in closings:
            if closing is not None:
                raise closing

    def add(self, sink: Sink, on_failure: Callable[[Exception], None]) -> None:
        """Feed a sink until it fails or is removed. The meter counts at the first one."""
        self._outlets[sink] = Outlet(sink, None if self._outlets else self.meter, on_failure)
        if self._shown is not None:
            self._outlets[sink].put(
                Frame(self._shown, time.perf_counter() - self.meter.recent_delay()), counted=False
            )

    async def remove(self, sink: Sink) -> None:
        """Stop feeding a sink, and close it."""
        if outlet := self._outlets.pop(sink, None):
            await outlet.close()

    def push(self, item: Frame | Sound) -> None:
        if isinstance(item, Frame):
            self.meter.count_capture(item.time)
            self._frames.put(item)
        elif not self._sounds.full():
            self._sounds.put_nowait(item)

    async def drain(self) -> None:
        """Wait until the newest frame has reached every sink."""
        await self._frames.join()
        await self._finished()
        for outlet in list(self._outlets.values()):
            await outlet.drain()

    async def reset(self) -> None:
        """Forget the input so far."""
        self._frames.clear()
        await self._between_frames(self.processor.reset)

    async def rest(self) -> Picture:
        return await self._between_frames(self.processor.rest)

    async def show_rest(self) -> None:
        """Show the resting picture until the next frame."""
        self._show(Frame(await self.rest(), time.perf_counter()), counted=False)

    def report(self) -> dict[str, Any]:
        return self.meter.report(self.processor)

    def audio_offset_ms(self) -> int:
        """How much later than the microphone the picture leaves a virtual camera."""
        delay_ms = self.meter.recent_delay() * 1000 or self.meter.delay_ms(0.5)
        return int(round(delay_ms + CAMERA_TICK_MS / 2, -1))

    def _show(self, frame: Frame, *, counted: bool) -> None:
        self._shown = frame.rgb
        for outlet in self._outlets.values():
            outlet.put(frame, counted=counted)

    async def _process_frames(self) -> None:
        while True:
            frame = await self._frames.take()
            async with self._beginning:
                try:
                    finish = await self._beginner.run(self.processor.begin, frame.rgb, frame.time)
                except Exception as error:
                    await self._finished()
                    self._skip_frame(error)
                else:
                    await self._finished()
                    self._finishing = [asyncio.create_task(self._finish_frame(finish, frame.time))]
            self._frames.done()

    async def _finish_frame(self, finish: Callable[[], Picture], captured: float) -> None:
        try:
            picture = await self._finisher.run(finish)
        except Exception as error:
            self._skip_frame(error)
        else:
            self.last_error = None
            self._show(Frame(picture, captured), counted=True)

    async def _finished(self) -> None:
        if self._finishing:
            await asyncio.wait(self._finishing)

    async def _between_frames(self, call: Callable[[], T]) -> T:
        async with self._beginning:
            await self._finished()
            return await self._beginner.run(call)

    def _skip_frame(self, error: Exception) -> None:
        # A call must outlive one bad frame: the sinks keep the last good one. A run of failures warns once.
        if self.last_error is None:
            logger.warning("a frame failed and was skipped: %r", error)
        self.last_error = error
        self.meter.errors += 1

    async def _delay_sounds(self) -> None:
        while True:
            sound = await self._sounds.get()
            await asyncio.sleep(sound.time + self.meter.recent_delay() - time.perf_counter())
            for outlet in self._outlets.values():
                if outlet.working:
                    outlet.sink.play(sound)
