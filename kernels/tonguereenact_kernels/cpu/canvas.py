"""Splatting the frames of one stream, in which only the tiles that move are drawn again."""

import math
import operator
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from tonguereenact_kernels.cpu.jit import kernel
from tonguereenact_kernels.cpu.layers import TILE, inner
from tonguereenact_kernels.cpu.sheets import repaint, sheets_of
from tonguereenact_kernels.cpu.splat import draw_tiles, splat, tiles_of
from tonguereenact_kernels.gaussians import FIELDS, LIGHT, MAX_STRETCH, RADIUS, Gaussians

SLACK = 1 / 8  # pixels that a vertex may stray from where it was drawn. H.264 moves in steps twice as large.
_NEARNESS_SLACK, _OPACITY_SLACK, _SHADE_SLACK = 0.005, 1 / 255, 1 / 255
_REACH = RADIUS * MAX_STRETCH
_WILD = 1e9
_GATHERED = 1e-6  # as a drift: more than none, so that an exact picture draws it again
_SPARE_PICTURES = 3

current: ContextVar["Canvas | None"] = ContextVar("canvas", default=None)


def splat_or_redraw(gaussians: Gaussians, vertices: np.ndarray, background: np.ndarray) -> np.ndarray:
    """On the canvas that is in use, and from nothing if there is none."""
    canvas = current.get()
    return canvas.draw(gaussians, vertices, background) if canvas else splat(gaussians, vertices, background)


class Canvas:
    """Remembers a picture. Its Gaussians and background may be replaced. A change in place needs `spoil`."""

    def __init__(self) -> None:
        self._scene: tuple[Gaussians | None, np.ndarray | None] = None, None
        self._slack = 1
        self._vertices = np.zeros((0, FIELDS), np.float32)
        self.redrawn = np.zeros((0, 0), bool)  # by the last frame, for each tile

    @contextmanager
    def in_use(self, exact: bool = False) -> Iterator[None]:
        """An `exact` picture is allowed no slack."""
        self._slack = 0 if exact else 1
        token = current.set(self)
        try:
            yield
        finally:
            current.reset(token)

    def spoil(self, gaussians: Gaussians, chosen: np.ndarray, points: np.ndarray) -> None:
        """The chosen Gaussians have new colours. Those among the points are to be drawn again."""
        if self._scene[0] is gaussians:
            repaint(self._sheets, gaussians.values, chosen)
            ends = np.nan_to_num([points.min(0) - TILE / 2, points.max(0) + 3 * TILE / 2]).clip(0, _WILD)
            (left, top), (right, bottom) = ends.astype(int) // TILE
            self._drift[top:bottom, left:right] = np.inf

    def draw(self, gaussians: Gaussians, vertices: np.ndarray, background: np.ndarray) -> np.ndarray:
        """A new picture, which is the caller's to change."""
        vertices = np.array(vertices, order="C")
        if self._scene[0] is not gaussians or self._scene[1] is not background:
            self._picture = np.empty_like(background, order="C")
            self._spares: deque[bytearray] = deque(maxlen=_SPARE_PICTURES)
            self._drift = np.full(tiles_of(background), np.inf, np.float32)  # since each was drawn, in slacks
            self._vertices = vertices
            if not (self._scene[0] and all(map(operator.is_, self._scene[0], gaussians))):
                self._sheets = sheets_of(gaussians)
        self._drift += _longest_steps(self._drift.shape, gaussians.corners, self._vertices, vertices)
        self.redrawn = self._drift > self._slack
        self._scene = None, None  # in case drawing fails halfway
        sheets = self._sheets if self._slack else None
        draw_tiles(gaussians, vertices, background, self._picture, self.redrawn, sheets)
        self._drift[self.redrawn] = _GATHERED * self._slack
        self._scene, self._vertices = (gaussians, background), vertices
        return self._copy()

    def _copy(self) -> np.ndarray:
        """Into the memory of one that has been dropped, since new pages take longer to get than to fill."""
        memory = self._spares.pop() if self._spares else bytearray(self._picture.nbytes)
        picture: np.ndarray = np.ndarray(self._picture.shape, np.uint8, memory)
        weakref.finalize(picture, self._spares.append, memory)
        picture[...] = self._picture
        return picture


def _longest_steps(
    tiles: tuple[int, ...], corners: np.ndarray, before: np.ndarray, now: np.ndarray
) -> np.ndarray:
    """For each tile, among the triangles that reach it, or did."""
    steps, longest = np.empty(len(now), np.float32), np.zeros(tiles, np.float32)
    _measure(corners, before, now, steps, longest)
    return longest


@kernel(error_model="numpy")
def _measure(
    corners: np.ndarray, before: np.ndarray, now: np.ndarray, steps: np.ndarray, longest: np.ndarray
) -> None:
    for v in range(len(now)):
        dx, dy = now[v, 0] - before[v, 0], now[v, 1] - before[v, 1]
        moved = math.sqrt(dx * dx + dy * dy) / SLACK
        nearer = abs(now[v, 2] - before[v, 2]) / (_NEARNESS_SLACK * abs(now[v, 2]) + 1e-9)
        clearer = abs(now[v, 3] - before[v, 3]) / _OPACITY_SLACK
        lighter = 0.0
        for field in range(LIGHT, FIELDS):
            lighter += abs(now[v, field] - before[v, field]) / _SHADE_SLACK
        if not moved + nearer + clearer + lighter < _WILD:
            longest[:] = np.inf
            return
        steps[v] = max(moved, nearer, clearer, lighter)
    for t in range(len(corners)):
        triangle = i, j, k = corners[t, 0], corners[t, 1], corners[t, 2]
        step = max(steps[i], steps[j], steps[k])
        if step > 0:
            left, right = _reached(before, now, triangle, 0, longest.shape[1])
            top, bottom = _reached(before, now, triangle, 1, longest.shape[0])
            for row in range(top, bottom):
                for column in range(left, right):
                    longest[row, column] = max(longest[row, column], step)


@inner
def _reached(
    before: np.ndarray, now: np.ndarray, triangle: tuple[int, int, int], axis: int, tiles: int
) -> tuple[int, int]:
    i, j, k = triangle
    places = before[i, axis], before[j, axis], before[k, axis], now[i, axis], now[j, axis], now[k, axis]
    first, end = (min(places) - _REACH) / TILE, (max(places) + _REACH) / TILE + 1
    return int(min(max(first, 0), tiles)), int(min(max(end, 0), tiles))
