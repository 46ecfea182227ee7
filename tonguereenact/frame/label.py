"""The small mark that says the picture is synthetic."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tonguereenact.core.runtime import Runtime
from tonguereenact_engines import Array

_TEXT = "AI avatar"
_SMOOTHING = 4


class Label:
    """For pictures of `size`. With none, it leaves them as they are."""

    def __init__(self, runtime: Runtime, size: tuple[int, int] | None) -> None:
        self._blend = runtime.blend
        self._window = [runtime.array(part) for part in _label_window(size)] if size else []

    def __call__(self, picture: Array) -> tuple[Array]:
        return (self._blend(picture, *self._window) if self._window else picture,)


def _label_window(size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """An RGBA window for the `blend` kernel, and the matrix that puts it in the bottom right corner."""
    height = max(round(min(size) * 0.036), 11)
    font = ImageFont.load_default(0.68 * height * _SMOOTHING)
    width = round(font.getlength(_TEXT) / _SMOOTHING + 0.8 * height)
    large = Image.new("RGBA", (width * _SMOOTHING, height * _SMOOTHING))
    draw = ImageDraw.Draw(large)
    draw.rounded_rectangle((0, 0, large.width - 1, large.height - 1), large.height / 2, (0, 0, 0, 130))
    draw.text((large.width / 2, large.height / 2), _TEXT, "white", font, anchor="mm")
    window = np.array(large.reduce(_SMOOTHING), np.float32)
    window[..., 3] /= 255
    inset = height // 2
    return window, np.array([[1, 0, size[0] - width - inset], [0, 1, size[1] - height - inset]], np.float32)
