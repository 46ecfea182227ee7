"""`reference.video` in numba."""

import numpy as np

from tonguereenact_kernels.cpu.jit import kernel
from tonguereenact_kernels.cpu.lanes import WIDTH, load_colours, store_bytes, sum_pairs


def in_420(picture: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    height, width, channels = picture.shape
    if height % 2 or width % 2 or width < WIDTH or channels != 3:
        raise ValueError(f"a picture of {picture.shape} is not RGB with even sides, and {WIDTH} wide or more")
    planes = np.empty(height * width * 3 // 2, np.uint8)
    _convert(np.ascontiguousarray(picture), np.ascontiguousarray(matrix, np.float32), planes)
    return planes


@kernel()
def _convert(picture: np.ndarray, matrix: np.ndarray, planes: np.ndarray) -> None:
    height, width = picture.shape[:2]
    (yr, yg, yb, y0), (ur, ug, ub, u0), (vr, vg, vb, v0) = matrix[0], matrix[1], matrix[2]
    for row in range(0, height, 2):
        for start in range(0, width, WIDTH):
            column = min(start, width - WIDTH)  # the last vector overlaps the one before
            at = row * width + column
            (r, g, b), (r2, g2, b2) = load_colours(picture, at), load_colours(picture, at + width)
            store_bytes(planes, at, r * yr + (g * yg + (b * yb + (y0 + 0.5))))
            store_bytes(planes, at + width, r2 * yr + (g2 * yg + (b2 * yb + (y0 + 0.5))))
            r, g, b = r + r2, g + g2, b + b2
            at = height * width + row * width // 4 + column // 2
            store_bytes(planes, at, sum_pairs(r * ur + g * ug + b * ub) * 0.25 + (u0 + 0.5))
            store_bytes(
                planes, at + height * width // 4, sum_pairs(r * vr + g * vg + b * vb) * 0.25 + (v0 + 0.5)
            )
