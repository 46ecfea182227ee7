"""Placing and drawing whole pictures."""

import cv2
import numpy as np

from tonguereenact_stream.media import Picture, Size


def has_alpha(picture: Picture) -> bool:
    return picture.shape[2] == 4


def flattened(picture: Picture) -> Picture:
    """RGB, for an output with no alpha: what is transparent lies over black."""
    if not has_alpha(picture):
        return picture
    return cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGBA2mRGBA), cv2.COLOR_RGBA2RGB)


def with_alpha(picture: Picture) -> Picture:
    return picture if has_alpha(picture) else cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA)


def letterbox(rgb: Picture, size: Size, fill: tuple[float, ...] = (0, 0, 0)) -> Picture:
    """The whole picture, as large as fits, centred on a plain colour."""
    height, width = rgb.shape[:2]
    if (width, height) == size:
        return rgb
    scale = min(size[0] / width, size[1] / height)
    width, height = max(1, round(width * scale)), max(1, round(height * scale))
    scaled = cv2.resize(rgb, (width, height), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    right, bottom = size[0] - width - left, size[1] - height - top
    return cv2.copyMakeBorder(scaled, top, bottom, left, right, cv2.BORDER_CONSTANT, value=fill)


def card(text: str, size: Size) -> Picture:
    """One line of text on a dark ground."""
    picture = np.full((size[1], size[0], 3), (22, 20, 26), np.uint8)
    font, scale, thickness = cv2.FONT_HERSHEY_SIMPLEX, size[0] / 900, max(1, size[0] // 640)
    (width, height), _ = cv2.getTextSize(text, font, scale, thickness)
    origin = (size[0] - width) // 2, (size[1] + height) // 2
    cv2.putText(picture, text, origin, font, scale, (236, 232, 240), thickness, cv2.LINE_AA)
    return picture
