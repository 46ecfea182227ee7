"""The step that is captured: `frame.py`'s stages from a packet to a packet, with no question to the host.

Where the host would skip a stage or reset one, a flag clears its result or its state.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from tonguereenact.avatar.backbone import GaussianBackbone, at_rest
from tonguereenact.avatar.rig import POSING
from tonguereenact.cuda.packets import Controls, Flags, Layout, downward
from tonguereenact.steps import Recipe
from tonguereenact.tongue.stages import tongue_stages
from tonguereenact.tongue.transfer import TongueTransfer
from tonguereenact.tracking.stages import MESH, MESH_SIDE, MIN_PRESENCE, MOTION, Motion

if TYPE_CHECKING:
    from tonguereenact.cuda.eager_runtime import WholeFrameRuntime


class WholeFrame:
    """All its state stays at fixed addresses."""

    backbone: GaussianBackbone

    def __init__(self, runtime: "WholeFrameRuntime", recipe: Recipe) -> None:
        self._runtime = runtime
        self._label = [runtime.array(part) for part in recipe.label or ()]
        self._mesh, self._motion, self.posing = map(runtime.load, (MESH, MOTION, POSING))
        self._transfer = TongueTransfer(runtime, recipe.steps, recipe.weights)
        self._segment_name = tongue_stages(recipe.weights).segment.name
        self._kept = {runner: runner.state for runner in runtime.runners if runner.state}
        self._own = [runtime.array(np.zeros(shape, np.float32)) for shape in [(2, 3), *[(1,)] * 4]]
        self._zero = runtime.array(np.zeros(1, np.float32))

    def __call__(self, layout: Layout, packet: Tensor) -> Tensor:
        fields, frame = layout.open(packet)
        controls, runtime = Controls(*fields), self._runtime
        for runner, state in self._kept.items():
            runner.state = state
        window, following, recalibrating, tongue_area, covered = self._own

        window = torch.where(controls.searched > 0, controls.window, window)
        landmarks, presence = self._mesh(runtime.crop(frame, window, MESH_SIDE), window)
        presence = presence * torch.maximum(following, controls.searched)
        found = (presence >= MIN_PRESENCE).float()
        recalibrating = torch.maximum(recalibrating, controls.recalibrate)
        snap = recalibrating * found
        *moves, steady, window = self._motion(landmarks, presence, controls.dt, snap, tongue_area, covered)
        motion = Motion(*moves)

        with runtime.beside() as join:
            picture, anchors = self.backbone.render(motion)
        mouth = self._transfer.observe(frame, steady)
        # With the face lost or the tongue off, nothing of the camera's frame is shown or kept.
        observed = found * controls.tongue > 0
        drawn = observed & (mouth.areas[1:] * motion.shown > 0)
        strength = motion.shown * drawn
        join()
        picture = self._labelled(self._transfer.apply(picture, anchors, mouth, strength, controls.dt))

        seen = [torch.where(observed, value, self._zero) for value in (mouth.areas[:1], mouth.covered)]
        own = [window, found, recalibrating - snap, *seen]
        torch._foreach_copy_([*self._own, *self._kept[self._motion]], [*own, *self._motion.state])
        for runner in self._kept.keys() - {self._motion}:
            keeps = observed if runner.stage.name == self._segment_name else drawn
            for new, kept in zip(runner.state, self._kept[runner], strict=True):
                torch.where(keeps, new, self._zero, out=kept)
        return downward(tuple(picture.shape)).pack(Flags(found, runtime.faults, landmarks, steady), picture)

    def rest(self) -> Tensor:
        return self._labelled(self.backbone.render(Motion(*map(self._runtime.array, at_rest()))).picture)

    def reset(self) -> None:
        torch._foreach_zero_(self._state)

    def forget_driver(self) -> None:
        torch._foreach_zero_(self._kept[self._motion])

    def forget_place(self) -> None:
        """For another camera. The neutral face still holds."""
        following, frames = self._own[1], self._kept[self._motion][list(MOTION.state).index("frames")]
        torch._foreach_zero_([following, frames])

    @contextmanager
    def rehearsing(self) -> Iterator[None]:
        """Steps in this block leave no trace."""
        state = [*self._state, self._runtime.faults]
        before = [tensor.clone() for tensor in state]
        yield
        torch._foreach_copy_(state, before)

    @property
    def _state(self) -> list[Tensor]:
        return [*self._own, *(tensor for state in self._kept.values() for tensor in state)]

    def _labelled(self, picture: Tensor) -> Tensor:
        return self._runtime.blend(picture, *self._label) if self._label else picture
