"""What draws the avatar without its tongue."""

from typing import NamedTuple, Protocol

import numpy as np

from tonguereenact.avatar.backgrounds import Background
from tonguereenact.avatar.lift import Avatar
from tonguereenact.runtime import Runtime
from tonguereenact.tracking.stages import MOTION_SHAPES, Motion
from tonguereenact_engines import Array, Runner
from tonguereenact_kernels.gaussians import Gaussians


class Render(NamedTuple):
    picture: Array  # uint8 (H, W, 3), the caller's to change
    landmarks: Array = None  # (468, 2) in its pixels: the mouth's anchors. Another tool may leave them out.


class Backbone(Protocol):
    def render(self, motion: Motion) -> Render:
        """The picture without a tongue. It is asked for once for each driving frame, in order."""


def at_rest() -> Motion:
    """Leaves the photo as it is. With `shown` at 1, it is a relaxed face with its lips shut."""
    zeros = Motion(*(np.zeros(shape, np.float32) for shape in MOTION_SHAPES))
    return zeros._replace(lids=np.ones(2, np.float32))


class GaussianBackbone:
    def __init__(self, runtime: Runtime, posing: Runner, avatar: Avatar, background: Background) -> None:
        self._runtime, self._posing = runtime, posing
        self._rig = [runtime.array(field) for field in avatar.rig]
        gaussians = avatar.gaussians if background.is_the_photos else avatar.keyed
        self._gaussians = Gaussians(*map(runtime.array, gaussians))
        self._background = runtime.array(background.behind(avatar.background))

    @property
    def arrays(self) -> list[Array]:
        """All that it holds of the avatar."""
        return [*self._rig, *self._gaussians, self._background]

    def render(self, motion: Motion) -> Render:
        vertices, landmarks = self._posing(*motion, *self._rig)
        return Render(self._runtime.splat(self._gaussians, vertices, self._background), landmarks)
