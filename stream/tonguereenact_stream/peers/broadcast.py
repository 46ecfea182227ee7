"""The sink for all WebRTC viewers. A frame is encoded once for each codec in use, however many watch."""

import math
import time
from collections.abc import Collection
from dataclasses import dataclass, field

from aiortc import RTCRtpSender

from tonguereenact_stream.media import Frame, Sound
from tonguereenact_stream.peers.descriptions import video_codec
from tonguereenact_stream.peers.encoders import VIDEO_CODECS, SoundEncoder, VideoEncoder, default_bitrate
from tonguereenact_stream.peers.feed import Feed
from tonguereenact_stream.peers.peer import Peer
from tonguereenact_stream.tasks import Worker

# Everyone gets each keyframe, so one viewer on a bad line must not be able to ask for them without pause.
KEYFRAME_GAP_SECONDS = 0.3


@dataclass
class _Channel:
    feeds: dict[Peer, Feed] = field(default_factory=dict)
    encoder: VideoEncoder | None = None
    last_keyframe: float = -math.inf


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
        self._channels: dict[str, _Channel] = {}
        self._listeners: dict[Peer, Feed] = {}
        self._sound_encoder = SoundEncoder()
        self._worker = Worker("encode")

    def join(self, peer: Peer, feeds: dict[str, Feed], answer: str) -> None:
        self._channels.setdefault(video_codec(answer), _Channel()).feeds[peer] = feeds["video"]
        if "audio" in feeds:
            self._listeners[peer] = feeds["audio"]

    def leave(self, peer: Peer) -> None:
        self._listeners.pop(peer, None)
        for channel in self._channels.values():
            channel.feeds.pop(peer, None)
        self._channels = {codec: channel for codec, channel in self._channels.items() if channel.feeds}

    async def show(self, frame: Frame) -> None:
        for codec, channel in list(self._channels.items()):
            if any(feed.reading for feed in channel.feeds.values()):
                await self._send(frame, codec, channel)

    def play(self, sound: Sound) -> None:
        for packet in self._sound_encoder.encode(sound) if self._listeners else ():
            for feed in self._listeners.values():
                feed.put(packet)

    async def close(self) -> None:
        await self._worker.close()

    async def _send(self, frame: Frame, codec: str, channel: _Channel) -> None:
        if channel.encoder is None:
            channel.encoder = VideoEncoder(codec, frame.size, self._kilobits or default_bitrate(frame.size))
        wanted = any(feed.reading and feed.wants_keyframe for feed in channel.feeds.values())
        keyframe = wanted and time.monotonic() - channel.last_keyframe >= KEYFRAME_GAP_SECONDS
        if keyframe:
            channel.last_keyframe = time.monotonic()
        for packet in await self._worker.run(channel.encoder.encode, frame, keyframe):
            for feed in channel.feeds.values():
                feed.put(packet)
