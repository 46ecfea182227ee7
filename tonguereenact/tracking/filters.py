"""One Euro filters, with "fast" scaled to the tracker's noise, which dim light raises."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from tonguereenact.core.tensors import constant, mix
from tonguereenact.tracking import topology

_NOISE_RANGE = math.log(0.0004), math.log(0.012)  # in face widths
_REST_CUTOFF = 0.2  # Hz, when nothing moves
_POSE_RESPONSE = 0.025  # Hz for each squared unit of noise that the input is ahead by
_POSE_NOISE, _PART_NOISE = 120.0, 0.6  # what noise alone can put into each response
_EYE_POINTS = [
    sorted({point for row in topology.UPPER_LID_ROWS[:2] + topology.LOWER_LID_ROWS[:2] for point in row[eye]})
    for eye in (0, 1)
]
# Parts that move apart: the points that show each one's movement, the points it filters, and its response.
_PARTS = [
    (topology.BROWS[0] + topology.BROWS[1], range(topology.POINTS), 0.06),
    (topology.INNER_LIPS + topology.OUTER_LIPS, None, 0.15),  # all below the nose
    (topology.UPPER_LIDS[0] + topology.UPPER_LIDS[1], _EYE_POINTS[0] + _EYE_POINTS[1], 0.25),
    (topology.IRISES[0] + topology.IRISES[1], topology.IRISES[0] + topology.IRISES[1], 0.15),
]
_MOUTH = 1


def gain(cutoff: Tensor, dt: Tensor) -> Tensor:
    """How much of a new value a low-pass filter takes in."""
    turn = 2 * math.pi * cutoff * dt
    return turn / (turn + 1)


def _beyond_noise(squared: Tensor, noise: float) -> Tensor:
    return squared * squared / (squared + noise)


class NoiseMeter(nn.Module):
    """Follows the quiet moments' frame-to-frame scatter of the points that no expression moves."""

    def __init__(self) -> None:
        super().__init__()
        self.rigid = constant(topology.RIGID)

    def forward(
        self, shape: Tensor, recent: Tensor, log_noise: Tensor, frames: Tensor, dt: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`recent` is (2, R, 2), the last two frames' points, and `frames` how many came before this one."""
        points = shape[self.rigid, :2]
        scatter = (points - 2 * recent[0] + recent[1]).square().mean() / 6  # white noise's variance
        heard = (0.5 * (scatter + 1e-12).log()).clamp(*_NOISE_RANGE)
        step = heard - log_noise
        settled = torch.where(step > 0, 0.3 * step, step) * (2 * dt).clamp(max=1)
        moved = log_noise + torch.where(frames < 6, step / (frames - 1).clamp(min=1), settled)
        log_noise = torch.where(frames < 2, torch.full_like(moved, math.log(0.001)), moved)
        return torch.stack([points, recent[0]]), log_noise


class FaceFilter(nn.Module):
    """Filters the pose hard and the lips and lids lightly."""

    def __init__(self, mean_face: np.ndarray) -> None:
        super().__init__()
        sensing = np.zeros((len(_PARTS), topology.POINTS))
        part_of = np.zeros(topology.POINTS, int)
        for part, (sensed, filtered, response) in enumerate(_PARTS):
            sensing[part, sensed] = response / len(sensed)
            part_of[mean_face[:, 1] > 0.1 if filtered is None else list(filtered)] = part
        self.sensing, self.part_of = constant(sensing), constant(part_of)

    def forward(
        self, pose: Tensor, shape: Tensor, last_pose: Tensor, last_shape: Tensor, noise: Tensor, dt: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Also returns the gain that keeps up with both the head and the mouth."""
        change = pose - last_pose
        ahead = torch.cat([change[:3] / 2, change[3:5] / pose[5].exp(), change[5:]]) / noise
        pose_gain = gain(_REST_CUTOFF + _POSE_RESPONSE * _beyond_noise(ahead.square().sum(), _POSE_NOISE), dt)
        squared = (shape - last_shape)[:, :2].square().sum(1) / (2 * noise.square())
        gains = gain(_REST_CUTOFF + _beyond_noise(self.sensing @ squared, _PART_NOISE), dt)
        shape = mix(last_shape, shape, gains[self.part_of, None])
        return last_pose + change * pose_gain, shape, torch.maximum(pose_gain, gains[_MOUTH])
