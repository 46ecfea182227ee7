"""The studio's routes, each with the role that it needs."""

from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from tonguereenact_stream.errors import StreamError
from tonguereenact_stream.studio.access import Access, Role
from tonguereenact_stream.studio.controls import Controls
from tonguereenact_stream.studio.signalling import Signalling
from tonguereenact_stream.studio.studio import Studio

STATIC = Path(__file__).parent / "static"

# Stated here because Windows' registry often calls a script plain text, which browsers then refuse to run.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none';"
    " frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def make_app(studio: Studio, access: Access) -> web.Application:
    peers, controls = Signalling(studio.room), Controls(studio, access)
    routes: list[tuple[Role, str, str, Handler]] = [
        (Role.ANYONE, "GET", "/", _file(STATIC / "studio.html")),
        (Role.ANYONE, "GET", "/watch", _file(STATIC / "watch.html")),
        *(
            (Role.ANYONE, "GET", f"/static/{p.name}", _file(p))
            for p in STATIC.iterdir()
            if p.suffix in _TYPES
        ),
        (Role.VIEWER, "POST", "/whep", peers.whep),
        (Role.VIEWER, "DELETE", "/whep/{id}", peers.end_whep),
        (Role.VIEWER, "GET", "/api/ice-servers", peers.ice_servers),
        (Role.OWNER, "POST", "/whip", peers.whip),
        (Role.OWNER, "DELETE", "/whip/{id}", peers.end_whip),
        (Role.OWNER, "GET", "/api/state", controls.state),
        (Role.OWNER, "POST", "/api/settings", controls.change),
        (Role.OWNER, "POST", "/api/recalibrate", controls.recalibrate),
        (Role.OWNER, "POST", "/api/portraits", controls.add_portrait),
        (Role.OWNER, "DELETE", "/api/portraits/{id}", controls.remove_portrait),
        (Role.OWNER, "POST", "/api/background", controls.set_background),
        (Role.OWNER, "GET", "/api/recording", controls.last_recording),
    ]
    app = web.Application()
    for role, method, path, handler in routes:
        app.router.add_route(method, path, _guarded(handler, access, role))
    app.on_response_prepare.append(_add_headers)
    return app


def _guarded(handler: Handler, access: Access, role: Role) -> Handler:
    async def handle(request: web.Request) -> web.StreamResponse:
        access.check(request, role)
        try:
            return await handler(request)
        except StreamError as error:
            raise web.HTTPUnprocessableEntity(text=str(error)) from error

    return handle


def _file(path: Path) -> Handler:
    async def handle(_: web.Request) -> web.Response:
        return web.Response(body=path.read_bytes(), content_type=_TYPES[path.suffix], charset="utf-8")

    return handle


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
