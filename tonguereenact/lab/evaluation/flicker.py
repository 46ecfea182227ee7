"""What the cache does to a mouth that holds still, and to one that moves."""

from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from tonguereenact.lab.evaluation.replay import Drawn
from tonguereenact_stream.media import Frame

HELD_FRAMES, SETTLING_FRAMES = 50, 20
NOISE = 5.0  # levels


def held_still(rgb: np.ndarray) -> Iterator[Frame]:
    """One picture before a noisy camera."""
    random = np.random.default_rng(0)
    for index in range(HELD_FRAMES):
        yield Frame(
            (rgb + NOISE * random.standard_normal(rgb.shape, np.float32)).clip(0, 255).astype(np.uint8),
            index / 30,
        )


def flicker(drawn: Iterable[Drawn]) -> float | None:
    """The mean change from frame to frame, in levels, where a mouth was drawn."""
    frames = list(drawn)[SETTLING_FRAMES:]
    mouth = np.any([cv2.absdiff(frame.window, frame.bare).max(2) > 8 for frame in frames], axis=0)
    if len(frames) < 2 or not mouth.any():
        return None
    return float(np.abs(np.diff([frame.window[mouth].astype(np.float32) for frame in frames], axis=0)).mean())


def frames_late(windows: Sequence[np.ndarray], prompt: Sequence[np.ndarray]) -> float | None:
    """The share of the frame before in each window, by least squares against those made with no cache."""
    shared = total = 0.0
    for window, now, before in zip(windows[1:], prompt[1:], prompt, strict=False):
        step = before.astype(np.float32) - now
        shared += float(((window.astype(np.float32) - now) * step).sum())
        total += float(np.square(step).sum())
    return shared / total if total else None
