"""`serve`: the application behind its page, with a driver and viewers that come over the network."""

import logging
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass
from pathlib import Path

from yarl import URL

from tonguereenact.core.errors import InputError
from tonguereenact.core.paths import cache_dir, studio_dir
from tonguereenact.studio.address import Address, announced, own_token
from tonguereenact.studio.launching import Launch, launched
from tonguereenact.studio.memory import Memory
from tonguereenact.studio.studio import Studio
from tonguereenact.studio.web.page import page_routes
from tonguereenact.studio.web.server import answering, make_app
from tonguereenact_stream.web import tls
from tonguereenact_stream.web.access import Access
from tonguereenact_stream.web.listening import is_loopback, listen, reachable_host

logger = logging.getLogger(__name__)

_PAGES_SECONDS = 3  # for an open page to deliver a pause that was pressed while the server was down


@dataclass(frozen=True)
class Listening:
    host: str
    port: int
    certificate: Path | None = None
    key: Path | None = None
    with_tls: bool = True


@asynccontextmanager
async def serving(launch: Launch, place: Listening) -> AsyncIterator[tuple[Studio, Address]]:
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(listen(place.host, place.port))
        host = reachable_host(place.host, listener)
        context, fingerprint = _tls(place, listener, host)
        url = URL.build(scheme="https" if context else "http", host=host, port=listener.getsockname()[1])
        memory = stack.enter_context(closing(Memory(studio_dir())))
        access = Access(own_token())
        studio = await stack.enter_async_context(launched(launch, memory, _PAGES_SECONDS))
        address = Address(str(url), access.token, fingerprint)
        announce = stack.enter_context(announced(address, memory.is_ours))
        await stack.enter_async_context(studio)
        app = make_app(studio, access, page_routes, announce)
        await stack.enter_async_context(answering(app, listener, context))
        yield studio, address


def _tls(place: Listening, listener: socket.socket, host: str) -> tuple[ssl.SSLContext | None, str | None]:
    """With the certificate's fingerprint."""
    if (place.key and not place.certificate) or (place.certificate and not place.with_tls):
        raise InputError("--key goes with --cert, and --no-tls with neither; leave out what you do not mean")
    if not place.certificate and is_loopback(listener):
        return None, None
    if not place.with_tls:
        logger.warning("without TLS the token travels in the clear, and browsers elsewhere give no camera")
        return None, None
    certificate = place.certificate or tls.own_certificate(cache_dir(), host)
    return tls.server_context(certificate, place.key), tls.fingerprint(certificate)
