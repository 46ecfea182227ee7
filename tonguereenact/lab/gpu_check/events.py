"""A short stream with everything in it that one graph must serve."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from tonguereenact.reenactor import Reenactor


class EventFrame(NamedTuple):
    event: str
    picture: np.ndarray
    found: bool


def play_events(reenactor: Reenactor, frames: Sequence[np.ndarray], stay: int) -> list[EventFrame]:
    """Each event is followed by `stay` frames."""
    blank = np.zeros_like(frames[0])
    events = {
        "cold start": reenactor.reset,
        "tongue off": lambda: setattr(reenactor, "tongue", False),
        "tongue on": lambda: setattr(reenactor, "tongue", True),
        "modelled tongue": lambda: setattr(reenactor, "tongue_from", "model"),
        "face lost": lambda: setattr(reenactor, "tongue_from", "camera"),
        "face back": lambda: None,
        "recalibrated": reenactor.recalibrate,
        "new background": lambda: reenactor.set_background("green"),
        "other camera": lambda: reenactor.set_background("photo"),
    }
    stops: list[EventFrame] = []
    for event, happen in events.items():
        happen()
        for _ in range(stay):
            frame = blank if event == "face lost" else frames[len(stops) % len(frames)]
            if event == "other camera":
                frame = cv2.copyMakeBorder(frame, 0, 3, 21, 0, cv2.BORDER_REPLICATE)
            stops.append(EventFrame(event, reenactor(frame, len(stops) / 30), reenactor.face_found))
    return stops


def decibels(first: np.ndarray, second: np.ndarray) -> float:
    """PSNR, which stops at 100 for equal pictures."""
    return round(min(cv2.PSNR(first, second), 100), 1)


def worst(first: Sequence[EventFrame], second: Sequence[EventFrame]) -> float:
    """The least PSNR of any frame, or 0 if they disagree on whether it has a face."""
    return min(
        decibels(a.picture, b.picture) * (a.found == b.found) for a, b in zip(first, second, strict=True)
    )
