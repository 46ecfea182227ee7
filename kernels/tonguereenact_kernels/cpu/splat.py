"""`reference.splat` in numba. Threads share out bands of rows, and a band's sums stay in the cache."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numba
import numpy as np
from numpy import float32

from tonguereenact_kernels.cpu.lanes import add_around, add_scaled, lay_and_clear, load_scaled
from tonguereenact_kernels.gaussians import (
    ALPHA,
    COVER,
    LANES,
    MAX_STRETCH,
    NEARNESS_SQUARINGS,
    RADIUS,
    WEIGHT,
    Gaussians,
)

THREADS = min(os.cpu_count() or 1, 8)
_BAND = 32
_BORDER = 2  # spare cells around a band, so that a 3x3 stamp needs no clipping
_STAMP_REACH = 1.7  # up to here, a 3x3 stamp loses under 0.3% of the falloff's peak
_XX, _XY, _YY, _DENSITY, _REACH_X, _REACH_Y = range(6)

# Everything but "no NaNs": a NaN must fail the range tests that guard memory.
_compiled = numba.njit(cache=True, nogil=True, fastmath={"contract", "arcp", "nsz"}, error_model="numpy")


def splat(
    gaussians: Gaussians, vertices: np.ndarray, background: np.ndarray, threads: int = THREADS
) -> np.ndarray:
    picture = background.copy()
    footprints, rows = _footprints(gaussians.corners, gaussians.per_cell, vertices, picture.shape[1])
    mesh = gaussians.corners, gaussians.layer, gaussians.first, gaussians.barycentric, gaussians.values
    job = *mesh, vertices, footprints, rows, picture, threads
    others = [_pool().submit(_draw_bands, *job, part) for part in range(1, threads)]
    _draw_bands(*job, 0)
    for other in others:
        other.result()
    return picture


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(THREADS - 1, 1), "splat")


@_compiled
def _footprints(
    corners: np.ndarray, per_cell: np.ndarray, vertices: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each triangle, its Gaussians' shape and the rows that they reach: none, if it is not seen."""
    footprints = np.zeros((len(corners), 6), float32)
    rows = np.full((len(corners), 2), -1, float32)
    for t in range(len(corners)):
        i, j, k = corners[t, 0], corners[t, 1], corners[t, 2]
        x0, x1, x2 = vertices[i, 0], vertices[j, 0], vertices[k, 0]
        y0, y1, y2 = vertices[i, 1], vertices[j, 1], vertices[k, 1]
        a = (x1 - x0) * per_cell[t, 0, 0] + (x2 - x0) * per_cell[t, 1, 0]
        b = (x1 - x0) * per_cell[t, 0, 1] + (x2 - x0) * per_cell[t, 1, 1]
        c = (y1 - y0) * per_cell[t, 0, 0] + (y2 - y0) * per_cell[t, 1, 0]
        d = (y1 - y0) * per_cell[t, 0, 1] + (y2 - y0) * per_cell[t, 1, 1]
        area = a * d - b * c
        if not (0 < area < 1e6 and vertices[i, 3] > 0):
            continue
        xx, xy, yy = a * a + b * b, a * c + b * d, c * c + d * d
        mean, half = (xx + yy) / 2, (xx - yy) / 2
        spread = math.sqrt(half * half + xy * xy)
        long = min(max(mean + spread, 1), MAX_STRETCH**2)
        short = min(max(mean - spread, 1), MAX_STRETCH**2)
        middle, skew = (1 / long + 1 / short) / 2, (1 / long - 1 / short) / (2 * spread + 1e-9)
        reach_x = RADIUS * math.sqrt((middle - skew * half) * long * short)
        reach_y = RADIUS * math.sqrt((middle + skew * half) * long * short)
        if max(x0, x1, x2) + reach_x + 1 < 0 or min(x0, x1, x2) - reach_x - 1 > width:
            continue
        footprints[t, _XX] = (middle + skew * half) / RADIUS**2
        footprints[t, _XY] = 2 * skew * xy / RADIUS**2
        footprints[t, _YY] = (middle - skew * half) / RADIUS**2
        footprints[t, _DENSITY] = area / math.sqrt(long * short)
        footprints[t, _REACH_X], footprints[t, _REACH_Y] = reach_x, reach_y
        rows[t, 0], rows[t, 1] = min(y0, y1, y2) - reach_y, max(y0, y1, y2) + reach_y
    return footprints, rows


