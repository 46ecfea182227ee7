"""The review page's other mode: a person rates four ablations. Which is which never reaches the browser."""

from pathlib import Path

from aiohttp import web

from tonguereenact.evaluation.vlm.folder import PICTURES, StudyFolder
from tonguereenact.evaluation.vlm.verdicts import parse_verdict
from tonguereenact_stream import StreamError
from tonguereenact_stream.studio.access import Access, Role
from tonguereenact_stream.studio.routing import Route, guarded_app, static_routes

_LINEUP = "/lineups/{number:[0-9]{1,9}}"


class RatingReview:
    def __init__(self, study: StudyFolder) -> None:
        self._study, self._ratings = study, study.ratings()
        self._lineups = {lineup.number: lineup for lineup in study.lineups()}

    def app(self) -> web.Application:
        routes: list[Route] = [
            *static_routes(Path(__file__).parent, {"/": "rating.html"}),
            (Role.OWNER, "GET", "/lineups", self._listing),
            (Role.OWNER, "GET", f"{_LINEUP}/{{picture:{'|'.join(PICTURES)}}}", self._picture),
            (Role.OWNER, "POST", _LINEUP, self._rate),
        ]
        return guarded_app(routes, Access(None))

    async def _listing(self, _: web.Request) -> web.Response:
        verdicts = {number: verdict.model_dump() for number, verdict in self._ratings.items()}
        return web.json_response(
            [
                {**lineup.model_dump(exclude={"order"}), "verdict": verdicts.get(number)}
                for number, lineup in self._lineups.items()
            ]
        )

    async def _picture(self, request: web.Request) -> web.FileResponse:
        path = self._study.picture(self._number(request), request.match_info["picture"])
        return web.FileResponse(path, headers={"Content-Type": "image/jpeg"})

    async def _rate(self, request: web.Request) -> web.Response:
        number, verdict = self._number(request), parse_verdict(await request.read())
        if verdict is None:
            raise web.HTTPUnprocessableEntity(text="a rating answers all four criteria, as JSON")
        try:
            self._study.save_rating(number, verdict)
        except (OSError, StreamError) as error:
            raise web.HTTPInsufficientStorage(text=str(error)) from error
        self._ratings[number] = verdict
        return web.Response(status=204)

    def _number(self, request: web.Request) -> int:
        if (number := int(request.match_info["number"])) not in self._lineups:
            raise web.HTTPNotFound(text="there is no such frame")
        return number
