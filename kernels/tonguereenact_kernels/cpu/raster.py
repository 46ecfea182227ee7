"""Which triangle is seen at each pixel. Used once, to bind Gaussians to a mesh."""

import numpy as np

from tonguereenact_kernels.cpu.jit import kernel


def rasterise(corners: np.ndarray, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """float64 (T, 3, 3) corners as x, y, depth -> the nearest triangle's index, or -1, and its depth.

    Only triangles that run clockwise on the screen are seen.
    """
    owner = np.full((height, width), -1, np.int32)
    depth = np.full((height, width), np.inf, np.float32)
    _draw(np.ascontiguousarray(corners), owner, depth)
    return owner, depth


@kernel()
def _draw(corners: np.ndarray, owner: np.ndarray, depth: np.ndarray) -> None:
    height, width = owner.shape
    for t in range(len(corners)):
        xs, ys, zs = corners[t, :, 0], corners[t, :, 1], corners[t, :, 2]
        x1, y1, x2, y2 = xs[1] - xs[0], ys[1] - ys[0], xs[2] - xs[0], ys[2] - ys[0]
        area = x1 * y2 - x2 * y1
        if area < 1e-3:
            continue
        for row in range(
            max(int(min(ys[0], ys[1], ys[2])), 0), min(int(max(ys[0], ys[1], ys[2])) + 1, height)
        ):
            for column in range(
                max(int(min(xs[0], xs[1], xs[2])), 0), min(int(max(xs[0], xs[1], xs[2])) + 1, width)
            ):
                dx, dy = column + 0.5 - xs[0], row + 0.5 - ys[0]
                u, v = (dx * y2 - dy * x2) / area, (dy * x1 - dx * y1) / area
                z = zs[0] + u * (zs[1] - zs[0]) + v * (zs[2] - zs[0])
                if u >= -1e-9 and v >= -1e-9 and u + v <= 1 + 1e-9 and z < depth[row, column]:
                    owner[row, column], depth[row, column] = t, z
