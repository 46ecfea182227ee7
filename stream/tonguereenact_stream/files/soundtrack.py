"""The audio of a video file, read in step with its frames."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Generic, Self, TypeVar

import av

from tonguereenact_stream.files.container import open_container, start_time
from tonguereenact_stream.files.joins import continuous_packets
from tonguereenact_stream.media import Sound
from tonguereenact_stream.sound import Resampler

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Timed(Generic[T]):
    """Hands out (time, item) pairs' items as the clock reaches them."""

    def __init__(self, pairs: Iterable[tuple[float, T]]) -> None:
        self._pairs = iter(pairs)
        self._next = next(self._pairs, None)

    def until(self, time: float) -> Iterator[T]:
        while self._next is not None and self._next[0] <= time:
            yield self._next[1]
            self._next = next(self._pairs, None)


class Soundtrack:
    """Has its own handle on the file, so no packet waits in memory however the file is interleaved.

    Read either `packets()` or `sounds()`. Both are empty where `stream` is None.
    """

    def __init__(self, path: Path) -> None:
        self._container = open_container(path)
        self._start = start_time(self._container)
        streams = self._container.streams.audio
        self.stream = next((s for s in streams if s.codec_context and s.codec_context.sample_rate), None)
        if streams and self.stream is None:
            logger.warning("the audio in %s cannot be decoded, and is left out", path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    def packets(self) -> Timed[av.Packet]:
        return Timed(self._timed_packets())

    def sounds(self) -> Timed[Sound]:
        return Timed((sound.time, sound) for sound in self._decode())

    def _demux(self) -> Iterator[av.Packet]:
        if self.stream is None:
            return
        try:
            yield from continuous_packets(self._container, self.stream)
        except av.FFmpegError:
            return  # the file is cut off, which the reader of its frames reports

    def _timed_packets(self) -> Iterator[tuple[float, av.Packet]]:
        last = None
        for packet in self._demux():
            if packet.pts is None or packet.is_corrupt or (last is not None and packet.pts <= last):
                continue
            last = packet.pts
            packet.pts = packet.dts = packet.pts - round(self._start / packet.time_base)
            yield float(packet.pts * packet.time_base), packet

    def _decode(self) -> Iterator[Sound]:
        resampler = Resampler()
        for packet in self._demux():
            try:
                frames = packet.decode()
            except av.FFmpegError:
                continue  # heard as a short silence
            for frame in frames:
                yield from resampler.convert(frame, None if frame.time is None else frame.time - self._start)
        yield from resampler.flush()
