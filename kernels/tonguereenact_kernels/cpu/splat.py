"""`reference.splat` in numba. Threads share out bands of rows, and draw each a block at a time."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy import float32

from tonguereenact_kernels.cpu import layers
from tonguereenact_kernels.cpu.footprints import (
    DENSITY,
    IS_CREASED,
    IS_FLAT,
    LEFT,
    RIGHT,
    WIDEST_STAMP,
    footprints_of,
)
from tonguereenact_kernels.cpu.gather import PLACES, forget, gather, place_triangle
from tonguereenact_kernels.cpu.jit import kernel
from tonguereenact_kernels.cpu.lanes import WIDTH
from tonguereenact_kernels.cpu.layers import BLOCK, BORDER, GROUPS, LAYER_LANES, OPTIONS, STRIDE, STRIPS, TILE
from tonguereenact_kernels.cpu.scatter import add_triangle
from tonguereenact_kernels.cpu.sheets import Sheets, no_sheets
from tonguereenact_kernels.gaussians import LANES, Gaussians

THREADS = min(max((os.cpu_count() or 1) // 2, 1), 8)  # the other stages run meanwhile

_own = threading.local()


class _Room(NamedTuple):
    """A thread's memory for one block. Drawing leaves it as clear as it found it."""

    sums: np.ndarray
    batch: tuple[np.ndarray, ...]
    places: np.ndarray
    front: np.ndarray
    by_strip: np.ndarray  # sets of pixels, as in `layers`
    by_group: np.ndarray
    in_band: np.ndarray
    listed: np.ndarray
    spare: np.ndarray


def splat(
    gaussians: Gaussians, vertices: np.ndarray, background: np.ndarray, threads: int = THREADS
) -> np.ndarray:
    picture = np.empty_like(background, order="C")
    draw_tiles(gaussians, vertices, background, picture, np.ones(tiles_of(picture), bool), threads=threads)
    return picture


def tiles_of(picture: np.ndarray) -> tuple[int, int]:
    return -(-picture.shape[0] // TILE), -(-picture.shape[1] // TILE)


def draw_tiles(
    gaussians: Gaussians,
    vertices: np.ndarray,
    background: np.ndarray,
    picture: np.ndarray,
    tiles: np.ndarray,
    sheets: Sheets | None = None,
    threads: int = THREADS,
) -> None:
    """Draw the tiles of a contiguous picture that are True, and leave the rest of it as it is.

    With these Gaussians' `sheets` it is quicker, and not quite the same picture.
    """
    sheets, (width, channels) = sheets or no_sheets(gaussians), picture.shape[1:]
    barycentric, values, creases, vertices, background = map(
        np.ascontiguousarray,
        (gaussians.barycentric, gaussians.values, gaussians.creases, vertices, background),
    )
    footprints, rows = footprints_of(gaussians.corners, gaussians.per_cell, sheets.corners, vertices, width)
    mesh = gaussians.corners, gaussians.first, barycentric, values, creases, vertices, footprints

    def draw(bands: np.ndarray) -> None:
        if getattr(_own, "fits", None) != (fits := (channels, len(rows))):
            _own.room, _own.fits = _room(*fits), fits
        _draw_bands(mesh, sheets, gaussians.layer, rows, background, picture, tiles, bands, _own.room)

    bands = np.flatnonzero(tiles.any(1))
    mine, *shares = (bands[part::threads].copy() for part in range(threads))
    others = [_pool().submit(draw, share) for share in shares if len(share)]
    draw(mine)
    for other in others:
        other.result()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(THREADS - 1, 1), "splat")


def _room(channels: int, triangles: int) -> _Room:
    return _Room(
        _aligned_zeros((TILE + 2 * BORDER) * STRIDE * LANES),
        (np.empty(WIDTH, np.int32), _aligned_zeros((WIDEST_STAMP**2 + 2) * WIDTH), _aligned_zeros(3 * LANES)),
        _aligned_zeros(PLACES),
        _aligned_zeros(TILE * BLOCK * LAYER_LANES),
        np.zeros((6, STRIPS), np.int64),
        np.zeros((3, STRIPS * GROUPS), np.int64),
        np.zeros(triangles, np.int64),
        np.zeros((triangles, 4), np.int64),
        np.zeros((1, WIDTH, channels), np.uint8),
    )


