"""From a band's sums to its pixels. Layers are summed from the front, so that what they hide can be left out.

A *strip* is WIDTH pixels across. `touched` holds the first and end rows that a layer reached in each strip.
`showing` holds, for every GROUP columns, a bit for each row in which the layers behind still count.
"""

from typing import Any

import numba
import numpy as np

from tonguereenact_kernels.cpu.lanes import (
    WIDTH,
    at_least,
    at_most,
    floor,
    lanes_equal,
    load_colours,
    load_rgba,
    load_wide,
    store,
    store_colours,
    store_rgba,
    take_rows,
)
from tonguereenact_kernels.gaussians import ALPHA, COVER, LANES, WEIGHT

BORDER = 16  # spare cells around a band's sums, so that no stamp or strip needs clipping
ASIDE_LANES = 4  # a layer that is set aside: red, green, blue, and the share kept of what lies behind
GROUP = 4
_FINEST = 4096  # steps in the share that a layer keeps, so that an opaque one keeps exactly none

# Everything but "no NaNs": a NaN must fail the range tests that guard memory.
OPTIONS = {"fastmath": {"contract", "arcp", "nsz"}, "error_model": "numpy"}
# These allocate nothing, so they need not count references to their arrays, which costs more than a stamp.
inner = numba.njit(_nrt=False, **OPTIONS)


@inner
def shows(showing: np.ndarray, left: int, right: int, first: int, end: int) -> bool:
    rows = (1 << end) - (1 << first)
    for group in range(np.uint64(left // GROUP), np.uint64(right // GROUP + 1)):
        if showing[group] & rows:
            return True
    return False


@inner
def touch(touched: np.ndarray, left: int, right: int, first: int, end: int) -> None:
    for strip in range(left // WIDTH, right // WIDTH + 1):
        touched[strip, 0] = min(touched[strip, 0], first) if touched[strip, 1] else first
        touched[strip, 1] = max(touched[strip, 1], end)


@inner
def set_aside(
    aside: np.ndarray, showing: np.ndarray, sums: np.ndarray, touched: np.ndarray, width: int
) -> None:
    """Keep a layer until those behind it are summed, note what it hides, and clear its sums."""
    for strip in range(len(touched)):
        for row in range(touched[strip, 0], touched[strip, 1]):
            red, green, blue, kept = _take(sums, row, strip, width)
            kept = floor(kept * _FINEST + 0.5) * (1 / _FINEST)
            for lane, values in enumerate((red, green, blue, kept)):
                store(aside[strip, row], lane * WIDTH, values)
            clear = ~lanes_equal(kept, kept * 0)
            for group in range(WIDTH // GROUP):
                hidden = not clear >> group * GROUP & 2**GROUP - 1
                showing[np.uint64(strip * (WIDTH // GROUP) + group)] &= ~(hidden << row)


@inner
def lay_over(
    band: np.ndarray,
    background: np.ndarray,
    layers: tuple[np.ndarray, np.ndarray, np.ndarray],
    wanted: np.ndarray,
    spare: np.ndarray,
) -> None:
    """Draw the wanted strips: the hindmost layer from its sums, which are cleared, then those set aside."""
    sums, aside, touched = layers
    height, width, channels = band.shape
    for strip in range(len(wanted)):
        count = min(width - strip * WIDTH, WIDTH)
        if not wanted[strip]:
            for row in range(touched[0, strip, 0], touched[0, strip, 1]):
                _take(sums, row, strip, width)
            continue
        for row in range(height):
            pixel = row * width + strip * WIDTH
            if count < WIDTH:
                _copy(background[row, strip * WIDTH :], spare[:count])
            if channels == 3:
                behind = load_colours(background, pixel) if count == WIDTH else load_colours(spare, 0)
                mixed = behind[0], behind[1], behind[2], behind[0] * 0
            else:
                mixed = _multiplied(load_rgba(background, pixel) if count == WIDTH else load_rgba(spare, 0))
            if touched[0, strip, 0] <= row < touched[0, strip, 1]:
                mixed = _over(_take(sums, row, strip, width), mixed)
            for layer in range(1, len(touched)):
                if touched[layer, strip, 0] <= row < touched[layer, strip, 1]:
                    mixed = _over(_read(aside[layer, strip, row]), mixed)
            if count == WIDTH:
                _store(band, pixel, mixed, channels)
            else:
                _store(spare, 0, mixed, channels)
                _copy(spare[:count], band[row, strip * WIDTH :])


@numba.njit(inline="always")
def _take(sums: np.ndarray, row: int, strip: int, width: int) -> Any:
    layer = take_rows(sums, ((row + BORDER) * (width + 2 * BORDER) + BORDER + strip * WIDTH) * LANES)
    scale = at_most(layer[COVER], 1) / at_least(layer[WEIGHT], 1e-30)
    return layer[0] * scale, layer[1] * scale, layer[2] * scale, 1 - layer[ALPHA] * scale


@numba.njit(inline="always")
def _read(kept: np.ndarray) -> Any:
    return load_wide(kept, 0), load_wide(kept, WIDTH), load_wide(kept, 2 * WIDTH), load_wide(kept, 3 * WIDTH)


@numba.njit(inline="always")
def _over(layer: Any, behind: Any) -> Any:
    red, green, blue, kept = layer
    return behind[0] * kept + red, behind[1] * kept + green, behind[2] * kept + blue, behind[3] * kept


@numba.njit(inline="always")
def _multiplied(rgba: Any) -> Any:
    """As a layer."""
    alpha = rgba[3] * (1 / 255)
    return rgba[0] * alpha, rgba[1] * alpha, rgba[2] * alpha, 1 - alpha


@numba.njit(inline="always")
def _store(picture: np.ndarray, pixel: int, layer: Any, channels: int) -> None:
    red, green, blue, kept = layer
    if channels == 3:
        store_colours(picture, pixel, (_level(red), _level(green), _level(blue)))
    else:
        alpha = _level(255 * (1 - kept))
        scale = at_most(alpha, 1) / at_least(1 - kept, 1e-3)
        store_rgba(picture, pixel, (_level(red * scale), _level(green * scale), _level(blue * scale), alpha))


@numba.njit(inline="always")
def _level(exact: Any) -> Any:
    return floor(at_most(at_least(exact, 0), 255) + 0.5)


@inner
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for pixel in range(len(target)):
        for channel in range(target.shape[1]):
            target[pixel, channel] = source[pixel, channel]
