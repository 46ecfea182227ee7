"""The portraits that the user has dropped in. They stay in memory: a name is only ever a caption."""

import base64
import secrets
from dataclasses import dataclass, field
from typing import Any

import cv2

from tonguereenact_stream.media import Picture
from tonguereenact_stream.pictures import flattened

MAX_PORTRAITS = 12
MAX_NAME_LETTERS = 120
THUMBNAIL_SIDE = 128


@dataclass
class PortraitFile:
    name: str
    data: bytes
    thumbnail: str = ""
    face: int | None = None
    fit: dict[str, Any] | None = None  # one from the command line, until the editor saves another
    framing: dict[str, Any] = field(default_factory=dict)  # as `set_framing` takes it
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    def __post_init__(self) -> None:
        self.name = "".join(filter(str.isprintable, self.name))[:MAX_NAME_LETTERS] or "Portrait"


def thumbnail(rgb: Picture) -> str:
    height, width = rgb.shape[:2]
    side = min(height, width)
    top, left = (height - side) // 2, (width - side) // 2
    return data_url(rgb[top : top + side, left : left + side], THUMBNAIL_SIDE)


def data_url(picture: Picture, longest: int) -> str:
    """A page can show this whatever the upload's format was."""
    size = [max(round(side * min(longest / max(picture.shape), 1)), 1) for side in picture.shape[1::-1]]
    small = cv2.resize(flattened(picture), size, interpolation=cv2.INTER_AREA)
    _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(small, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 88])
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()