@_compiled
def _draw_bands(
    corners: np.ndarray,
    layer: np.ndarray,
    first: np.ndarray,
    barycentric: np.ndarray,
    values: np.ndarray,
    vertices: np.ndarray,
    footprints: np.ndarray,
    rows: np.ndarray,
    picture: np.ndarray,
    parts: int,
    part: int,
) -> None:
    height, width = picture.shape[:2]
    stride = width + 2 * _BORDER
    sums = _aligned_zeros((_BAND + 2 * _BORDER) * stride)
    for top in range(part * _BAND, height, parts * _BAND):
        band = picture[top : top + _BAND]
        left, right = float(width), 0.0
        for t in range(len(corners)):
            if rows[t, 1] > top and rows[t, 0] < top + len(band):
                i, j, k = corners[t, 0], corners[t, 1], corners[t, 2]
                reach = footprints[t, _REACH_X] + 2
                left = min(left, min(vertices[i, 0], vertices[j, 0], vertices[k, 0]) - reach)
                right = max(right, max(vertices[i, 0], vertices[j, 0], vertices[k, 0]) + reach)
                _add_triangle(
                    sums,
                    (top, len(band), width),
                    (i, j, k),
                    vertices,
                    footprints,
                    t,
                    first,
                    barycentric,
                    values,
                )
            if right > left and (t + 1 == len(corners) or layer[t + 1] != layer[t]):
                _lay_over(band, sums, int(max(left, 0)), int(min(right, width)))
                left, right = float(width), 0.0


@_compiled
def _aligned_zeros(count: int) -> np.ndarray:
    """(count, 8), with no row split between cache lines."""
    spare = np.zeros((count + 1) * LANES, float32)
    skip = (LANES - np.int64(spare.ctypes.data) // 4 % LANES) % LANES
    return spare[skip : skip + count * LANES].reshape(count, LANES)


@numba.njit(inline="always")
def _falloff(room: Any) -> Any:
    room = max(room, float32(0))
    room *= room
    return room * room


@numba.njit(inline="always")
def _add_triangle(
    sums: np.ndarray,
    band: tuple[int, int, int],
    corners: tuple[int, int, int],
    vertices: np.ndarray,
    footprints: np.ndarray,
    t: int,
    first: np.ndarray,
    barycentric: np.ndarray,
    values: np.ndarray,
) -> None:
    top, height, width = band
    i, j, k = corners
    stride = width + 2 * _BORDER
    origin = _BORDER * stride + _BORDER
    one, half = float32(1), float32(0.5)
    x0, y0, n0 = vertices[i, 0], vertices[i, 1] - float32(top), vertices[i, 2]
    x1, y1, n1 = vertices[j, 0] - x0, vertices[j, 1] - vertices[i, 1], vertices[j, 2] - n0
    x2, y2, n2 = vertices[k, 0] - x0, vertices[k, 1] - vertices[i, 1], vertices[k, 2] - n0
    xx, xy, yy = footprints[t, _XX], footprints[t, _XY], footprints[t, _YY]
    density, reach_x, reach_y = footprints[t, _DENSITY], footprints[t, _REACH_X], footprints[t, _REACH_Y]
    cover = density * vertices[i, 3]
    stamped = max(reach_x, reach_y) <= _STAMP_REACH
    out_x, out_y = (one, one) if stamped else (reach_x, reach_y)
    end_x, end_y = float32(width) + out_x, float32(height) + out_y

    for g in range(np.uint64(first[t]), np.uint64(first[t + 1])):
        u, v = barycentric[g, 0], barycentric[g, 1]
        x, y = x0 + u * x1 + v * x2, y0 + u * y1 + v * y2
        if not (-out_y <= y < end_y and -out_x <= x < end_x):
            continue
        near = n0 + u * n1 + v * n2
        for _ in range(NEARNESS_SQUARINGS):
            near *= near
        lanes = load_scaled(values, np.int64(g), near * density, cover)
        if stamped:
            floor_x, floor_y = np.floor(x), np.floor(y)
            centre = origin + int(floor_y) * stride + int(floor_x)
            dx, dy = floor_x + half - x, floor_y + half - y
            add_scaled(sums, centre, lanes, _falloff(one - yy * dy * dy - dx * (xx * dx + xy * dy)))
            add_around(sums, centre, stride, lanes, (dx, dy), (xx, xy, yy))
        else:
            left, right = max(int(x - reach_x + half), 0), min(int(x + reach_x + half), width)
            for row in range(max(int(y - reach_y + half), 0), min(int(y + reach_y + half), height)):
                dy = float32(row) + half - y
                room, slant = one - yy * dy * dy, xy * dy
                dx = float32(left) + half - x
                for column in range(left, right):
                    weight = _falloff(room - dx * (xx * dx + slant))
                    add_scaled(sums, origin + row * stride + column, lanes, weight)
                    dx += one


@_compiled
def _lay_over(band: np.ndarray, sums: np.ndarray, left: int, right: int) -> None:
    """Lay one layer's sums over the band, and clear them for the next."""
    width, one = band.shape[1], float32(1)
    for row in range(len(band)):
        first = (row + _BORDER) * (width + 2 * _BORDER) + _BORDER
        for x in range(left, right):
            cell = np.uint64(first + x)
            if sums[cell, WEIGHT] > 0:
                scale = min(sums[cell, COVER], one) / max(sums[cell, WEIGHT], float32(1e-30))
                lay_and_clear(band, row * width + x, sums, first + x, one - sums[cell, ALPHA] * scale, scale)
