"""Splatting the frames of one stream, in which only the bands that move are drawn again."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numba
import numpy as np

from tonguereenact_kernels.cpu.splat import BAND, draw_bands, splat
from tonguereenact_kernels.gaussians import MAX_STRETCH, RADIUS, Gaussians

SLACK = 1 / 8  # pixels that a vertex may stray from where it was drawn. H.264 moves in steps twice as large.
_NEARNESS_SLACK, _OPACITY_SLACK = 0.005, 1 / 255
_REACH = RADIUS * MAX_STRETCH

_current: ContextVar["Canvas | None"] = ContextVar("canvas", default=None)


def splat_or_redraw(gaussians: Gaussians, vertices: np.ndarray, background: np.ndarray) -> np.ndarray:
    """On the canvas that is in use, and from nothing if there is none."""
    canvas = _current.get()
    return canvas.draw(gaussians, vertices, background) if canvas else splat(gaussians, vertices, background)


class Canvas:
    """Remembers a picture. Its Gaussians and its background may be replaced, but not changed in place."""

    def __init__(self) -> None:
        self._scene: tuple[Gaussians | None, np.ndarray | None] = None, None
        self._slack = 1.0
        self.redrawn = np.zeros(0, bool)  # by the last frame, for each band

    @contextmanager
    def in_use(self, exact: bool = False) -> Iterator[None]:
        """An `exact` picture is allowed no slack."""
        self._slack = 0.0 if exact else 1.0
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def draw(self, gaussians: Gaussians, vertices: np.ndarray, background: np.ndarray) -> np.ndarray:
        """A new picture, which is the caller's to change."""
        vertices = np.ascontiguousarray(vertices)
        if self._scene[0] is not gaussians or self._scene[1] is not background:
            bands = -(-len(background) // BAND)
            self._picture, self.redrawn = np.empty_like(background, order="C"), np.ones(bands, bool)
            # The poses that the bands show. Each keeps at most one, and the new frame takes a free place.
            self._poses, self._shown = (
                np.empty((bands + 1, *vertices.shape), np.float32),
                np.zeros(bands, int),
            )
            self._poses[0] = vertices
        else:
            self.redrawn = _update(gaussians.corners, vertices, self._poses, self._shown, self._slack)
        self._scene = None, None  # in case drawing fails halfway
        draw_bands(gaussians, vertices, background, self._picture, np.flatnonzero(self.redrawn))
        self._scene = gaussians, background
        return self._picture.copy()


@numba.njit(cache=True, nogil=True)
def _update(
    corners: np.ndarray, vertices: np.ndarray, poses: np.ndarray, shown: np.ndarray, slack: float
) -> np.ndarray:
    """The bands that must be drawn again, which are noted as showing these vertices."""
    stale, used = np.zeros(len(shown), np.bool_), np.zeros(len(poses), np.bool_)
    moved = np.empty(len(vertices), np.bool_)
    for number in shown:
        if used[number]:
            continue
        used[number], pose = True, poses[number]
        for v in range(len(vertices)):
            dx, dy = vertices[v, 0] - pose[v, 0], vertices[v, 1] - pose[v, 1]
            nearer, clearer = vertices[v, 2] - pose[v, 2], vertices[v, 3] - pose[v, 3]
            moved[v] = not (
                dx * dx + dy * dy <= slack * SLACK**2
                and abs(nearer) <= slack * _NEARNESS_SLACK * pose[v, 2]
                and abs(clearer) <= slack * _OPACITY_SLACK
            )
        for t in range(len(corners)):
            i, j, k = corners[t, 0], corners[t, 1], corners[t, 2]
            if moved[i] or moved[j] or moved[k]:
                ys = vertices[i, 1], vertices[j, 1], vertices[k, 1], pose[i, 1], pose[j, 1], pose[k, 1]
                first, last = 0, len(shown) - 1
                if abs(ys[0] + ys[1] + ys[2] + ys[3] + ys[4] + ys[5]) < 1e9:
                    first, last = (
                        max(int((min(ys) - _REACH) / BAND), 0),
                        min(int((max(ys) + _REACH) / BAND), last),
                    )
                for band in range(first, last + 1):
                    stale[band] |= shown[band] == number
    free = np.argmin(used)
    for v in range(len(vertices)):
        for field in range(vertices.shape[1]):
            poses[free, v, field] = vertices[v, field]
    for band in range(len(shown)):
        shown[band] = free if stale[band] else shown[band]
    return stale
