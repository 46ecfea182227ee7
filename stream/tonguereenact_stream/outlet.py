"""Feeds one sink from its own hand-off, so that a slow sink holds up no other."""

import asyncio
import time
from collections.abc import Callable

from tonguereenact_stream.latest import Latest
from tonguereenact_stream.media import Frame
from tonguereenact_stream.meter import Meter
from tonguereenact_stream.protocols import Sink
from tonguereenact_stream.tasks import cancel

# Through a stall the last picture is sent again, so that a viewer who joins then still gets one.
REPEAT_SECONDS = 0.25


class Outlet:
    def __init__(self, sink: Sink, meter: Meter, on_failure: Callable[[Exception], None]) -> None:
        self.sink = sink
        self._meter = meter
        self._on_failure = on_failure
        self._backlog = getattr(sink, "backlog", 1)
        self._frames: Latest[tuple[Frame, bool]] = Latest(self._backlog)
        self.task = asyncio.create_task(self._run())

    @property
    def working(self) -> bool:
        return not self.task.done()

    def put(self, frame: Frame, *, counted: bool) -> None:
        self._frames.put((frame, counted))

    async def drain(self) -> None:
        """Wait until the sink has taken the newest frame, or has failed."""
        drained = asyncio.create_task(self._frames.join())
        try:
            await asyncio.wait([drained, self.task], return_when=asyncio.FIRST_COMPLETED)
        finally:
            await cancel(drained)

    async def close(self) -> None:
        try:
            if self._backlog > 1:
                await self.drain()
        finally:
            await cancel(self.task)
            await self.sink.close()

    async def _run(self) -> None:
        frame, counted = await self._frames.take()
        while True:
            started = time.perf_counter()
            try:
                await self.sink.show(frame)
            except Exception as error:
                self._on_failure(error)
                return
            if counted:
                self._meter.output_seconds += time.perf_counter() - started
                self._meter.count_delivery(frame.time)
            self._frames.done()
            try:
                async with asyncio.timeout(REPEAT_SECONDS):
                    frame, counted = await self._frames.take()
            except TimeoutError:
                frame, counted = Frame(frame.rgb, frame.time + time.perf_counter() - started), False
