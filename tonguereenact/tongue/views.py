"""Squares wider than the mouth window, which turn and scale with it. Imports no torch."""

from typing import NamedTuple

import numpy as np

from tonguereenact.tongue.layout import LIP_AT, SIDE, SPAN

CUTOUT_SPAN = 2.0  # in face sizes: wider than the window, which is moved about in it
CUTOUT_CORNER = (-1.0, -0.75)  # in face sizes from the upper lip
HEAD_SIDE = 512  # at the window's scale, it frames a head as the paper's pictures do
HEAD_MARGINS = (160, 160, 256, 64)  # from the window out to it: left, right, top, bottom


class View(NamedTuple):
    """In the pixels of the mouth window."""

    left: float
    top: float
    span: float

    def matrix(self, window: np.ndarray, side: int) -> np.ndarray:
        """From the pixels of this view, `side` across, to wherever the window's (2, 3) matrix leads."""
        step = self.span / side
        return window @ np.array([[step, 0, self.left], [0, step, self.top], [0, 0, 1]], np.float32)

    def window(self, side: int) -> np.ndarray:
        """(2, 3) from the window's pixels to those of this view, `side` across."""
        return np.array([[1, 0, -self.left], [0, 1, -self.top]], np.float32) * (side / self.span)


_FACE = SIDE / SPAN
CUTOUT = View(
    LIP_AT[0] * SIDE + CUTOUT_CORNER[0] * _FACE,
    LIP_AT[1] * SIDE + CUTOUT_CORNER[1] * _FACE,
    CUTOUT_SPAN * _FACE,
)
HEAD = View(-HEAD_MARGINS[0], -HEAD_MARGINS[2], HEAD_SIDE)
