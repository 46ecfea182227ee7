"""One WebRTC connection, which ends by itself when the other side goes away."""

import asyncio
import contextlib
import secrets
import time
from collections.abc import Iterator, Sequence

from aiortc import RTCBundlePolicy, RTCConfiguration, RTCIceServer, RTCPeerConnection, RTCSessionDescription

from tonguereenact_stream.errors import StreamError
from tonguereenact_stream.peers.descriptions import BadDescription, video_codec, without_hidden_candidates
from tonguereenact_stream.peers.ice import warn_of_silent_servers

# Every live peer sends at least a report every few seconds.
SILENCE_SECONDS = 15.0
NO_ADDRESS = "WebRTC needs a network address, even on one computer; connect to any network"


class Peer:
    def __init__(self, ice_servers: Sequence[RTCIceServer]) -> None:
        self.id = secrets.token_urlsafe(16)
        # Always a list: left unset, aiortc asks Google's STUN server.
        settings = RTCConfiguration(list(ice_servers), bundlePolicy=RTCBundlePolicy.MAX_BUNDLE)
        self.connection = RTCPeerConnection(settings)
        self._ice_servers = ice_servers
        self.connection.on("connectionstatechange", self._on_state)
        self._settled = asyncio.Event()
        self._ended = asyncio.Event()

    async def answer(self, offer: str) -> str:
        await self.accept(offer, "offer")
        with _blaming("offer"):
            answer = await self.connection.createAnswer()
        video_codec(answer.sdp)
        return await self.describe(answer)

    async def accept(self, sdp: str, kind: str) -> None:
        description = RTCSessionDescription(without_hidden_candidates(sdp), kind)
        with _blaming(kind):
            await self.connection.setRemoteDescription(description)

    async def describe(self, description: RTCSessionDescription) -> str:
        """Our side of the session, with all its candidates."""
        await self.connection.setLocalDescription(description)
        sdp = self.connection.localDescription.sdp
        if "a=candidate:" not in sdp:
            raise StreamError(NO_ADDRESS)
        warn_of_silent_servers(self._ice_servers, sdp)
        return sdp

    async def wait_until_gone(self) -> None:
        """Returns when the connection closes, fails, never opens or falls silent."""
        heard, last_heard = 0, time.monotonic()
        while time.monotonic() - last_heard < SILENCE_SECONDS:
            try:
                await asyncio.wait_for(self._ended.wait(), SILENCE_SECONDS / 10)
                return
            except TimeoutError:
                reports = (await self.connection.getStats()).values()
                packets = sum(report.packetsReceived for report in reports if report.type == "transport")
                if packets != heard:
                    heard, last_heard = packets, time.monotonic()

    async def wait_until_open(self) -> None:
        """Returns when the connection opens, or when it is clear that it will not."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._settled.wait(), SILENCE_SECONDS)

    def end(self) -> None:
        """Have `wait_until_gone` return, so that whoever waits there closes the connection."""
        self._ended.set()
        self._settled.set()

    async def close(self) -> None:
        self.end()
        await self.connection.close()

    def _on_state(self) -> None:
        if self.connection.connectionState == "connected":
            self._settled.set()
        elif self.connection.connectionState in ("failed", "closed"):
            self.end()


@contextlib.contextmanager
def _blaming(kind: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # aiortc has no one type for a description that it cannot use
        raise BadDescription(f"the {kind} cannot be used ({error}); send H.264 or VP8, and Opus") from error
