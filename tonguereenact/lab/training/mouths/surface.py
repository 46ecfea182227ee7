"""The pixels being drawn, and small tools for drawing on them. Pictures are float32 RGB in 0..1."""

from dataclasses import dataclass

import cv2
import numpy as np

from tonguereenact.tongue.layout import LIP_AT, SPAN

Random = np.random.Generator


@dataclass(frozen=True)
class Surface:
    x: np.ndarray  # (S, S): each pixel's place in mouth coordinates
    y: np.ndarray
    pixel: float  # a pixel's width in them

    @classmethod
    def window(
        cls, side: int, zoom: float = 1, turn: float = 0, shift: tuple[float, ...] = (0, 0)
    ) -> "Surface":
        """The mouth window, or one that is a little off, as a tracker's is."""
        centres = (np.arange(side, dtype=np.float32) + 0.5) / side
        x, y = np.meshgrid((centres - LIP_AT[0]) * SPAN / zoom, (centres - LIP_AT[1]) * SPAN / zoom)
        cos, sin = float(np.cos(turn)), float(np.sin(turn))
        return cls(cos * x - sin * y + shift[0], sin * x + cos * y + shift[1], SPAN / zoom / side)

    def cover(self, depth: np.ndarray) -> np.ndarray:
        """How much of each pixel a shape covers, from how far inside the shape its centre lies."""
        return unit(depth / self.pixel + 0.5)

    def blur(self, picture: np.ndarray, radius: float) -> np.ndarray:
        return cv2.GaussianBlur(picture, (0, 0), max(radius / self.pixel, 0.3))

    def shift(self, picture: np.ndarray, right: float, down: float) -> np.ndarray:
        matrix = np.array([[1, 0, right / self.pixel], [0, 1, down / self.pixel]])
        return cv2.warpAffine(picture, matrix, picture.shape[1::-1])


def unit(values: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(values, 0), 1)


def as_bytes(values: np.ndarray) -> np.ndarray:
    return (unit(values) * 255 + 0.5).astype(np.uint8)


def smoothstep(values: np.ndarray, start: float, end: float) -> np.ndarray:
    along = unit((values - start) / (end - start))
    return along * along * (3 - 2 * along)


def rgb(plane: np.ndarray) -> np.ndarray:
    """(H, W) -> (H, W, 3). Far quicker than letting numpy broadcast over the last axis."""
    return cv2.cvtColor(plane.astype(np.float32, copy=False), cv2.COLOR_GRAY2RGB)


def paint(plane: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """(H, W) strengths of one colour -> (H, W, 3)."""
    return cv2.merge([plane * float(channel) for channel in colour]).astype(np.float32, copy=False)


def tinted(picture: np.ndarray, colour: np.ndarray) -> np.ndarray:
    return cv2.transform(picture, np.diag(colour))


def over(back: np.ndarray, front: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return back + (front - back) * rgb(alpha)


def mottle(random: Random, side: int, cells: int) -> np.ndarray:
    """(side, side) smooth noise of about unit size, with `cells` blotches across."""
    noise = random.standard_normal((cells, cells), np.float32)
    return cv2.resize(noise, (side, side), interpolation=cv2.INTER_CUBIC)
