"""The sink for all WebRTC viewers. A frame is encoded once for each codec in use, however many watch."""

import math
import time
from collections.abc import Collection
from dataclasses import dataclass

from aiortc import RTCRtpSender

from tonguereenact_stream.colour import is_stacked
from tonguereenact_stream.media import Frame, Size, Sound
from tonguereenact_stream.peers.descriptions import video_codec
from tonguereenact_stream.peers.encoders import VIDEO_CODECS, SoundEncoder, VideoEncoder, default_bitrate
from tonguereenact_stream.peers.feed import Feed
from tonguereenact_stream.peers.peer import Peer
from tonguereenact_stream.tasks import Worker

# Everyone gets each keyframe, so one viewer on a bad line must not be able to ask for them without pause.
KEYFRAME_GAP_SECONDS = 0.3

_Kind = tuple[str, Size, bool]  # the codec, the size, and whether it is stacked


@dataclass
class _Channel:
    encoder: VideoEncoder
    last_keyframe: float = -math.inf


@dataclass
class _Viewer:
    feed: Feed
    codec: str
    takes_alpha: bool
    channel: _Channel | None = None


def add_feeds(peer: Peer, kinds: Collection[str]) -> dict[str, Feed]:
    """Before negotiation: give the peer a track of each kind, limited to the codecs that we encode."""
    feeds = {kind: Feed(kind) for kind in ("video", "audio") if kind in kinds}
    for kind, feed in feeds.items():
        transceiver = peer.connection.addTransceiver(feed, "sendonly")
        known = RTCRtpSender.getCapabilities(kind).codecs
        wanted = [*VIDEO_CODECS, "video/rtx", "audio/opus"]
        transceiver.setCodecPreferences([c for name in wanted for c in known if c.mimeType.lower() == name])
        # aiortc has no public way to hear that the receiver has lost its picture.
        transceiver.sender._send_keyframe = feed.request_keyframe  # type: ignore[method-assign]
    return feeds


class Broadcast:
    def __init__(self, kilobits: int | None = None) -> None:
        self._kilobits = kilobits
        self._viewers: dict[Peer, _Viewer] = {}
        self._channels: dict[_Kind, _Channel] = {}
        self._start: float | None = None  # shared, so that time goes on for a viewer who changes channel
        self._listeners: dict[Peer, Feed] = {}
        self._sound_encoder = SoundEncoder()
        self._worker = Worker("encode")

    def join(self, peer: Peer, feeds: dict[str, Feed], answer: str, takes_alpha: bool = False) -> None:
        self._viewers[peer] = _Viewer(feeds["video"], video_codec(answer), takes_alpha)
        if "audio" in feeds:
            self._listeners[peer] = feeds["audio"]

    def leave(self, peer: Peer) -> None:
        self._listeners.pop(peer, None)
        self._viewers.pop(peer, None)
        if not self._viewers:
            self._channels, self._start = {}, None

    async def show(self, frame: Frame) -> None:
        stacked = is_stacked(frame.rgb)
        audiences: dict[_Kind, list[_Viewer]] = {}
        for viewer in self._viewers.values():
            if viewer.feed.reading:
                kind = viewer.codec, frame.size, stacked and viewer.takes_alpha
                audiences.setdefault(kind, []).append(viewer)
        self._channels = {kind: self._channels.get(kind) or self._open(frame, *kind) for kind in audiences}
        for kind, channel in list(self._channels.items()):
            await self._send(frame, channel, audiences[kind])

    def play(self, sound: Sound) -> None:
        for packet in self._sound_encoder.encode(sound) if self._listeners else ():
            for feed in self._listeners.values():
                feed.put(packet)

    async def close(self) -> None:
        await self._worker.close()

    def _open(self, frame: Frame, codec: str, size: Size, stacked: bool) -> _Channel:
        self._start = frame.time if self._start is None else self._start
        kilobits = self._kilobits or default_bitrate(size)
        return _Channel(VideoEncoder(codec, size, kilobits, stacked, self._start))

    async def _send(self, frame: Frame, channel: _Channel, viewers: list[_Viewer]) -> None:
        for viewer in viewers:
            if viewer.channel is not channel:
                viewer.channel = channel
                viewer.feed.restart()
        wanted = any(viewer.feed.wants_keyframe for viewer in viewers)
        keyframe = wanted and time.monotonic() - channel.last_keyframe >= KEYFRAME_GAP_SECONDS
        if keyframe:
            channel.last_keyframe = time.monotonic()
        for packet in await self._worker.run(channel.encoder.encode, frame, keyframe):
            for viewer in viewers:
                viewer.feed.put(packet)
