"""The portraits that the user has dropped in. They stay in memory: a name is only ever a caption."""

import base64
import secrets
from dataclasses import dataclass, field

import cv2

from tonguereenact_stream.media import Picture

MAX_PORTRAITS = 12
MAX_NAME_LETTERS = 120
THUMBNAIL_SIDE = 128


@dataclass
class PortraitFile:
    name: str
    data: bytes
    thumbnail: str = ""
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    def __post_init__(self) -> None:
        self.name = "".join(filter(str.isprintable, self.name))[:MAX_NAME_LETTERS] or "PortraitFile"


def thumbnail(rgb: Picture) -> str:
    """The middle of the picture as a data URL, which a page can show whatever the upload's format was."""
    height, width = rgb.shape[:2]
    side = min(height, width)
    top, left = (height - side) // 2, (width - side) // 2
    square = rgb[top : top + side, left : left + side]
    small = cv2.resize(square, (THUMBNAIL_SIDE, THUMBNAIL_SIDE), interpolation=cv2.INTER_AREA)
    _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(small, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 80])
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()
