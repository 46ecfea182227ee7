"""The review page's routes. Each verdict is saved at once, beside the labels that it overrules."""

from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from aiohttp import web
from PIL import Image

from tonguereenact.errors import InputError
from tonguereenact.tongue.strata import SIZES, strata
from tonguereenact.training.labels import (
    ACCEPTED,
    REJECTED_IN_REVIEW,
    Label,
    labels_of,
    load_labels,
    reviewed_path,
    save_labels,
)
from tonguereenact_stream.studio.access import Access, Role
from tonguereenact_stream.studio.routing import Route, guarded_app, static_routes

_VERDICTS = {"accept": ACCEPTED, "reject": REJECTED_IN_REVIEW}


class Review:
    def __init__(self, run: Path) -> None:
        self._labels = list(labels_of(run).values())
        if not self._labels:
            raise InputError(
                f"{str(run)!r} holds no labels: name the output folder of `train` or `vlm-frames`"
            )
        self._path = reviewed_path(run)
        self._reviewed = {label.name: label for label in load_labels(self._path)}

    def app(self) -> web.Application:
        routes: list[Route] = [
            *static_routes(Path(__file__).parent, {"/": "review.html"}),
            (Role.OWNER, "GET", "/labels", self._listing),
            (Role.OWNER, "GET", "/labels/{index:[0-9]{1,9}}/{part:picture|mask}", self._picture),
            (Role.OWNER, "POST", "/labels/{index:[0-9]{1,9}}/{verdict:accept|reject}", self._decide),
        ]
        return guarded_app(routes, Access(None))

    async def _listing(self, _: web.Request) -> web.Response:
        sizes = strata([np.count_nonzero(label.mask) for label in self._labels])
        return web.json_response(
            [
                {
                    "name": label.name,
                    "size": SIZES[size],
                    "verdict": label.verdict,
                    "reviewed": label.name in self._reviewed,
                }
                for label, size in zip(self._labels, sizes, strict=True)
            ]
        )

    async def _picture(self, request: web.Request) -> web.Response:
        label = self._labels[self._index(request)]
        # The mask is its picture's opacity, so that the page can paint on it.
        pixels = (
            label.picture[..., ::-1]
            if request.match_info["part"] == "picture"
            else cv2.merge([label.mask] * 4)
        )
        return web.Response(body=cv2.imencode(".png", pixels)[1].tobytes(), content_type="image/png")

    async def _decide(self, request: web.Request) -> web.Response:
        """The body, if there is one, is the corrected mask."""
        index, body = self._index(request), await request.read()
        label = self._labels[index]._replace(verdict=_VERDICTS[request.match_info["verdict"]])
        label = label._replace(mask=_painted(body, label)) if body else label
        try:
            save_labels(self._path, list((self._reviewed | {label.name: label}).values()))
        except OSError as error:
            raise web.HTTPInsufficientStorage(text=f"cannot save the verdict: {error.strerror}") from error
        self._labels[index] = self._reviewed[label.name] = label
        return web.json_response({"verdict": label.verdict, "reviewed": True})

    def _index(self, request: web.Request) -> int:
        if (index := int(request.match_info["index"])) >= len(self._labels):
            raise web.HTTPNotFound(text="there is no such label")
        return index


def _painted(png: bytes, label: Label) -> np.ndarray:
    try:
        image = Image.open(BytesIO(png), formats=["PNG"])
        if image.size != label.mask.shape:
            raise ValueError("another size")
        return np.array(image.getchannel("A"))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise web.HTTPUnprocessableEntity(text="a mask is a transparent PNG of its picture's size") from error
