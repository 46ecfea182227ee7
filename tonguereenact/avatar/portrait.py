"""Finding the face in a portrait."""

import logging
from dataclasses import dataclass

import cv2
import numpy as np

from tonguereenact.core.errors import InputError
from tonguereenact.tracking.placement import Placement
from tonguereenact.tracking.still import Face, StillTracker

MIN_FACE_WIDTH = 24
_SEARCH_SIDE = 1280
_MAX_ROLL = np.radians(50)
_SURE = 0.6  # the detector gives an ear up to 0.55
_TURN_PENALTY = 0.04  # most photos are stored upright

logger = logging.getLogger("tonguereenact")


@dataclass(frozen=True)
class Portrait:
    image: np.ndarray  # upright uint8 RGB
    landmarks: np.ndarray  # (478, 3) in its pixels


def find_portrait(image: np.ndarray, name: str, tracker: StillTracker) -> Portrait:
    """The largest face, with the photo turned so that it is upright."""
    shrink = min(_SEARCH_SIDE / max(image.shape), 1)
    size = np.maximum(np.round(np.array(image.shape[1::-1]) * shrink), 1).astype(int)
    turns, faces = _upright_faces(cv2.resize(image, size, interpolation=cv2.INTER_AREA), tracker)
    if not faces or faces[0].size / shrink < MIN_FACE_WIDTH:
        raise InputError(f"no face found in {name}: use a photo that shows a whole face from the front")
    if len(faces) > 1:
        logger.warning("%s shows %d faces: using the largest", name, len(faces))
    if turns:
        logger.warning("%s is stored %s: turned upright", name, "upside down" if turns == 2 else "sideways")
    image = np.ascontiguousarray(np.rot90(image, turns))
    return Portrait(image, tracker.settle(image, faces[0].landmarks / shrink))


def _upright_faces(image: np.ndarray, tracker: StillTracker) -> tuple[int, list[Face]]:
    """The networks answer for a face on its side or its head too, but less surely: try all four ways."""
    turned = [np.ascontiguousarray(np.rot90(image, turns)) for turns in range(4)]

    def faces(turns: int, tiles: tuple[float, ...]) -> list[Face]:
        found = tracker.faces(turned[turns], tiles)
        return [face for face in found if abs(Placement.of(face.landmarks).angles[2]) < _MAX_ROLL]

    for tiles in ((0.5,), (0.5, 0.2)):
        found = [faces(turns, tiles) for turns in range(4)]
        sureness = [
            tracker.sureness(turned[turns], each[0]) - _TURN_PENALTY * (turns > 0) if each else 0
            for turns, each in enumerate(found)
        ]
        best = int(np.argmax(sureness))
        if sureness[best] > 0.7:
            break
    sure = [face for face in found[best] if tracker.sureness(turned[best], face) > _SURE]
    return best, sure or found[best][:1]
