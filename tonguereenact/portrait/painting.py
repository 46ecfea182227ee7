"""Image tools for preparing a portrait. Pictures are float32 (H, W, C); masks and weights are (H, W)."""

import cv2
import numpy as np
import scipy

Box = tuple[slice, slice]  # rows, then columns

_SUBPIXEL_BITS = 4
_FINEST_BLUR, _SMALL_BLUR = 0.1, 3  # pixels: a blur of more than twice the second is made on a smaller copy
_FAR = 1e4  # pixels, where a mask has no outside
_MIRROR_BLUR, _MIRROR_EDGE = 2, 1.5  # pixels
_KNOWN_ENOUGH = 0.4  # a pixel with this share of known ones in it counts as known, one level up
_TINY = 1e-9


def smoothstep(values: np.ndarray, start: float, end: float) -> np.ndarray:
    """0 at `start`, 1 at `end`, and smooth between."""
    share = np.array(values - start, np.float32, copy=None)
    share /= end - start
    return np.square(share.clip(0, 1, share)) * (share * -2 + 3)


def mix(start: np.ndarray, end: np.ndarray, share: np.ndarray) -> np.ndarray:
    step = end - start
    return start + step * for_channels(share, np.shape(step)[-1])


def mean_of_channels(image: np.ndarray) -> np.ndarray:
    """numpy is slow along so short an axis."""
    return cv2.transform(image, np.full((1, 3), 1 / 3))


def for_channels(share: np.ndarray, count: int = 3) -> np.ndarray:
    """The same in each channel. numpy takes several times as long to broadcast along so short an axis."""
    column = np.ascontiguousarray(share, np.float32).reshape(1, -1)
    return (
        cv2.merge([column] * count).reshape(*share.shape, count)
        if share.size
        else np.empty((*share.shape, count), np.float32)
    )


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    if sigma < 2 * _SMALL_BLUR:
        return cv2.GaussianBlur(image, (0, 0), max(sigma, _FINEST_BLUR))
    height, width = image.shape[:2]
    small_size = max(round(width * _SMALL_BLUR / sigma), 1), max(round(height * _SMALL_BLUR / sigma), 1)
    small = cv2.GaussianBlur(cv2.resize(image, small_size, interpolation=cv2.INTER_AREA), (0, 0), _SMALL_BLUR)
    return cv2.resize(small, (width, height), interpolation=cv2.INTER_LINEAR)


def resized(image: np.ndarray, scale: float) -> np.ndarray:
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def box_around(points: np.ndarray, shape: tuple[int, ...], margin: float = 0) -> Box:
    """The pixels of a picture that lie among these points."""
    low, high = np.floor(points[:, :2].min(0) - margin), np.ceil(points[:, :2].max(0) + margin)
    (left, top), (right, bottom) = np.clip([low, high], 0, shape[1::-1]).astype(int).tolist()
    return np.s_[top:bottom, left:right]


