"""`reference.windows`, touching only the pixels under the window."""

import cv2
import numpy as np

_SAMPLING = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


def crop(image: np.ndarray, matrix: np.ndarray, side: int) -> np.ndarray:
    return cv2.warpAffine(
        image, _between_indices(matrix), (side, side), flags=_SAMPLING, borderMode=cv2.BORDER_REPLICATE
    )


def blend(image: np.ndarray, window: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Changes `image` in place."""
    x, y, width, height = cv2.boundingRect((window[..., 3] > 0).view(np.uint8))
    corners = (
        np.array([[u, v, 1] for u in (x - 1, x + width + 1) for v in (y - 1, y + height + 1)]) @ matrix.T
    )
    left, top = np.maximum(np.floor(corners.min(0)), 0).astype(int)
    right, bottom = np.minimum(np.ceil(corners.max(0)), image.shape[1::-1]).astype(int)
    if width == 0 or right <= left or bottom <= top:
        return image
    alpha = window[..., 3]
    premultiplied = window * cv2.merge([alpha, alpha, alpha, np.ones_like(alpha)])
    to_region = _between_indices(matrix)
    to_region[:, 2] -= (left, top)
    layer = cv2.warpAffine(premultiplied, to_region, (right - left, bottom - top), flags=cv2.INTER_LINEAR)
    region = image[top:bottom, left:right]
    kept = cv2.cvtColor(1 - layer[..., 3], cv2.COLOR_GRAY2RGB)
    region[:] = cv2.add(region * kept, cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB), dtype=cv2.CV_8U)
    return image


def _between_indices(matrix: np.ndarray) -> np.ndarray:
    """OpenCV puts pixel centres at whole numbers."""
    shifted = matrix.astype(np.float64)
    shifted[:, 2] += shifted[:, :2].sum(1) * 0.5 - 0.5
    return shifted
