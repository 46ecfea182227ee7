"""The small mark that says the picture is synthetic."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_TEXT = "AI avatar"
_SMOOTHING = 4


def label_window(size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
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