def depth_inside(mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance to the nearest one outside the mask."""
    depth = np.zeros(mask.shape, np.float32)
    left, top, width, height = cv2.boundingRect(mask := mask.astype(np.uint8))
    box = np.s_[max(top - 2, 0) : top + height + 2, max(left - 2, 0) : left + width + 2]
    np.minimum(cv2.distanceTransform(mask[box], cv2.DIST_L2, cv2.DIST_MASK_5), _FAR, out=depth[box])
    return depth


def polygon(points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The mask of the pixels under a polygon."""
    mask = np.zeros(shape[:2], np.uint8)
    cv2.fillPoly(mask, [_fixed_point(points)], 1, shift=_SUBPIXEL_BITS)
    return mask > 0


def stroke(points: np.ndarray, widths: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """How much of each pixel a line covers that has these widths at these points."""
    cover, box = np.zeros(shape[:2], np.float32), box_around(points, shape, widths.max() + 1)
    pixels = np.dstack([*np.mgrid[box][::-1]])[:, :, None] + 0.5 - points[:-1]
    steps = np.diff(points, axis=0)
    along = ((pixels * steps).sum(3) / ((steps**2).sum(1) + _TINY)).clip(0, 1)
    away = np.linalg.norm(pixels - along[..., None] * steps, axis=3)
    width = widths[:-1] + np.diff(widths) * along
    cover[box] = ((width / 2 - away + 0.5).clip(0, 1) * np.minimum(width, 1)).max(2)
    return cover


def distance_to_loops(loops: list[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    clear = np.ones(shape[:2], np.uint8)
    cv2.polylines(clear, [_fixed_point(loop) for loop in loops], True, 0, shift=_SUBPIXEL_BITS)
    return depth_inside(clear)


def sample(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """One channel's values at (N, 2) points."""
    return scipy.ndimage.map_coordinates(image, points[:, 1::-1].T - 0.5, order=1, mode="nearest")


def fill_smoothly(image: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Spread the known pixels over the rest, ever more blurred with distance."""
    weight = known.astype(np.float32)
    filled = _push_pull(np.multiply(np.moveaxis(image, 2, 0), weight, order="C"), weight)
    return cv2.merge(list(filled)).reshape(image.shape)


def fill_with_texture(image: np.ndarray, known: np.ndarray, reach: float) -> np.ndarray:
    """`fill_smoothly`, but the known pixels are mirrored across their edge, fading out over `reach`."""
    smooth = fill_smoothly(image, known)
    if known.all() or not known.any():
        return smooth
    nearest = scipy.ndimage.distance_transform_edt(~known, return_distances=False, return_indices=True)
    here = np.indices(known.shape, np.float32)
    steps = np.subtract(nearest, here, dtype=np.float32)
    # Blurred, so that the mirror follows the edge's course and not each of its steps.
    rows, columns = (axis + 2 * blur(step, _MIRROR_BLUR) for axis, step in zip(here, steps, strict=True))
    source = cv2.merge([smooth, known.astype(smooth.dtype)])
    mirrored = cv2.remap(source, columns, rows, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)
    share = (
        smoothstep(cv2.magnitude(*steps), reach, reach / 2) * blur(mirrored[..., 3], _MIRROR_EDGE) * ~known
    )
    return mix(smooth, mirrored[..., :3], share)


def grain_from(detail: np.ndarray, known: np.ndarray, shape: tuple[int, ...], piece: float) -> np.ndarray:
    """A picture of this shape, patched together from squares of `detail` around known pixels, at random."""
    places, side = np.argwhere(known), max(round(piece), 1)
    if not len(places):
        return np.zeros((*shape[:2], *detail.shape[2:]), np.float32)
    counts = [-(-length // side) for length in shape[:2]]
    corners = places[np.random.default_rng(0).integers(len(places), size=counts)] - side // 2
    within = np.indices((side, side)).transpose(1, 2, 0)
    source = (corners[:, None, :, None] + within[:, None]).reshape(counts[0] * side, -1, 2)
    source = np.ascontiguousarray(source[: shape[0], : shape[1], ::-1], np.int16)
    return cv2.remap(detail, source, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)


def _push_pull(planes: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """`planes` is (C, H, W), and multiplied by the weight."""
    if max(weight.shape) <= 1:
        return planes / np.maximum(weight, _TINY)
    coarse = cv2.pyrDown(weight)
    gain = 1 / np.maximum(coarse, _KNOWN_ENOUGH)
    filled = _push_pull(np.array([cv2.pyrDown(plane) for plane in planes]) * gain, coarse * gain)
    for plane, smaller in zip(planes, filled, strict=True):
        plane += cv2.pyrUp(smaller, dstsize=weight.shape[::-1]) * (1 - weight)
    return planes


def _fixed_point(points: np.ndarray) -> np.ndarray:
    return np.round((points[:, :2] - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
