"""`reference.windows`, touching only the pixels under the window."""

import numpy as np
from numpy import float32, int32

from tonguereenact_kernels.cpu.jit import kernel
from tonguereenact_kernels.cpu.lanes import (
    WIDTH,
    at_least,
    at_most,
    floor,
    load_pairs,
    mix_rgb,
    mix_rgba,
    store,
)
from tonguereenact_kernels.cpu.layers import inner


def crop(image: np.ndarray, matrix: np.ndarray, side: int) -> np.ndarray:
    """OpenCV's warp is as fast, but wakes threads that then spin on the other cores."""
    if image.dtype != np.uint8 or image.shape[2:] not in ((3,), (4,)) or matrix.shape != (2, 3):
        raise ValueError(f"cannot crop {image.dtype} {image.shape} by a matrix of {matrix.shape}")
    if min(image.shape[:2]) < 2:
        image = np.pad(image, [(0, 1), (0, 1), (0, 0)], "edge")
    window = np.empty((side, side, 3), np.uint8)
    room = (
        np.empty((side, 2), float32),
        np.empty((2, side + WIDTH), int32),
        np.empty((2, side + WIDTH), float32),
    )
    _crop(np.ascontiguousarray(image), np.ascontiguousarray(matrix, float32), window, room)
    return window


@kernel(error_model="numpy")
def _crop(image: np.ndarray, matrix: np.ndarray, window: np.ndarray, room: tuple[np.ndarray, ...]) -> None:
    """A row's places are worked out as vectors first. Whatever the matrix holds, they lie in the image."""
    (height, width, channels), side = image.shape, len(window)
    steps, cells, shares = room
    for column in range(side):
        steps[column, 0], steps[column, 1] = matrix[0, 0] * (column + 0.5), matrix[1, 0] * (column + 0.5)
    for row in range(side):
        left, top = (
            matrix[0, 1] * (row + 0.5) + matrix[0, 2] - 0.5,
            matrix[1, 1] * (row + 0.5) + matrix[1, 2] - 0.5,
        )
        for start in range(0, side, WIDTH):
            x, y = load_pairs(steps, 2 * start, side - start)
            for axis, exact, length in ((0, x + left, width), (1, y + top, height)):
                held = at_most(at_least(exact, 0), length - 1)
                first = at_most(floor(held), length - 2)
                store(cells, axis * (side + WIDTH) + start, first)
                store(shares, axis * (side + WIDTH) + start, held - first)
        for column in range(side):
            upper = cells[1, column] * width + cells[0, column]
            share = shares[0, column], shares[1, column]
            if channels == 3:
                mix_rgb(image, (upper, upper + width), share, window, row * side + column)
            else:
                mix_rgba(image, (upper, upper + width), share, window, row * side + column)


def blend(image: np.ndarray, window: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Changes `image` in place."""
    _blend(image, np.ascontiguousarray(window, np.float32), np.ascontiguousarray(matrix, np.float64))
    return image


@kernel(fastmath={"contract"}, error_model="numpy")
def _blend(image: np.ndarray, window: np.ndarray, matrix: np.ndarray) -> None:
    left, top, right, bottom = _opaque_box(window)
    (a, b, shift_x), (c, d, shift_y) = matrix[0], matrix[1]
    u, v, wide, high = (left + right) / 2, (top + bottom) / 2, (right - left) / 2 + 1, (bottom - top) / 2 + 1
    middle_x, reach_x = a * u + b * v + shift_x, abs(a) * wide + abs(b) * high
    middle_y, reach_y = c * u + d * v + shift_y, abs(c) * wide + abs(d) * high
    if right <= left or not abs(middle_x) + reach_x + abs(middle_y) + reach_y < 1e9:
        return
    height, width = window.shape[:2]
    scale, one = 1 / (a * d - b * c), np.float32(1)
    for y in range(max(int(middle_y - reach_y), 0), min(int(middle_y + reach_y) + 1, image.shape[0])):
        for x in range(max(int(middle_x - reach_x), 0), min(int(middle_x + reach_x) + 1, image.shape[1])):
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
                kept, gain, half = one - alpha, one, np.float32(0.5)
                if image.shape[2] == 4:
                    kept *= np.float32(image[y, x, 3] / 255)
                    image[y, x, 3] = min(255 * (kept + alpha) + half, 255)
                    gain = np.float32((image[y, x, 3] > 0) / (kept + alpha))
                for channel, added in enumerate((red, green, blue)):
                    at = np.uint64(y), np.uint64(x), channel
                    image[at] = min(max((np.float32(image[at]) * kept + added) * gain + half, 0), 255)


@inner
def _opaque_box(window: np.ndarray) -> tuple[int, int, int, int]:
    height, width = window.shape[:2]
    left, top, right, bottom = width, height, 0, 0
    for row in range(height):
        for column in range(width):
            if window[row, column, 3] > 0:
                left, right = min(left, column), max(right, column + 1)
                top, bottom = min(top, row), row + 1
    return left, top, right, bottom