def _aligned_zeros(length: int) -> np.ndarray:
    """Starting on a cache line."""
    spare = np.zeros(length + WIDTH, float32)
    return spare[-spare.ctypes.data // 4 % WIDTH :][:length]


@kernel(**OPTIONS)
def _draw_bands(
    mesh: tuple[np.ndarray, ...],
    sheets: Sheets,
    layer_of: np.ndarray,
    rows: np.ndarray,
    background: np.ndarray,
    picture: np.ndarray,
    tiles: np.ndarray,
    bands: np.ndarray,
    room: _Room,
) -> None:
    width, footprints, posed = picture.shape[1], mesh[-1], (mesh[0], mesh[-2], sheets.corners)
    sums, batch, places, front, by_strip, by_group, in_band, listed, spare = room
    wanted, laid, shown = by_strip[0], by_strip[1], by_strip[2]
    reached, scattered, stamped = by_strip[3], by_strip[4], by_strip[5]
    showing, to_scatter, to_gather = by_group[0], by_group[1], by_group[2]
    for number in bands:
        top, triangles = number * TILE, 0
        height = min(len(picture) - top, TILE)
        for t in range(len(rows) - 1, -1, -1):
            in_band[triangles] = t
            triangles += (rows[t, 1] > top) & (rows[t, 0] < top + height)
        for left in range(0, width, BLOCK):
            block = top, left, height, min(width - left, BLOCK)
            for group in range(len(showing)):
                strip = group // GROUPS
                is_wanted = strip * WIDTH < block[3] and tiles[number, (left + strip * WIDTH) // TILE]
                showing[group] = wanted[strip] = ((1 << height) - 1) * is_wanted
                laid[strip] = 0
            following = 0 if layers.shows(showing, 0, BLOCK - 1, -1) else triangles
            while following < triangles:
                # A strip's row is gathered if every triangle that reaches it lies flat on the sheet.
                count, creased, layer = 0, False, layer_of[in_band[following]]
                while following < triangles and layer_of[in_band[following]] == layer:
                    t, following = in_band[following], following + 1
                    first = max(int(footprints[t, LEFT]) - left, 0)
                    last = min(int(footprints[t, RIGHT]) - left, BLOCK - 1)
                    if first > last:
                        continue
                    bits = (1 << int(min(rows[t, 1] - top + 1, TILE))) - (1 << int(max(rows[t, 0] - top, 0)))
                    if layers.shows(showing, first, last, bits):
                        for field, value in enumerate((t, first, last, bits)):
                            listed[count, field] = value
                        count, creased = count + 1, creased or footprints[t, IS_CREASED] > 0
                        layers.mark(reached, first, last, bits)
                        if not footprints[t, IS_FLAT]:
                            layers.mark(scattered, first, last, bits)
                if not count:
                    continue
                for group in range(len(showing)):
                    to_scatter[group] = showing[group] & scattered[group // GROUPS]
                    to_gather[group] = showing[group] ^ to_scatter[group]
                for each in range(count - 1, -1, -1):
                    t, first, last, bits = listed[each, 0], listed[each, 1], listed[each, 2], listed[each, 3]
                    if footprints[t, DENSITY] > 0 and layers.shows(to_scatter, first, last, bits):
                        add_triangle(sums, batch, block, mesh, t)
                        layers.mark(stamped, first, last, bits)
                    if footprints[t, IS_FLAT] and layers.shows(to_gather, first, last, bits):
                        place_triangle(places, block, posed, t, creased)
                low, high = STRIPS, 0
                for strip in range(STRIPS):
                    shown[strip] = 0
                    if reached[strip]:
                        low, high = min(low, strip), strip + 1
                        for group in range(GROUPS):
                            shown[strip] |= showing[strip * GROUPS + group]
                        shown[strip] &= reached[strip] & (stamped[strip] | ~scattered[strip])
                for row in range(TILE):  # along the rows, in which the processor foresees what is read
                    for strip in range(low, high):
                        if stamped[strip] >> row & 1:
                            own = layers.take(sums, row, strip)
                        if shown[strip] >> row & 1:
                            if not scattered[strip] >> row & 1:
                                own = gather(places, strip, row, sheets.colours, sheets.creases, creased)
                            layers.lay_under(front, laid, showing, strip, row, own)
                        forget(places, strip, row)
                for strip in range(low, high):
                    laid[strip] |= shown[strip]
                    reached[strip] = scattered[strip] = stamped[strip] = 0
            layers.lay_over(picture, background, block, front, laid, wanted, spare)
