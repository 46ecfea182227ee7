"""Files that were joined end to end, as `cat a.ts b.ts` does. Each part's clock starts anew."""

import math
from collections import deque
from collections.abc import Iterable, Iterator

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Stream

MAX_GAP_SECONDS = 10  # as in FFmpeg: a longer leap forward is another part
MAX_LAG_SECONDS = 2  # how far a muxer lets one track run behind another
MAX_HELD_PACKETS = 1000
TAIL_PACKETS = 100


def may_be_joined(container: InputContainer) -> bool:
    return bool(Flags(container.format.flags) & Flags.ts_discont)


def continuous_packets(container: InputContainer, wanted: Stream) -> Iterator[av.Packet]:
    """One track's packets, with each part timed to follow the one before.

    All tracks are read and moved alike, so two readers of one file keep its picture and sound together.
    """
    if not may_be_joined(container):
        return container.demux(wanted)
    tracks = [*container.streams.video, *container.streams.audio]
    packets = _Timeline(len(tracks)).join(container.demux(tracks))
    return (packet for packet in packets if packet.stream.index == wanted.index)


class _Timeline:
    """Tracks reach a join at different places in the file, so the new part is held until all have."""

    def __init__(self, tracks: int) -> None:
        self._tracks = tracks
        self._last: dict[int, float] = {}  # each track's newest decoding time, on the file's clock
        self._shift = 0.0
        self._tail: deque[av.Packet] = deque()  # on our clock already
        self._end = self._end_at_leap = -math.inf
        self._held: list[av.Packet] = []
        self._crossed: set[int] = set()

    def join(self, packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
        try:
            for packet in packets:
                self._take(packet)
                while len(self._tail) > TAIL_PACKETS:
                    yield self._tail.popleft()
        except av.FFmpegError:
            yield from self._rest()
            raise
        yield from self._rest()

    def _take(self, packet: av.Packet) -> None:
        track = packet.stream.index
        if self._leaps(packet):
            if track in self._crossed:  # the held part is over, and lacked a track
                self._start_part()
            if not self._crossed:
                self._end_at_leap = self._end
            self._crossed.add(track)
        if track in self._crossed:
            self._held.append(packet)
        else:
            self._pass_on(packet)
        if self._held and self._end > self._end_at_leap + MAX_LAG_SECONDS:  # only one track's glitch
            self._release()
        elif len(self._crossed) == self._tracks or len(self._held) >= MAX_HELD_PACKETS:
            self._start_part()

    def _rest(self) -> deque[av.Packet]:
        self._start_part()
        return self._tail

    def _leaps(self, packet: av.Packet) -> bool:
        if packet.dts is None:
            return False
        time = float(packet.dts * packet.time_base)
        last, self._last[packet.stream.index] = self._last.get(packet.stream.index, time), time
        return not last <= time <= last + MAX_GAP_SECONDS

    def _start_part(self) -> None:
        if starts := [packet.pts * packet.time_base for packet in self._held if packet.pts is not None]:
            self._shift = self._end - min(starts)
            for packet in self._tail:  # MPEG-TS's counters jump too, which reads as a loss just before
                packet.is_corrupt = False
        self._release()

    def _release(self) -> None:
        for packet in self._held:
            self._pass_on(packet)
        self._held, self._crossed = [], set()

    def _pass_on(self, packet: av.Packet) -> None:
        if packet.dts is not None:
            packet.dts += round(self._shift / packet.time_base)
        if packet.pts is not None:
            packet.pts += round(self._shift / packet.time_base)
            self._end = max(self._end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        self._tail.append(packet)
