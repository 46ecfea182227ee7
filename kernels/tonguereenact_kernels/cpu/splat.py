"""`reference.splat` in numba. Threads share out bands of rows, and a band's sums stay in the cache."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy import float32

from tonguereenact_kernels.cpu import layers
from tonguereenact_kernels.cpu.jit import kernel
from tonguereenact_kernels.cpu.lanes import (
    WIDTH,
    at_least,
    at_most,
    floor,
    lanes_equal,
    load_pairs,
    load_row,
    prefetch,
    store,
)
from tonguereenact_kernels.cpu.layers import ASIDE_LANES, BORDER, GROUP, OPTIONS, inner
from tonguereenact_kernels.gaussians import (
    ALPHA,
    COVER,
    CREASES,
    LANES,
    LAYERS,
    LIGHT,
    MAX_STRETCH,
    NEARNESS_SQUARINGS,
    RADIUS,
    TINT,
    Gaussians,
)

THREADS = min(max((os.cpu_count() or 1) // 2, 1), 8)  # the other stages run meanwhile
TILE = 32  # pixels each way. A band is one row of tiles, and its rows are the bits of a uint32.
_STAMP_PER_REACH = 3 / 1.7  # pixels. Cut off there, a falloff loses under 0.3% of its peak
_WIDEST_STAMP = math.ceil(_STAMP_PER_REACH * RADIUS * MAX_STRETCH)
_LINE = 16  # floats in a cache line
_AHEAD = 64  # Gaussians. They outgrow the caches, and are read in bursts that the processor cannot foresee.
_XX, _XY, _YY, _DENSITY, _ACROSS, _DOWN, _LEFT, _RIGHT = range(8)

_compiled = kernel(**OPTIONS)


def splat(
    gaussians: Gaussians, vertices: np.ndarray, background: np.ndarray, threads: int = THREADS
) -> np.ndarray:
    picture = np.empty_like(background, order="C")
    draw_tiles(gaussians, vertices, background, picture, np.ones(tiles_of(picture), bool), threads)
    return picture


def tiles_of(picture: np.ndarray) -> tuple[int, int]:
    return -(-picture.shape[0] // TILE), -(-picture.shape[1] // TILE)


def draw_tiles(
    gaussians: Gaussians,
    vertices: np.ndarray,
    background: np.ndarray,
    picture: np.ndarray,
    tiles: np.ndarray,
    threads: int = THREADS,
) -> None:
    """Draw the tiles of a contiguous picture that are True, and leave the rest of it as it is."""
    width = picture.shape[1]
    barycentric, values, creases, vertices, background = map(
        np.ascontiguousarray,
        (gaussians.barycentric, gaussians.values, gaussians.creases, vertices, background),
    )
    footprints, rows = _footprints(gaussians.corners, gaussians.per_cell, vertices, width)
    mesh = gaussians.corners, gaussians.first, barycentric, values, creases, vertices, footprints
    starts = gaussians.layer.searchsorted(np.arange(LAYERS + 1))  # each layer's first triangle
    job = mesh, starts, rows, background, picture, tiles
    bands = np.flatnonzero(tiles.any(1))
    mine, *shares = (bands[part::threads].copy() for part in range(threads))
    others = [_pool().submit(_draw_bands, *job, share) for share in shares if len(share)]
    _draw_bands(*job, mine)
    for other in others:
        other.result()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(THREADS - 1, 1), "splat")


@_compiled
def _footprints(
    corners: np.ndarray, per_cell: np.ndarray, vertices: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each triangle, its Gaussians' shape and the rows that they reach: none, if it is not seen."""
    footprints = np.zeros((len(corners), 8), float32)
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
        left, right = min(x0, x1, x2) - reach_x - 2, max(x0, x1, x2) + reach_x + 2
        if not (right > 0 and left < width and reach_x + reach_y < 4 * _WIDEST_STAMP):
            continue
        footprints[t, _XX] = (middle + skew * half) / RADIUS**2
        footprints[t, _XY] = 2 * skew * xy / RADIUS**2
        footprints[t, _YY] = (middle - skew * half) / RADIUS**2
        footprints[t, _DENSITY] = area / math.sqrt(long * short)
        footprints[t, _ACROSS] = min(math.ceil(reach_x * _STAMP_PER_REACH), _WIDEST_STAMP)
        footprints[t, _DOWN] = min(math.ceil(reach_y * _STAMP_PER_REACH), _WIDEST_STAMP)
        footprints[t, _LEFT], footprints[t, _RIGHT] = max(left, 0), min(right, width)
        rows[t, 0], rows[t, 1] = min(y0, y1, y2) - reach_y, max(y0, y1, y2) + reach_y
    return footprints, rows


