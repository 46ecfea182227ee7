"""An aiortc track for applications of your own."""

import asyncio
import contextlib
import logging
from collections.abc import Callable

import av
from aiortc import MediaStreamTrack
from aiortc.mediastreams import MediaStreamError

from tonguereenact_stream.colour import Converter
from tonguereenact_stream.latest import Latest
from tonguereenact_stream.media import Picture
from tonguereenact_stream.pictures import flattened
from tonguereenact_stream.tasks import Worker

logger = logging.getLogger(__name__)


class ProcessedTrack(MediaStreamTrack):
    """Wraps any video track: each frame is `process(rgb, seconds)` of the source's newest.

    Make it inside the event loop. Frames that come while one is being processed are skipped, so delay never
    builds up; for that the source must be live, or paced as MediaPlayer paces a file. A frame on which
    `process` raises is logged and skipped. The track ends when the source does.
    """

    kind = "video"

    def __init__(self, source: MediaStreamTrack, process: Callable[[Picture, float | None], Picture]) -> None:
        if source.kind != "video":
            raise ValueError(f"a video track is needed, not {source.kind}")
        super().__init__()
        self._process = process
        self._converter = Converter()
        self._worker = Worker("track")
        self._newest: Latest[av.VideoFrame] = Latest()
        self._reader = asyncio.create_task(self._read(source))

    async def recv(self) -> av.VideoFrame:
        warned = False
        while True:
            frame = await self._take()
            try:
                return await self._worker.run(self._processed, frame)
            except Exception:  # raised from here, it would end aiortc's sender for good
                if not warned:
                    logger.warning("a frame failed and was skipped", exc_info=True)
                warned = True

    def stop(self) -> None:
        super().stop()
        self._reader.cancel()
        self._worker.dismiss()

    async def _take(self) -> av.VideoFrame:
        taken = asyncio.create_task(self._newest.take())
        try:
            await asyncio.wait([taken, self._reader], return_when=asyncio.FIRST_COMPLETED)
            if taken.done() and self.readyState == "live":
                return taken.result()
        finally:
            taken.cancel()
        failure = self._reader.exception() if self._reader.done() and not self._reader.cancelled() else None
        self.stop()
        raise MediaStreamError from failure

    async def _read(self, source: MediaStreamTrack) -> None:
        with contextlib.suppress(MediaStreamError):
            while isinstance(frame := await source.recv(), av.VideoFrame):
                self._newest.put(frame)
                await asyncio.sleep(0)  # a source that never waits must not starve the loop

    def _processed(self, frame: av.VideoFrame) -> av.VideoFrame:
        picture = self._process(self._converter.to_rgb(frame), frame.time)
        result = av.VideoFrame.from_ndarray(flattened(picture), format="rgb24")
        result.pts = frame.pts
        if frame.time_base:
            result.time_base = frame.time_base
        return result
