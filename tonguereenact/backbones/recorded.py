"""A backbone whose pictures another tool has already drawn."""

from collections.abc import Iterable

import cv2
import numpy as np

from tonguereenact.avatar.renderer import Render
from tonguereenact.backbones.external import FaceFollower
from tonguereenact.backbones.motion import Motion
from tonguereenact.core.errors import InputError
from tonguereenact.tracking.topology import MESH_POINTS

_NO_FACE = np.full((MESH_POINTS, 2), np.nan, np.float32)


class RecordedBackbone:
    """Gives the next picture for each driving frame. `faceless` counts those in which no face was found."""

    def __init__(self, pictures: Iterable[np.ndarray], size: tuple[int, int]) -> None:
        self._pictures, self._size, self._follow = iter(pictures), size, FaceFollower()
        self.faceless = 0

    def render(self, motion: Motion) -> Render:
        picture = next(self._pictures, None)
        if picture is None:
            raise InputError("the reenacted video ended early: wait until the other tool has finished it")
        if picture.shape[1::-1] != self._size:  # a stream may change size midway, and players stretch it
            picture = cv2.resize(picture, self._size, interpolation=cv2.INTER_AREA)
        landmarks = self._follow(picture)
        self.faceless += landmarks is None
        return Render(picture, _NO_FACE if landmarks is None else landmarks)
