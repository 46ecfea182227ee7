"""The studio's routes, each with the role that it needs."""

from pathlib import Path

from aiohttp import web

from tonguereenact_stream.studio.access import Access, Role
from tonguereenact_stream.studio.controls import Controls
from tonguereenact_stream.studio.editing import Editing
from tonguereenact_stream.studio.routing import Route, guarded_app, static_routes
from tonguereenact_stream.studio.signalling import Signalling
from tonguereenact_stream.studio.studio import Studio

STATIC = Path(__file__).parent / "static"


def make_app(studio: Studio, access: Access) -> web.Application:
    peers, controls = Signalling(studio.room), Controls(studio, access)
    editing = Editing(studio, controls)
    routes: list[Route] = [
        *static_routes(STATIC, {"/": "studio.html", "/watch": "watch.html"}),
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
        (Role.OWNER, "POST", "/api/editor", editing.open),
        (Role.OWNER, "POST", "/api/editor/{id}/preview", editing.preview),
        (Role.OWNER, "POST", "/api/editor/{id}/save", editing.save),
        (Role.OWNER, "GET", "/api/recording", controls.last_recording),
    ]
    return guarded_app(routes, access)
