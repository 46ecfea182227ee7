"""Moving the tracker's irises and lids onto the photo's own. It draws a cartoon's eyes too small."""

from dataclasses import replace

import numpy as np
import scipy

from tonguereenact.portrait.framing import FramedPhoto
from tonguereenact.portrait.outlines import EYE_LOOPS, outward_of
from tonguereenact.portrait.painting import blur, mean_of_channels, sample
from tonguereenact.tracking import topology

_IRIS_SIDES = np.radians([*range(-10, 50, 10), *range(140, 200, 10)])  # lids hide its top and bottom
_DRAWN_IRIS = 0.054  # in face widths; a real one's radius is about 0.043
_RAY_STEPS = 16
_ROWS_FOLLOW = (1, 0.9, 0.5)  # from the lashes outward
_NOISE_BLUR = 0.003  # in face widths
_DARK = 10  # levels in each channel, added so that noise in the dark counts for little

# The search for an iris. Lengths are in its radii.
_CHANGES = np.mgrid[-0.09:0.33:15j, -0.4:0.4:17j, -0.15:0.15:5j]  # its growth, and its shift in x and y
_EDGE = 0.9, 1.1  # where it is sampled, inside and outside
_WHITE_PERCENTILE = 90
_RELUCTANCE = 0.3  # the score that a squared change costs, so that weak evidence moves nothing

# The search for the lids. Lengths are in the iris's radii.
_INWARD = np.array([0.05, 0.12, 0.2, 0.3])  # of the way to the eye's middle: where its white is sampled,
_PAST_IRIS, _FEWEST_SAMPLES = 1.05, 4  # unless the iris is there
_TO_SKIN, _LONGEST_RAY, _MARGIN = 1.2, 0.7, 0.04
_LEAST_REDDER = 0.04  # skin against the white, or the two cannot be told apart
_DIMMEST_WHITE, _TOWARD_WHITE = 0.3, 0.2  # shares of the white's brightness, and of the way from the skin
_NEIGHBOURS = 3  # rays


def align_eyes(framed: FramedPhoto) -> FramedPhoto:
    landmarks = framed.landmarks.copy()
    image = blur(framed.image, _NOISE_BLUR * framed.placement.width).astype(np.float32)
    brightness = mean_of_channels(image)
    redness = (image[..., 0] - image[..., 2]) / (image[..., 0] + image[..., 2] + 2 * _DARK)
    for eye, (centre, radius) in enumerate(_fit_irises(image[..., 0], landmarks)):
        landmarks[topology.IRISES[eye], :2] = centre + radius * np.array(
            [[0, 0], [1, 0], [0, -1], [-1, 0], [0, 1]]
        )
        if radius < _DRAWN_IRIS * framed.placement.width:
            continue
        rows = [loops[eye] for loops in EYE_LOOPS]
        shifts = _lid_shifts(brightness, redness, landmarks[rows[0], :2], centre, radius)
        for row, share in zip(rows, _ROWS_FOLLOW, strict=True):
            landmarks[row, :2] += share * shifts
    return replace(framed, landmarks=landmarks)


def iris_circle(landmarks: np.ndarray, eye: int) -> tuple[np.ndarray, float]:
    centre, *rim = landmarks[topology.IRISES[eye], :2]
    return centre, max(float(np.hypot(*(np.array(rim) - centre).T).max()), 1)


def _fit_irises(red: np.ndarray, landmarks: np.ndarray) -> list[tuple[np.ndarray, float]]:
    """The nearby circles that are darkest inside against their outside. Both grow or shrink alike."""
    changes = _CHANGES.reshape(*_CHANGES.shape[:2], -1)
    growth, shift = changes[0], np.moveaxis(changes[1:], 0, -1)
    around = np.column_stack([np.cos(_IRIS_SIDES), np.sin(_IRIS_SIDES)])
    circles, scores = [iris_circle(landmarks, eye) for eye in (0, 1)], []
    for centre, radius in circles:
        inner, outer = (
            sample(
                red, (centre + radius * (shift[:, :, None] + np.multiply.outer(ring, around))).reshape(-1, 2)
            )
            for ring in np.add.outer(_EDGE, growth)
        )
        # Squared, so that the edge against the white outweighs the pupil's.
        sides = (
            ((outer**2 - inner**2) / (np.percentile(outer, _WHITE_PERCENTILE) + _DARK) ** 2)
            .reshape(*growth.shape, 2, -1)
            .mean(3)
        )
        scores.append(sides.mean(2) + sides.min(2) - _RELUCTANCE * (changes**2).sum(0))
    size = np.max(scores, 2).sum(0).argmax()
    return [
        (centre + radius * shift[size, score[size].argmax()], radius * (1 + growth[size, 0]))
        for (centre, radius), score in zip(circles, scores, strict=True)
    ]


def _lid_shifts(
    brightness: np.ndarray, redness: np.ndarray, outline: np.ndarray, centre: np.ndarray, radius: float
) -> np.ndarray:
    """(16, 2): how far the eye's white reaches past each point of its outline."""
    outward = outward_of(outline)
    within = outline + (outline.mean(0) - outline) * _INWARD[:, None, None]
    within = within[np.linalg.norm(within - centre, axis=2) > _PAST_IRIS * radius]
    if len(within) < _FEWEST_SAMPLES:
        return np.zeros_like(outline)
    white, skin = (
        np.median(sample(redness, points)) for points in (within, outline + _TO_SKIN * radius * outward)
    )
    if skin - white < _LEAST_REDDER:
        return np.zeros_like(outline)

    steps = np.linspace(0, _LONGEST_RAY * radius, _RAY_STEPS)
    rays = (outline[:, None] + steps[:, None] * outward[:, None]).reshape(-1, 2)
    lit = sample(brightness, rays) > _DIMMEST_WHITE * np.median(sample(brightness, within))
    eyeball = (sample(redness, rays) < skin - _TOWARD_WHITE * (skin - white)) & lit
    reach = np.cumprod(eyeball.reshape(len(outline), -1), 1).sum(1) * steps[1]
    reach[reach > steps[-1]] = 0  # a white that never ends is a highlight on the skin
    # A ray that the iris stopped follows its neighbours.
    reach = scipy.ndimage.grey_closing(reach, _NEIGHBOURS, mode="wrap") + _MARGIN * radius
    return reach[:, None] * outward