@_compiled
def _draw_bands(
    mesh: tuple[np.ndarray, ...],
    starts: np.ndarray,
    rows: np.ndarray,
    background: np.ndarray,
    picture: np.ndarray,
    tiles: np.ndarray,
    bands: np.ndarray,
) -> None:
    width = picture.shape[1]
    footprints = mesh[-1]
    sums = _aligned_zeros((TILE + 2 * BORDER) * (width + 2 * BORDER) * LANES)
    batch = (
        np.empty(WIDTH, np.int32),
        _aligned_zeros((_WIDEST_STAMP**2 + 2) * WIDTH),
        _aligned_zeros(3 * LANES),
    )
    strips, depth = -(-width // WIDTH), len(starts) - 1
    touched, showing = np.empty((depth, strips, 2), np.int64), np.empty(strips * WIDTH // GROUP, np.uint32)
    aside = np.empty((depth, strips, TILE, ASIDE_LANES, WIDTH), float32)
    wanted, spare = np.empty(strips, np.bool_), np.zeros((WIDTH, picture.shape[2]), np.uint8)
    for number in bands:
        top = number * TILE
        band, touched[:] = picture[top : top + TILE], 0
        for strip in range(strips):
            wanted[strip] = tiles[number, strip * WIDTH // TILE]
        for group in range(len(showing)):
            showing[group] = 2**TILE - 1 if wanted[group * GROUP // WIDTH] else 0
        for back in range(depth - 1, -1, -1):
            reached = touched[back]
            for t in range(starts[back], starts[back + 1]):
                if rows[t, 1] > top and rows[t, 0] < top + len(band):
                    left, right = int(footprints[t, _LEFT]), min(int(footprints[t, _RIGHT]), width - 1)
                    first, end = int(max(rows[t, 0] - top, 0)), int(min(rows[t, 1] - top + 1, len(band)))
                    if layers.shows(showing, left, right, first, end):
                        _add_triangle(sums, batch, (top, len(band), width), mesh, t)
                        layers.touch(reached, left, right, first, end)
            if back:
                layers.set_aside(aside[back], showing, sums, reached, width)
        layers.lay_over(band, background[top : top + TILE], (sums, aside, touched), wanted, spare)


@_compiled
def _aligned_zeros(count: int) -> np.ndarray:
    """Starting on a cache line."""
    spare = np.zeros(count + WIDTH, float32)
    skip = -np.int64(spare.ctypes.data) // 4 % WIDTH
    return spare[skip : skip + count]


@inner
def _add_triangle(
    sums: np.ndarray,
    batch: tuple[np.ndarray, ...],
    band: tuple[int, int, int],
    mesh: tuple[np.ndarray, ...],
    t: int,
) -> None:
    """A vector of Gaussians is placed and weighed at once. Then each is stamped, all its lanes at once."""
    top, height, width = band
    cells, falloffs, scales = batch
    corners, first, barycentric, values, creases, vertices, footprints = mesh
    i, j, k = corners[t, 0], corners[t, 1], corners[t, 2]
    xx, xy, yy = footprints[t, _XX], footprints[t, _XY], footprints[t, _YY]
    across, down = int(footprints[t, _ACROSS]), int(footprints[t, _DOWN])
    usual, tall = across == 3 and down == 3, across == 3 and down == 4  # for which the loops are unrolled
    stride, nearness_at = width + 2 * BORDER, _WIDEST_STAMP**2 * WIDTH
    for lane in range(COVER):
        scales[lane] = footprints[t, _DENSITY]
    scales[LANES + COVER] = footprints[t, _DENSITY] * vertices[i, 3]
    for lane in range(ALPHA):
        scales[2 * LANES + lane] = footprints[t, _DENSITY] * TINT[lane]
    by_nearness, by_opacity, by_shade = (
        load_row(scales, 0),
        load_row(scales, LANES),
        load_row(scales, 2 * LANES),
    )
    shaded = False  # most triangles are not, and need not read their creases
    for field in range(LIGHT, CREASES + 2):
        shaded |= (vertices[i, field] != 0) | (vertices[j, field] != 0) | (vertices[k, field] != 0)

    for start in range(first[t], first[t + 1], WIDTH):
        for line in range(0, 2 * WIDTH, _LINE):
            prefetch(barycentric, 2 * (start + 2 * _AHEAD) + line)
        u, v = load_pairs(barycentric, 2 * start, first[t + 1] - start)
        x, y = _between(vertices, (i, j, k), 0, u, v), _between(vertices, (i, j, k), 1, u, v) - top
        column, row = floor(x + (1 - across) / 2), floor(y + (1 - down) / 2)  # of the stamp's first pixel
        held_column = at_most(at_least(column, 1 - across), width - 1)
        held_row = at_most(at_least(row, 1 - down), height - 1)
        inside = lanes_equal(column, held_column) & lanes_equal(row, held_row)
        if not inside:
            continue
        store(cells, 0, ((held_row + BORDER) * stride + held_column + BORDER) * LANES)
        near = _between(vertices, (i, j, k), 2, u, v)
        for _ in range(NEARNESS_SQUARINGS):
            near = near * near
        store(falloffs, nearness_at, near)
        if shaded:
            one, other = load_pairs(creases, 2 * start, first[t + 1] - start)
            shade = _between(vertices, (i, j, k), LIGHT, u, v)
            shade = shade + one * _between(vertices, (i, j, k), CREASES, u, v)
            shade = shade + other * _between(vertices, (i, j, k), CREASES + 1, u, v)
            store(falloffs, nearness_at + WIDTH, near * shade)
        offset, conic = (column + 0.5 - x, row + 0.5 - y), (xx, xy, yy)
        if usual:
            _weigh(falloffs, offset, conic, 3, 3)
        elif tall:
            _weigh(falloffs, offset, conic, 3, 4)
        else:
            _weigh(falloffs, offset, conic, across, down)
        while inside:
            lane = trailing_zeros(inside)
            inside &= inside - 1
            prefetch(values, (start + lane + _AHEAD) * LANES)
            scale = by_nearness * falloffs[np.uint64(nearness_at + lane)] + by_opacity
            if shaded:
                scale = scale + by_shade * falloffs[np.uint64(nearness_at + WIDTH + lane)]
            lanes = load_row(values, (start + lane) * LANES) * scale
            if usual:
                _stamp(sums, cells[np.uint64(lane)], stride, lanes, falloffs, lane, 3, 3)
            elif tall:
                _stamp(sums, cells[np.uint64(lane)], stride, lanes, falloffs, lane, 3, 4)
            else:
                _stamp(sums, cells[np.uint64(lane)], stride, lanes, falloffs, lane, across, down)


@numba.njit(inline="always")
def _between(vertices: np.ndarray, corners: tuple[int, int, int], field: int, u: Any, v: Any) -> Any:
    start = vertices[corners[0], field]
    return start + u * (vertices[corners[1], field] - start) + v * (vertices[corners[2], field] - start)


@numba.njit(inline="always")
def _weigh(falloffs: np.ndarray, offset: Any, conic: Any, across: int, down: int) -> None:
    xx, xy, yy = conic
    for row in range(down):
        dy = offset[1] + row
        for column in range(across):
            dx = offset[0] + column
            room = at_least(1 - yy * dy * dy - dx * (xx * dx + xy * dy), 0)
            store(falloffs, (row * across + column) * WIDTH, (room * room) * (room * room))


@numba.njit(inline="always")
def _stamp(
    sums: np.ndarray,
    cell: int,
    stride: int,
    lanes: Any,
    falloffs: np.ndarray,
    lane: int,
    across: int,
    down: int,
) -> None:
    for row in range(down):
        for column in range(across):
            at = cell + (row * stride + column) * LANES
            falloff = falloffs[np.uint64((row * across + column) * WIDTH + lane)]
            store(sums, at, load_row(sums, at) + lanes * falloff)
