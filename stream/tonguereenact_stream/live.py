"""One live run from start to end: fixed sources, fixed sinks."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence

from tqdm import tqdm

from tonguereenact_stream.errors import StreamError
from tonguereenact_stream.pipeline import Pipeline
from tonguereenact_stream.protocols import Sink, Source
from tonguereenact_stream.tasks import cancel, capture

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.1


def _figures(pipeline: Pipeline) -> str:
    meter = pipeline.meter
    figures = f"{meter.recent_fps():.1f} fps", f"delay {meter.recent_delay() * 1000:.0f} ms"
    return ", ".join([*figures, f"audio offset {pipeline.audio_offset_ms()} ms", *pipeline.processor.hints])


async def run_live(
    pipeline: Pipeline,
    sources: Sequence[Source],
    sinks: Sequence[Sink],
    stop: asyncio.Event,
    duration: float | None = None,
    status: Callable[[Pipeline], str] = _figures,
) -> None:
    """Run until a source ends, `stop` is set, `duration` has passed or no sink is left, then close the sinks.

    A failed sink does not stop the others: its error is raised at the end.
    `status` makes the terminal's line.
    """
    failures: list[Exception] = []

    def on_failure(error: Exception) -> None:
        failures.append(error)
        if len(failures) == len(sinks):
            stop.set()
        else:
            logger.warning("%s (the other outputs go on)", error)

    async def tick() -> None:
        started = time.perf_counter()
        layout = "{percentage:3.0f}%|{bar:20}| {desc}" if duration else "{desc}"
        with tqdm(total=duration, bar_format=layout, leave=False, disable=None) as bar:
            while True:
                await asyncio.sleep(TICK_SECONDS)
                bar.n = min(time.perf_counter() - started, duration or 0)
                bar.set_description_str(status(pipeline))

    async with pipeline:
        for sink in sinks:
            pipeline.add(sink, on_failure)
        tasks: list[asyncio.Task[object]] = [asyncio.create_task(stop.wait()), asyncio.create_task(tick())]
        tasks += [asyncio.create_task(capture(source, pipeline.push)) for source in sources]
        try:
            ended, _ = await asyncio.wait(tasks, timeout=duration, return_when=asyncio.FIRST_COMPLETED)
        finally:
            await cancel(*tasks)
        for task in ended:
            task.result()
        await pipeline.drain()
    if failures:
        raise failures[0]
    if pipeline.last_error and not pipeline.meter.delivered:
        raise StreamError(f"every frame failed ({pipeline.last_error!r}); run 'tonguereenact doctor'")
