"""Pictures that say which frame they are, in a way that survives video coding."""

import cv2
import numpy as np

BITS = 16
CAMERA_RED = (230, 20, 20)


def stamp(rgb, number):
    """Writes the number into the top sixteenth of the picture."""
    cells = np.array([[255 * (number >> bit & 1) for bit in range(BITS)]], np.uint8)
    rows = rgb.shape[0] // 16
    rgb[:rows] = cv2.resize(cells, (rgb.shape[1], 1), interpolation=cv2.INTER_NEAREST)[..., None]
    return rgb


def read_stamp(picture):
    """From RGB, or from luma alone. Alpha may be stacked under it."""
    columns = ((np.arange(BITS) + 0.5) * picture.shape[1] / BITS).astype(int)
    cells = picture[picture.shape[0] // 40, columns].reshape(BITS, -1).mean(axis=1)
    return sum(int(cell > 128) << bit for bit, cell in enumerate(cells))


def camera_picture(number, size=(160, 128)):
    """Red, which no fake avatar ever is: red in an output is a leak."""
    return stamp(np.full((size[1], size[0], 3), CAMERA_RED, np.uint8), number)


def shows_camera(rgb):
    return bool(((rgb[..., 0] > 170) & (rgb[..., 1] < 80) & (rgb[..., 2] < 80)).any())


def colour_of(rgb):
    return tuple(int(value) for value in rgb[rgb.shape[0] // 2, rgb.shape[1] // 2])


def is_colour(rgb, colour, tolerance=12):
    return bool(np.abs(np.subtract(colour_of(rgb), colour)).max() <= tolerance)
