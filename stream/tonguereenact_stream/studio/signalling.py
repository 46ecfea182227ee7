"""WHIP in and WHEP out: an offer is posted, and the session ends with a DELETE of its address."""

from collections.abc import Awaitable, Callable
from functools import partial

from aiohttp import web

from tonguereenact_stream.peers.descriptions import MAX_SDP_BYTES, BadDescription
from tonguereenact_stream.peers.peer import Peer
from tonguereenact_stream.studio.requests import read_body
from tonguereenact_stream.studio.room import Room, RoomFull

SDP = "application/sdp"


class Signalling:
    def __init__(self, room: Room) -> None:
        self._room = room

    async def whip(self, request: web.Request) -> web.Response:
        return await _answer(request, self._room.admit_driver)

    async def whep(self, request: web.Request) -> web.Response:
        takes_alpha = request.query.get("alpha") == "stacked"
        return await _answer(request, partial(self._room.admit_viewer, takes_alpha=takes_alpha))

    async def end_whip(self, request: web.Request) -> web.Response:
        driver = self._room.driver
        return await self._end(driver if driver and driver.id == request.match_info["id"] else None)

    async def end_whep(self, request: web.Request) -> web.Response:
        return await self._end(self._room.viewers.get(request.match_info["id"]))

    async def ice_servers(self, _: web.Request) -> web.Response:
        """As RTCPeerConnection takes them."""
        servers = [
            {key: value for key, value in vars(server).items() if value} for server in self._room.ice_servers
        ]
        return web.json_response(servers)

    async def _end(self, peer: Peer | None) -> web.Response:
        if peer is None:
            raise web.HTTPNotFound(text="there is no such session")
        await self._room.dismiss(peer)
        return web.Response()


async def _answer(request: web.Request, admit: Callable[[str], Awaitable[tuple[str, str]]]) -> web.Response:
    if request.content_type != SDP:
        raise web.HTTPUnsupportedMediaType(text=f"send the offer as {SDP}")
    offer = (await read_body(request, MAX_SDP_BYTES)).decode(errors="replace")
    try:
        session, answer = await admit(offer)
    except BadDescription as error:
        raise web.HTTPBadRequest(text=str(error)) from error
    except RoomFull as error:
        raise web.HTTPTooManyRequests(text=str(error), headers={"Retry-After": "5"}) from error
    location = f"{request.path}/{session}"
    return web.Response(status=201, body=answer.encode(), content_type=SDP, headers={"Location": location})
