"""Sends the picture to a media server by WHIP, and connects again when the line drops."""

import asyncio
import base64
import contextlib
import logging
from collections.abc import AsyncIterator, Sequence
from http import HTTPStatus

import aiohttp
from aiortc import RTCIceServer
from yarl import URL

from tonguereenact_stream.errors import StreamError, reason
from tonguereenact_stream.media import Frame, Sound
from tonguereenact_stream.peers.broadcast import Broadcast, add_feeds
from tonguereenact_stream.peers.descriptions import MAX_SDP_BYTES, BadDescription
from tonguereenact_stream.peers.peer import Peer
from tonguereenact_stream.tasks import cancel

logger = logging.getLogger(__name__)

RETRY_SECONDS = 2.0
REQUEST_SECONDS = 15.0
MAX_REDIRECTS = 10
_REDIRECTS = (HTTPStatus.TEMPORARY_REDIRECT, HTTPStatus.PERMANENT_REDIRECT)  # the others turn POST into GET


class Publisher:
    def __init__(
        self,
        url: str,
        token: str | None,
        ice_servers: Sequence[RTCIceServer],
        kilobits: int | None,
        *,
        sound: bool,
    ) -> None:
        self._url = _checked(url)
        self._place = f"{self._url.host}:{self._url.port}"  # the rest may hold a stream key
        if token and not (token.isascii() and token.isprintable()):
            raise StreamError(
                "the publishing token holds a line break or a letter outside ASCII; copy it again"
            )
        if token and self._url.user:
            raise StreamError("the media server is given both a token and a password; leave one out")
        self._headers = _authorization(self._url, token)
        self._url = self._endpoint = self._url.with_user(None)  # the endpoint is where redirects last led
        self._ice_servers = ice_servers
        self._kinds = ["video", "audio"] if sound else ["video"]
        self._broadcast = Broadcast(kilobits)
        self._peer: Peer | None = None
        self._resource: URL | None = None
        self._keeper: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        """Servers wait only seconds for the first picture, so call this when pictures are about to flow."""
        await self._open()
        self._keeper = asyncio.create_task(self._stay_connected())

    async def show(self, frame: Frame) -> None:
        if self._keeper and self._keeper.done():
            self._keeper.result()
        await self._broadcast.show(frame)

    def play(self, sound: Sound) -> None:
        self._broadcast.play(sound)

    async def close(self) -> None:
        if self._keeper:
            await cancel(self._keeper)
        await self._hang_up()
        await self._broadcast.close()

    async def _open(self) -> None:
        peer = self._peer = Peer(self._ice_servers)
        feeds = add_feeds(peer, self._kinds)
        answer = await self._post(await peer.describe(await peer.connection.createOffer()))
        try:
            await peer.accept(answer, "answer")
            self._broadcast.join(peer, feeds, answer)
        except BadDescription as error:
            raise StreamError(f"{self._place} gave no usable WHIP answer; check the address") from error
        await peer.wait_until_open()
        if peer.connection.connectionState != "connected":
            raise StreamError(
                f"no media gets through to {self._place}; open its UDP port, or add --ice-server"
            )

    async def _stay_connected(self) -> None:
        while self._peer:
            await self._peer.wait_until_gone()
            logger.warning("the line to %s dropped; connecting again", self._place)
            while True:
                await self._hang_up()
                with contextlib.suppress(StreamError):
                    await self._open()
                    break
                await asyncio.sleep(RETRY_SECONDS)

    async def _post(self, offer: str) -> str:
        try:
            async with self._posted(offer) as reply:
                if reply.status != HTTPStatus.CREATED:
                    cure = "check the token" if reply.status in (401, 403) else "check the WHIP address"
                    raise StreamError(f"{self._place} refused the stream (HTTP {reply.status}); {cure}")
                if "Location" in reply.headers:
                    self._resource = reply.url.join(URL(reply.headers["Location"]))
                answer = b""
                while len(answer) < MAX_SDP_BYTES and (part := await reply.content.readany()):
                    answer += part
                return answer.decode(errors="replace")
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            cause = reason(error) if isinstance(error, OSError) else type(error).__name__
            raise StreamError(
                f"cannot reach {self._place} ({cause}); check the address and the server"
            ) from error

    @contextlib.asynccontextmanager
    async def _posted(self, offer: str) -> AsyncIterator[aiohttp.ClientResponse]:
        """The last reply. RFC 9725 has servers redirect to other hosts; aiohttp would drop the token."""
        headers = {**self._headers, "Content-Type": "application/sdp"}
        url, timeout = self._url, aiohttp.ClientTimeout(REQUEST_SECONDS)
        for _ in range(1 + MAX_REDIRECTS):
            async with aiohttp.request(
                "POST", url, data=offer, headers=headers, timeout=timeout, allow_redirects=False
            ) as reply:
                if reply.status not in _REDIRECTS or "Location" not in reply.headers:
                    self._endpoint = url
                    yield reply
                    return
                onward = url.join(URL(reply.headers["Location"]))
            if self._headers and url.scheme == "https" and onward.scheme != "https":
                raise StreamError(
                    f"{self._place} redirects from https to http, where anyone could read the token; "
                    "ask its owner for an https address"
                )
            url = onward
        raise StreamError(f"{self._place} redirects without end; check the WHIP address")

    async def _hang_up(self) -> None:
        peer, resource, self._peer, self._resource = self._peer, self._resource, None, None
        try:
            if resource:
                await self._delete(resource)
        finally:
            if peer:
                self._broadcast.leave(peer)
                await peer.close()

    async def _delete(self, resource: URL) -> None:
        trusted = resource.origin() in (self._url.origin(), self._endpoint.origin())  # these know the secret
        headers, timeout = self._headers if trusted else {}, aiohttp.ClientTimeout(RETRY_SECONDS)
        with contextlib.suppress(
            aiohttp.ClientError, TimeoutError
        ):  # the server times the session out itself
            async with aiohttp.request("DELETE", resource, headers=headers, timeout=timeout):
                pass


def _authorization(url: URL, token: str | None) -> dict[str, str]:
    if url.user:
        secret = base64.b64encode(f"{url.user}:{url.password or ''}".encode()).decode()
        return {"Authorization": f"Basic {secret}"}
    return {"Authorization": f"Bearer {token}"} if token else {}


def _checked(url: str) -> URL:
    with contextlib.suppress(ValueError):
        if (parsed := URL(url)).scheme in ("http", "https") and parsed.host:
            return parsed
    raise StreamError("that is no WHIP address; write it like http://HOST:8889/NAME/whip")
