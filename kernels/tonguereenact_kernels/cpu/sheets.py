"""A layer's Gaussians as a picture, from which a pixel gathers its colour wherever the mesh lies flat.

Scattering writes each Gaussian to nine pixels. Where a layer does not fold, shrink or end, one bilinear read
of its sheet gives nearly the same average.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32

from tonguereenact_kernels.cpu.jit import kernel
from tonguereenact_kernels.cpu.lanes import at_least, at_most, load_four, store_bytes
from tonguereenact_kernels.cpu.layers import inner
from tonguereenact_kernels.gaussians import ALPHA, COVER, FLAT_SUM, LANES, WEIGHT, Gaussians

NO_CREASE, CREASE_LEVELS = 128, 255  # a texel's level for no shade, and its levels in a shade of 1
_RIM = 4  # clear texels around a layer
_SOLID = 2 / FLAT_SUM  # a cover that reaches 1 however the lattice lies
_CLEAR = 1 / 512
_TO_LEVELS = np.array([1, 1, 1, 255], float32)
_CLIPPED = 16  # levels that a texel may lose. A colour that makes up for a layer behind may lie further out.
_SMALLEST_AREA = 2  # texels. Smaller triangles have neighbours that hold no Gaussian, and so were left out.


class Sheets(NamedTuple):
    """The layers' sheets, one below the other."""

    corners: np.ndarray  # (T, 3, 2) on them. NaN for a triangle that must be scattered.
    colours: np.ndarray  # uint8 RGBA, premultiplied
    creases: np.ndarray  # likewise, of which the first two channels count
    cells: np.ndarray  # (N, 2) each Gaussian's row and column; 0 if it is on no sheet


def no_sheets(gaussians: Gaussians) -> Sheets:
    corners = np.full((len(gaussians.corners), 3, 2), np.nan, float32)
    return Sheets(corners, *_blank(0, 0), np.zeros((0, 2), np.uint16))


def sheets_of(gaussians: Gaussians) -> Sheets:
    corners, rows = no_sheets(gaussians).corners, 0
    large = np.abs(np.linalg.det(gaussians.per_cell)) < 1 / (2 * _SMALLEST_AREA)
    shared = np.isfinite(gaussians.on_sheet[:, 0]) & large
    for layer in np.unique(gaussians.layer[shared]):
        own = shared & (gaussians.layer == layer)
        sides = np.linalg.inv(gaussians.per_cell[own].astype(float)).transpose(0, 2, 1)
        places = gaussians.on_sheet[own, None] + np.pad(sides, ((0, 0), (1, 0), (0, 0)))
        corners[own] = places - np.floor(places.min((0, 1))) + (_RIM, _RIM + rows)
        rows = int(corners[own, :, 1].max()) + _RIM
    columns = int(corners[shared, :, 0].max(initial=0)) + _RIM
    sheets = Sheets(corners, *_blank(rows, columns), np.zeros((len(gaussians.values), 2), np.uint16))
    whole = np.zeros(sheets.creases.shape[:2], bool)
    _lay_out(sheets, whole, gaussians.first, gaussians.barycentric, gaussians.values, gaussians.creases)
    repaint(sheets, np.ascontiguousarray(gaussians.values), np.arange(len(gaussians.values), dtype=np.int32))
    return sheets


def _blank(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros((rows, columns, 4), np.uint8), np.full((rows, columns, 4), NO_CREASE, np.uint8)


@kernel(error_model="numpy")
def _lay_out(
    sheets: Sheets,
    whole: np.ndarray,
    first: np.ndarray,
    barycentric: np.ndarray,
    values: np.ndarray,
    creases: np.ndarray,
) -> None:
    """Find each Gaussian's cell. A triangle leaves its sheet if texels cannot stand for its own."""
    corners, cells = sheets.corners, sheets.cells
    for t in range(len(corners)):
        for each in range(first[t], first[t + 1] if corners[t, 0, 0] > 0 else 0):
            for axis in range(2):
                start = corners[t, 0, axis]
                place = start + barycentric[each, 0] * (corners[t, 1, axis] - start)
                cells[each, 1 - axis] = place + barycentric[each, 1] * (corners[t, 2, axis] - start)
            row, column = cells[each, 0], cells[each, 1]
            whole[row, column] = values[each, WEIGHT] == 1 and values[each, COVER] > _SOLID
            if creases[each, 0] or creases[each, 1]:
                for lane in range(2):
                    sheets.creases[row, column, lane] = _level(
                        NO_CREASE + creases[each, lane] * CREASE_LEVELS
                    )
    for t in range(len(corners)):
        for each in range(first[t], first[t + 1] if corners[t, 0, 0] > 0 else 0):
            closed = True
            for row in range(3):
                for column in range(3):
                    closed &= whole[
                        np.uint32(cells[each, 0] + row - 1), np.uint32(cells[each, 1] + column - 1)
                    ]
            for lane in range(ALPHA):
                closed &= -_CLIPPED < values[each, lane] < 255 + _CLIPPED
            if not closed and abs(values[each, ALPHA]) > _CLEAR:
                corners[t, 0, 0] = np.nan


@kernel(error_model="numpy")
def repaint(sheets: Sheets, values: np.ndarray, chosen: np.ndarray) -> None:
    """After those Gaussians' colours have changed. `values` must be contiguous."""
    cells, columns, to_levels = sheets.cells, sheets.colours.shape[1], load_four(_TO_LEVELS, 0)
    for number in range(len(chosen)):
        each = np.uint32(chosen[number])
        row, column = cells[each, 0], cells[each, 1]
        if row:
            levels = at_most(at_least(load_four(values, np.int64(each) * LANES) * to_levels + 0.5, 0), 255)
            store_bytes(sheets.colours, (row * columns + column) * 4, levels)


@inner
def _level(exact: float) -> np.int32:
    return np.int32(min(max(float32(exact) + float32(0.5), float32(0)), float32(255)))
