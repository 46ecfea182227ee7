import cv2
import numpy as np
import pytest
import torch

from tonguereenact_kernels.cpu import windows
from tonguereenact_kernels.reference import windows as reference


def scene(seed):
    """A soft picture, and a window that may hang over its edge."""
    random = np.random.default_rng(seed)
    image = cv2.GaussianBlur(random.integers(0, 256, (90, 120, 3 + seed % 2), np.uint8), (0, 0), 1)
    scale, angle = random.uniform(0.5, 2), random.uniform(-3, 3)
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    matrix = np.array([[cos, -sin, random.uniform(10, 110)], [sin, cos, random.uniform(10, 80)]], np.float32)
    return random, image, matrix


@pytest.mark.parametrize("seed", range(6))
def test_crop_matches_the_reference(seed):
    _, image, matrix = scene(seed)
    expected = reference.crop(torch.tensor(image), torch.tensor(matrix), 32).numpy()
    assert np.abs(windows.crop(image, matrix, 32).astype(int) - expected).max() <= 2


@pytest.mark.parametrize("wild", [np.nan, np.inf, -1e30])
@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 7, 3), (9, 2, 3)])
def test_crop_reads_nothing_outside_the_image(shape, wild):
    image = np.full(shape, 77, np.uint8)
    for matrix in (np.eye(2, 3), np.full((2, 3), wild)):
        assert (windows.crop(image, matrix, 21) == 77).all()


@pytest.mark.parametrize("seed", range(6))
def test_blend_matches_the_reference_and_touches_nothing_else(seed):
    random, image, matrix = scene(seed)
    window = cv2.GaussianBlur(random.uniform(0, 255, (32, 32, 4)).astype(np.float32), (0, 0), 1)
    window[..., 3] = np.outer(np.hanning(32), np.hanning(32))
    expected = reference.blend(*map(torch.tensor, (image, window, matrix))).numpy()
    blended = windows.blend(image.copy(), window, matrix)
    assert np.abs(blended.astype(int) - expected).max() <= 2
    far = cv2.dilate((expected != image).any(2).astype(np.uint8), np.ones((9, 9))) == 0
    assert np.array_equal(blended[far], image[far])
