"""One viewer's share of an encoded stream."""

import asyncio

import av
from aiortc import MediaStreamTrack

MAX_WAITING_PACKETS = 8


class Feed(MediaStreamTrack):
    """Takes packets once its sender is reading. One that falls behind starts again at a keyframe."""

    def __init__(self, kind: str) -> None:
        super().__init__()
        self.kind = kind
        self.reading = False
        self.wants_keyframe = kind == "video"
        self._decodable = not self.wants_keyframe
        self._packets: asyncio.Queue[av.Packet] = asyncio.Queue(MAX_WAITING_PACKETS)

    async def recv(self) -> av.Packet:
        self.reading = True
        return await self._packets.get()

    def request_keyframe(self) -> None:
        self.wants_keyframe = True

    def restart(self) -> None:
        """What comes next is of no use before a keyframe."""
        self._decodable, self.wants_keyframe = False, True

    def put(self, packet: av.Packet) -> None:
        if not self.reading:
            return
        if self._packets.full():
            while not self._packets.empty():
                self._packets.get_nowait()
            if self.kind == "video":
                self.restart()
        if packet.is_keyframe:
            self._decodable, self.wants_keyframe = True, False
        if self._decodable:
            self._packets.put_nowait(packet)
