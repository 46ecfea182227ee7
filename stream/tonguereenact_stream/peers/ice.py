"""The STUN and TURN servers that the user names. There is no default one."""

import functools
import logging
import re
from collections.abc import Iterable
from urllib.parse import unquote

from aiortc import RTCIceServer
from aiortc.rtcicetransport import parse_stun_turn_uri

from tonguereenact_stream.errors import StreamError

logger = logging.getLogger(__name__)

_URL = re.compile(r"(?P<scheme>stun|turns?):(?://)?(?:(?P<user>[^:]+):(?P<password>.+)@)?(?P<place>[^@\s/]+)")


def parse_ice_servers(urls: Iterable[str]) -> list[RTCIceServer]:
    return [_parse(url) for url in urls]


def warn_of_silent_servers(servers: Iterable[RTCIceServer], sdp: str) -> None:
    """aiortc passes over a server that does not answer, or refuses the password, without a word."""
    for server in servers:
        if (" typ relay" if server.username else " typ srflx") not in sdp:
            _warn_once(str(server.urls))


@functools.cache
def _warn_once(url: str) -> None:
    logger.warning("%s gave no address, so distant peers may not connect; check it and its password", url)


def _parse(url: str) -> RTCIceServer:
    # The message leaves the address out, since it may hold a password.
    refusal = StreamError(
        "that is no ICE server; write stun:HOST[:PORT] or turn[s]:USER:PASSWORD@HOST[:PORT]"
    )
    match = _URL.fullmatch(url)
    if not match or (match["scheme"] == "stun") == bool(match["user"]):
        raise refusal
    address = f"{match['scheme']}:{match['place']}"
    try:
        port = parse_stun_turn_uri(address)["port"]
    except ValueError as error:
        raise refusal from error
    if not 0 < port < 65536:
        raise refusal
    if match["user"]:
        return RTCIceServer(address, unquote(match["user"]), unquote(match["password"]))
    return RTCIceServer(address)
