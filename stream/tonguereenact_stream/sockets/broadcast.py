"""The sink for all WebSocket viewers. Each picture stands alone, so a slow viewer just gets fewer."""

import asyncio
import contextlib

import cv2
import numpy as np

from tonguereenact_stream.colour import is_stacked, stacked_rgb
from tonguereenact_stream.media import SAMPLE_RATE, Frame, Sound
from tonguereenact_stream.pictures import flattened
from tonguereenact_stream.sockets.peer import HEADER, MAX_UNANSWERED, PICTURE, SOUND, SocketPeer
from tonguereenact_stream.tasks import Worker, cancel

JPEG_QUALITY = 82


class _Lane:
    """The newest messages of one kind, sent as the viewer answers the earlier ones."""

    def __init__(self, kind: int) -> None:
        self._places = asyncio.BoundedSemaphore(MAX_UNANSWERED[kind])
        self._waiting: asyncio.Queue[bytes] = asyncio.Queue(1 if kind == PICTURE else 5)

    def put(self, message: bytes) -> None:
        if self._waiting.full():
            self._waiting.get_nowait()
        self._waiting.put_nowait(message)

    def answered(self) -> None:
        self._places.release()

    async def send(self, peer: SocketPeer) -> None:
        while await self._places.acquire():
            await peer.socket.send_bytes(await self._waiting.get())


class SocketBroadcast:
    def __init__(self) -> None:
        self._watchers: dict[_Lane, bool] = {}  # whether each takes alpha
        self._listeners: set[_Lane] = set()
        self._worker = Worker("jpeg")

    async def serve(self, peer: SocketPeer, takes_alpha: bool, takes_sound: bool) -> None:
        """Until the viewer leaves, or answers what it was not sent."""
        lanes = [_Lane(PICTURE), _Lane(SOUND)]
        senders = [asyncio.create_task(lane.send(peer)) for lane in lanes]
        self._watchers[lanes[PICTURE]] = takes_alpha
        if takes_sound:
            self._listeners.add(lanes[SOUND])
        try:
            with contextlib.suppress(ValueError, TypeError, IndexError):
                async for message in peer.socket:
                    lanes[int(message.data)].answered()
        finally:
            del self._watchers[lanes[PICTURE]]
            self._listeners.discard(lanes[SOUND])
            await cancel(*senders)

    async def show(self, frame: Frame) -> None:
        stacks = {lane: alpha and is_stacked(frame.rgb) for lane, alpha in self._watchers.items()}
        messages = {each: await self._worker.run(_encoded, frame, each) for each in set(stacks.values())}
        for lane, stacked in stacks.items():
            lane.put(messages[stacked])

    def play(self, sound: Sound) -> None:
        for lane in self._listeners:
            mono = sound.samples.mean(1).astype(np.int16)
            lane.put(HEADER.pack(SOUND, SAMPLE_RATE, sound.time) + mono.tobytes())

    async def close(self) -> None:
        await self._worker.close()


def _encoded(frame: Frame, stacked: bool) -> bytes:
    rgb = stacked_rgb(frame.rgb) if stacked else flattened(frame.rgb)
    _, jpeg = cv2.imencode(
        ".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY]
    )
    return HEADER.pack(PICTURE, 0, frame.time) + jpeg.tobytes()
