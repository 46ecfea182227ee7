"""The requests that the studio's own page makes. Each change is answered with the new state."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from tonguereenact_stream.protocols import MAX_STRENGTH
from tonguereenact_stream.studio.access import Access
from tonguereenact_stream.studio.portraits import PortraitFile
from tonguereenact_stream.studio.requests import MAX_UPLOAD_BYTES, read_body, read_json
from tonguereenact_stream.studio.studio import CHOICES, FRAMING, STRENGTHS, SWITCHES, Studio

MAX_SETTINGS_BYTES = 1000

_SETTINGS = {
    **dict.fromkeys([*SWITCHES, "virtual_camera", "recording"], (bool,)),
    **dict.fromkeys([*STRENGTHS, "zoom"], (int, float)),
    **dict.fromkeys(["portrait", "background", "framing", *CHOICES], (str,)),
    "pan": (list,),
    "face": (int,),
}
# Nothing else: the processor would take any other text as the path of a file.
_BACKGROUND = re.compile(r"photo|blur|transparent|#[0-9a-fA-F]{6}")


class Controls:
    def __init__(self, studio: Studio, access: Access) -> None:
        self._studio = studio
        self._access = access
        self._uploading = asyncio.Lock()

    async def state(self, _: web.Request) -> web.Response:
        limits = {"viewer_token": self._access.viewer_token, "max_upload_bytes": MAX_UPLOAD_BYTES}
        return web.json_response(self._studio.state() | limits)

    async def change(self, request: web.Request) -> web.Response:
        studio, settings = self._studio, await _read_settings(request)
        if "portrait" in settings:
            await studio.select_portrait(self.portrait(settings["portrait"]))
        if "face" in settings:
            await studio.choose_face(settings["face"])
        if framing := {name: settings[name] for name in FRAMING if name in settings}:
            await studio.set_framing(framing)
        if "background" in settings:
            await studio.set_background(settings["background"])
        if "virtual_camera" in settings:
            await studio.outputs.switch_camera(settings["virtual_camera"])
        if "recording" in settings:
            await studio.outputs.switch_recording(settings["recording"])
        for name in settings.keys() & {*SWITCHES, *STRENGTHS, *CHOICES}:
            setattr(studio.processor, name, settings[name])
        await studio.refresh()
        return await self.state(request)

    async def recalibrate(self, request: web.Request) -> web.Response:
        await asyncio.to_thread(self._studio.processor.recalibrate)
        return await self.state(request)

    async def add_portrait(self, request: web.Request) -> web.Response:
        async with self.upload(request) as data:
            await self._studio.add_portrait(PortraitFile(request.query.get("name", ""), data))
        return await self.state(request)

    async def remove_portrait(self, request: web.Request) -> web.Response:
        self._studio.remove_portrait(self.portrait(request.match_info["id"]))
        return await self.state(request)

    async def set_background(self, request: web.Request) -> web.Response:
        async with self.upload(request) as data:
            await self._studio.set_background(data)
        return await self.state(request)

    async def last_recording(self, _: web.Request) -> web.FileResponse:
        if self._studio.outputs.last_recording is None:
            raise web.HTTPNotFound(text="nothing has been recorded yet")
        return web.FileResponse(self._studio.outputs.last_recording)

    def portrait(self, identity: str) -> PortraitFile:
        if identity not in self._studio.portraits:
            raise web.HTTPNotFound(text="there is no such portrait; add it again")
        return self._studio.portraits[identity]

    @asynccontextmanager
    async def upload(self, request: web.Request) -> AsyncIterator[bytes]:
        if self._uploading.locked():
            raise web.HTTPTooManyRequests(text="another picture is being prepared; try again in a moment")
        async with self._uploading:
            yield await read_body(request, MAX_UPLOAD_BYTES)


async def _read_settings(request: web.Request) -> dict:
    settings = await read_json(request, MAX_SETTINGS_BYTES)
    if not isinstance(settings, dict) or any(
        type(value) not in _SETTINGS.get(key, ()) for key, value in settings.items()
    ):
        raise web.HTTPBadRequest(text=f"send a JSON object with any of {', '.join(_SETTINGS)}")
    if not _BACKGROUND.fullmatch(settings.get("background", "photo")):
        raise web.HTTPBadRequest(text="a background is photo, blur, transparent or a colour such as #00b140")
    if not all(0 <= settings.get(name, 1) <= MAX_STRENGTH for name in STRENGTHS):
        raise web.HTTPBadRequest(text=f"a strength is a number from 0 to {MAX_STRENGTH}")
    for name, choices in CHOICES.items():
        if settings.get(name, choices[0]) not in choices:
            raise web.HTTPBadRequest(text=f"{name} is {' or '.join(choices)}")
    return settings
