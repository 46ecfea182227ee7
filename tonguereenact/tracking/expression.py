"""A driver's expression, read against a neutral face that is learned as they go."""

import numpy as np
import torch
from torch import Tensor, nn

from tonguereenact.core.tensors import bell, constant, mix, ramp
from tonguereenact.tracking import anatomy, topology

MEMORY_S = 40.0  # how far back the neutral face looks
CALIBRATED_S = 20.0  # what a face that the user calls neutral counts for
_FIRST_FRAME_S = 2.0
_SHUT_BELOW = 0.35  # shut lids read up to this open
_LEAST_OPEN_EYE = 0.035
_RESTING_LIFT = 0.006  # corners any higher are smiling, however long they stay there
_JAW_SHARE = 0.55  # of an open mouth's gap; the lips make the rest


class Lips(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.upper, self.lower = constant(anatomy.UPPER_LIP), constant(anatomy.LOWER_LIP)
        self.jaw, self.parting = constant(anatomy.jaw_drop()), constant(anatomy.lip_parting())
        self.around_tongue = constant(
            0.045 * (1 - np.linspace(-0.9, 0.9, len(anatomy.UPPER_LIP))[:, None] ** 2)
        )
        self.down = constant(np.array([0.0, 1, 0]))

    def gaps(self, shape: Tensor) -> Tensor:
        """(9, 3), from the upper lip to the lower."""
        return shape[self.lower] - shape[self.upper]

    def opening(self, shape: Tensor, tongue_area: Tensor) -> Tensor:
        """`gaps`, but exactly zero where the lips touch, or nearly, and never shut on a tongue."""
        gaps = self.gaps(shape)
        gaps = gaps * ramp(gaps[:, 1:2].max(), 0.004, 0.016) * ramp(gaps[:, 1:2], 0, 0.004)
        # The mesh often reads lips around a tongue as shut.
        return (
            gaps
            + (self.around_tongue * ramp(tongue_area, 0.006, 0.03) - gaps[:, 1:2]).clamp(min=0) * self.down
        )

    def with_gaps(self, shape: Tensor, gaps: Tensor) -> Tensor:
        return shape + self.parting @ (gaps - self.gaps(shape))

    def shut(self, shape: Tensor) -> Tensor:
        shape = shape - self.jaw * _JAW_SHARE * self.gaps(shape)[anatomy.LIP_MIDDLE, 1].clamp(min=0)
        return shape - self.parting @ self.gaps(shape)


class NeutralFace(nn.Module):
    """A running mean of the face with its mouth shut, in which relaxed, frontal frames count most."""

    def __init__(self) -> None:
        super().__init__()
        self.mouth = Lips()
        self.mean_face = constant(anatomy.mean_face()[: topology.MESH_POINTS])
        self.around_mouth = constant(anatomy.around_mouth()[:, None])
        self.smile = constant(anatomy.smile())
        # Mouth width, the corners' lift and the brows' height: each a sum over coordinates, then its range.
        signs = np.zeros((3, topology.MESH_POINTS, 3))
        signs[0, [61, 291], 0] = -1, 1
        signs[1, [61, 291, 13], 1] = -0.5, -0.5, 1
        signs[2, [105, 334, 107, 336], 1] = -0.25
        self.signs = constant(signs.reshape(3, -1))
        self.usual = constant(np.array([0.355, -0.003, 0.315]))
        self.between_people = constant(np.array([0.035, 0.02, 0.04]))
        self.while_relaxed = constant(np.array([0.012, 0.008, 0.007]))

    def forward(
        self, shape: Tensor, angles: Tensor, neutral: Tensor, seconds: Tensor, dt: Tensor, snap: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`seconds` is how much relaxed time `neutral` rests on. With `snap`, this frame replaces it."""
        gap = self.mouth.gaps(shape)[anatomy.LIP_MIDDLE, 1]
        shut = self.mouth.shut(shape)
        signs = self.signs @ shut.flatten()
        strain = ((signs - self.usual) / self.between_people).square().sum() + (gap / 0.03).square()
        shut = shut - self.smile * (signs[1] - _RESTING_LIFT).clamp(min=0) * (1 - snap)
        # What a strained mouth looks like at rest is better guessed from the mean face.
        guess = mix(shut, self.mean_face, self.around_mouth * 0.85 * ramp(strain, 4, 16) * (1 - snap))
        relaxed = (1 + strain / 8) ** -4 * (bell(angles[:2].norm() / 0.25) + 0.01)
        strange = ((signs - self.signs @ neutral.flatten()) / self.while_relaxed).square().sum()
        weight = relaxed * torch.where(seconds > 0, dt * (0.04 + 1 / (1 + strange)), _FIRST_FRAME_S) + 1e-12
        seconds = seconds * (1 - dt * relaxed / MEMORY_S).clamp(min=0) + weight
        neutral = mix(neutral, guess, torch.maximum(weight / seconds, snap))
        return neutral, torch.maximum(seconds, snap * CALIBRATED_S)


class Eyes(nn.Module):
    """How open each eye is, as a share of its own usual opening, and where both look, in face widths."""

    def __init__(self) -> None:
        super().__init__()
        heights, gaze = np.zeros((2, topology.POINTS)), np.zeros(topology.POINTS)
        for eye, (upper, lower) in enumerate(zip(topology.UPPER_LIDS, topology.LOWER_LIDS, strict=True)):
            heights[eye, upper[3:6]], heights[eye, lower[3:6]] = -1 / 3, 1 / 3
            gaze[topology.IRISES[eye]], gaze[[upper[0], upper[-1]]] = 1 / 10, -1 / 4
        self.heights, self.gaze = constant(heights), constant(gaze)
        self.usual_gaze = constant(gaze @ anatomy.mean_face()[:, :2])

    def forward(
        self, shape: Tensor, yaw: Tensor, usual: Tensor, seconds: Tensor, dt: Tensor, snap: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """`usual` is (4,): both heights and the gaze, at rest. It is learned only while the eyes are open."""
        heights, gaze = self.heights @ shape[:, 1], self.gaze @ shape[:, :2]
        first = seconds <= 0
        usual = torch.where(first, torch.cat([heights.clamp(min=0.05), self.usual_gaze]), usual)
        opening = heights / usual[:2].clamp(min=_LEAST_OPEN_EYE)

        awake = ramp(opening.min(), 0.45, 0.9).square()
        weight = awake * torch.where(first, 0.5, dt) + 1e-3 * dt
        seconds = seconds * (1 - weight / MEMORY_S).clamp(min=0) + weight
        rate = weight / seconds
        rates = torch.maximum(torch.cat([rate, rate, rate, rate]), snap * awake)
        usual = mix(usual, torch.cat([heights, gaze]), rates)

        # Glasses and a turned head make the eyes read unevenly: they move as one unless it is clearly a wink.
        wink = ramp((opening[0] - opening[1]).abs(), 0.25, 0.42) * ramp(yaw.abs(), 0.6, 0.4)
        apart = opening - opening.mean()
        lids = opening.mean() + wink * torch.where(apart < 0, 1.8 * apart, apart)
        share = ramp(lids, _SHUT_BELOW, 1)
        # Bowed, or the slightest narrowing would look sleepy.
        lids = torch.where(lids < 1, share * (1.6 - 0.6 * share), lids.clamp(max=1.3))
        return lids, (gaze - usual[2:]) * ramp(opening.max(), 0.3, 0.7), usual, seconds
