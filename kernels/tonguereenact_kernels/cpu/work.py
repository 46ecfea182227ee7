"""The least that each kernel must do. A multiply-add is one operation, and each byte moves once."""

from typing import NamedTuple

import numpy as np

from tonguereenact_kernels.cpu.layers import TILE
from tonguereenact_kernels.gaussians import COVER, NEARNESS_SQUARINGS, Gaussians
from tonguereenact_kernels.recolouring import Colours

_SUMS = COVER + 1
_FALLOFF, _STAMP = 5, 9  # operations, and the pixels that an unstretched Gaussian reaches
_GAUSSIAN = 6 + NEARNESS_SQUARINGS + _SUMS + _STAMP * (_FALLOFF + _SUMS)  # placed, weighed and stamped
_LAYER = 10  # a pixel's sums, divided and laid over what is behind
_PLACE, _TAPS = 4, 4  # for each channel of a pixel that is sampled bilinearly


class Work(NamedTuple):
    operations: float
    traffic: float  # bytes


def crop(side: int) -> Work:
    return Work(side**2 * (_PLACE + 3 * _TAPS), side**2 * 2 * 3)


def blend(window: np.ndarray, matrix: np.ndarray) -> Work:
    pixels = np.count_nonzero(window[..., 3]) * abs(float(np.linalg.det(matrix[:, :2])))
    return Work(pixels * (_PLACE + 4 * _TAPS + 3), window.nbytes + pixels * 2 * 3)


def recolour(plain: np.ndarray, colours: Colours, runs: np.ndarray | None) -> Work:
    share = 1 if runs is None else runs.sum() / max(len(runs), 1)
    blended = round(share * sum(part.changes.size for part in colours.parts))
    return Work(2 * blended, blended + round(share * 2 * plain.nbytes))


def splat(gaussians: Gaussians, vertices: np.ndarray, tiles: np.ndarray) -> Work:
    """For the triangles whose middles lie in the tiles that are True."""
    columns, rows = np.nan_to_num(vertices[gaussians.corners, :2].mean(1) // TILE, nan=-1).T
    inside = (rows >= 0) & (rows < tiles.shape[0]) & (columns >= 0) & (columns < tiles.shape[1])
    count = int(
        np.diff(gaussians.first)[inside] @ tiles[rows[inside].astype(int), columns[inside].astype(int)]
    )
    pixels, each = int(tiles.sum()) * TILE**2, gaussians.barycentric[0].nbytes + gaussians.values[0].nbytes
    return Work(count * _GAUSSIAN + pixels * _LAYER, count * each + pixels * 2 * 3)
