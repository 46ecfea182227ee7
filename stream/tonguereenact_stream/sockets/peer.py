"""One WebSocket, and what is said on it.

A binary message is a HEADER and then a JPEG, or mono 16-bit samples. Its receiver answers with the kind's
number as text once it has dealt with it. A sender with too many unanswered drops what comes next, so no delay
builds up in TCP's buffers.
"""

import asyncio
import contextlib
import secrets
import struct

from aiohttp import WSCloseCode, web

PROTOCOL = "tonguereenact.1"
HEADER = struct.Struct("<IId")  # the kind, the sample rate, and seconds on the sender's clock
PICTURE, SOUND = range(2)
MAX_UNANSWERED = {PICTURE: 2, SOUND: 25}
MAX_MESSAGE_BYTES = 8_000_000
REFUSED = 4000  # closes a socket, with a reason to show
_HEARTBEAT_SECONDS, _CLOSING_SECONDS = 10, 1


class SocketPeer:
    def __init__(self, max_message_bytes: int) -> None:
        self.id = secrets.token_urlsafe(16)
        self.socket = web.WebSocketResponse(
            protocols=[PROTOCOL], heartbeat=_HEARTBEAT_SECONDS, compress=False, max_msg_size=max_message_bytes
        )
        self.refusal = ""
        self._ended = asyncio.Event()

    async def wait_until_gone(self) -> None:
        await self._ended.wait()

    def end(self) -> None:
        self._ended.set()

    async def close(self) -> None:
        self.end()
        code = REFUSED if self.refusal else WSCloseCode.OK
        with contextlib.suppress(TimeoutError, ConnectionError):
            async with asyncio.timeout(_CLOSING_SECONDS):
                await self.socket.close(code=code, message=self.refusal.encode())
