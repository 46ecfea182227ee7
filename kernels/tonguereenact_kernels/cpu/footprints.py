"""What posing makes of each triangle's Gaussians: their shape, and the pixels that they reach."""

import math

import numpy as np
from numpy import float32

from tonguereenact_kernels.cpu.jit import kernel
from tonguereenact_kernels.cpu.layers import OPTIONS
from tonguereenact_kernels.gaussians import CREASES, FIELDS, LIGHT, MAX_STRETCH, RADIUS

_STAMP_PER_REACH = 3 / 1.7  # pixels. Cut off there, a falloff loses under 0.3% of its peak
WIDEST_STAMP = math.ceil(_STAMP_PER_REACH * RADIUS * MAX_STRETCH)
_SPARE = 2  # pixels. A Gaussian that an edge splits may lie just outside its triangle.
_LEAST_STRETCH = 0.75  # a sheet that shrinks further would alias
XX, XY, YY, DENSITY, ACROSS, DOWN, LEFT, RIGHT, IS_FLAT, IS_CREASED = range(10)


def footprints_of(
    corners: np.ndarray, per_cell: np.ndarray, on_sheet: np.ndarray, vertices: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Those fields, and the rows that it reaches. A triangle that faces away has rows, but no density."""
    footprints = np.zeros((len(corners), IS_CREASED + 1), float32)
    rows = np.full((len(corners), 2), -1, float32)
    _measure((corners, per_cell, on_sheet, vertices), width, footprints, rows)
    return footprints, rows


@kernel(**OPTIONS)
def _measure(mesh: tuple[np.ndarray, ...], width: int, footprints: np.ndarray, rows: np.ndarray) -> None:
    corners, per_cell, on_sheet, vertices = mesh
    for t in range(len(corners)):
        i, j, k = corners[t, 0], corners[t, 1], corners[t, 2]
        x0, x1, x2 = vertices[i, 0], vertices[j, 0], vertices[k, 0]
        y0, y1, y2 = vertices[i, 1], vertices[j, 1], vertices[k, 1]
        a = (x1 - x0) * per_cell[t, 0, 0] + (x2 - x0) * per_cell[t, 1, 0]
        b = (x1 - x0) * per_cell[t, 0, 1] + (x2 - x0) * per_cell[t, 1, 1]
        c = (y1 - y0) * per_cell[t, 0, 0] + (y2 - y0) * per_cell[t, 1, 0]
        d = (y1 - y0) * per_cell[t, 0, 1] + (y2 - y0) * per_cell[t, 1, 1]
        area = a * d - b * c
        if not (abs(area) < 1e6 and vertices[i, 3] > 0):
            continue
        xx, xy, yy = a * a + b * b, a * c + b * d, c * c + d * d
        mean, half = (xx + yy) / 2, (xx - yy) / 2
        spread = math.sqrt(half * half + xy * xy)
        long = min(max(mean + spread, 1), MAX_STRETCH**2)
        short = min(max(mean - spread, 1), MAX_STRETCH**2)
        middle, skew = (1 / long + 1 / short) / 2, (1 / long - 1 / short) / (2 * spread + 1e-9)
        reach_x = RADIUS * math.sqrt((middle - skew * half) * long * short)
        reach_y = RADIUS * math.sqrt((middle + skew * half) * long * short)
        left, right = min(x0, x1, x2) - reach_x - _SPARE, max(x0, x1, x2) + reach_x + _SPARE
        if not (right > 0 and left < width and reach_x + reach_y < 4 * WIDEST_STAMP):
            continue
        footprints[t, XX] = (middle + skew * half) / RADIUS**2
        footprints[t, XY] = 2 * skew * xy / RADIUS**2
        footprints[t, YY] = (middle - skew * half) / RADIUS**2
        footprints[t, DENSITY] = max(area, 0) / math.sqrt(long * short)
        footprints[t, ACROSS] = min(math.ceil(reach_x * _STAMP_PER_REACH), WIDEST_STAMP)
        footprints[t, DOWN] = min(math.ceil(reach_y * _STAMP_PER_REACH), WIDEST_STAMP)
        footprints[t, LEFT], footprints[t, RIGHT] = max(left, 0), min(right, width + WIDEST_STAMP)
        shade = 0.0
        for field in range(FIELDS - 1, LIGHT - 1, -1):
            shade += abs(vertices[i, field]) + abs(vertices[j, field]) + abs(vertices[k, field])
            if field == CREASES:
                footprints[t, IS_CREASED] = shade > 0
        is_whole = on_sheet[t, 0, 0] > 0 and area > 0 and vertices[i, 3] >= 1 and shade < 1e6
        footprints[t, IS_FLAT] = is_whole and mean - spread > _LEAST_STRETCH**2 and long < MAX_STRETCH**2
        rows[t, 0], rows[t, 1] = min(y0, y1, y2) - reach_y - _SPARE, max(y0, y1, y2) + reach_y + _SPARE
