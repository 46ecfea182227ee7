"""`reference.windows`, touching only the pixels under the window."""

import cv2
import numba
import numpy as np

_SAMPLING = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


def crop(image: np.ndarray, matrix: np.ndarray, side: int) -> np.ndarray:
    return cv2.warpAffine(
        image, _between_indices(matrix), (side, side), flags=_SAMPLING, borderMode=cv2.BORDER_REPLICATE
    )


def blend(image: np.ndarray, window: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Changes `image` in place."""
    _blend(image, np.ascontiguousarray(window, np.float32), np.ascontiguousarray(matrix, np.float64))
    return image


@numba.njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
def _blend(image: np.ndarray, window: np.ndarray, matrix: np.ndarray) -> None:
    left, top, right, bottom = _opaque_box(window)
    (a, b, shift_x), (c, d, shift_y) = matrix[0], matrix[1]
    xs = [a * u + b * v + shift_x for u in (left - 1, right + 1) for v in (top - 1, bottom + 1)]
    ys = [c * u + d * v + shift_y for u in (left - 1, right + 1) for v in (top - 1, bottom + 1)]
    if right <= left or not abs(sum(xs) + sum(ys)) < 1e9:
        return
    height, width = window.shape[:2]
    scale, one = 1 / (a * d - b * c), np.float32(1)
    for y in range(max(int(min(ys)), 0), min(int(max(ys)) + 1, image.shape[0])):
        for x in range(max(int(min(xs)), 0), min(int(max(xs)) + 1, image.shape[1])):
            dx, dy = x + 0.5 - shift_x, y + 0.5 - shift_y
            # Half a pixel more than the place among the pixels' centres, so that it is never negative.
            u, v = (d * dx - b * dy) * scale + 0.5, (a * dy - c * dx) * scale + 0.5
            if not (0 < u < width + 1 and 0 < v < height + 1):
                continue
            column, row = int(u), int(v)
            across, down = np.float32(u - column), np.float32(v - row)
            red = green = blue = alpha = np.float32(0)
            for step in range(4):
                at_x, at_y = np.uint64(column - 1 + step % 2), np.uint64(row - 1 + step // 2)
                if at_x < np.uint64(width) and at_y < np.uint64(height):
                    share = (across if step % 2 else one - across) * (down if step // 2 else one - down)
                    share *= window[at_y, at_x, 3]
                    red, green = red + share * window[at_y, at_x, 0], green + share * window[at_y, at_x, 1]
                    blue, alpha = blue + share * window[at_y, at_x, 2], alpha + share
            if alpha > 0:
                for channel, added in enumerate((red, green, blue)):
                    at = np.uint64(y), np.uint64(x), channel
                    image[at] = min(
                        max(np.float32(image[at]) * (one - alpha) + added + np.float32(0.5), 0), 255
                    )


@numba.njit(inline="always")
def _opaque_box(window: np.ndarray) -> tuple[int, int, int, int]:
    height, width = window.shape[:2]
    left, top, right, bottom = width, height, 0, 0
    for row in range(height):
        for column in range(width):
            if window[row, column, 3] > 0:
                left, right = min(left, column), max(right, column + 1)
                top, bottom = min(top, row), row + 1
    return left, top, right, bottom


def _between_indices(matrix: np.ndarray) -> np.ndarray:
    """OpenCV puts pixel centres at whole numbers."""
    shifted = matrix.astype(np.float64)
    shifted[:, 2] += shifted[:, :2].sum(1) * 0.5 - 0.5
    return shifted
