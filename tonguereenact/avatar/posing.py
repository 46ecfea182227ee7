"""The stage from a driver's motion to the avatar's posed vertices."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from tonguereenact.avatar.rig import LASH_ROOTS, LEADERS, SKULL_CENTRE, VERTICES, Rig
from tonguereenact.core.tensors import constant, ease_to_limit, mix, ramp
from tonguereenact.tracking import anatomy, topology
from tonguereenact.tracking.expression import Lips
from tonguereenact.tracking.rigid import NECK
from tonguereenact.tracking.stages import Motion
from tonguereenact_kernels.gaussians import NEARNESS_POWER

_TURN_GAIN = [1.25, 1.2, 1.0]  # a photo shows no new side as it turns, so the same angle reads as less
_KNEE = 0.79  # of a pose limit: where the easing starts
_SHOULDERS_TURN = 0.07  # the share of the head's turn that the shoulders take,
_SHOULDERS_SHIFT = [[0.6], [0.35]]  # and of its shift
_LID_OVERLAP = 0.08
_LASH_DROP = 0.2  # of the eye's opening: shut lashes cover the lower lid's pale rim,
_LASH_LIFT = 0.06  # and count as this much nearer
_LASH_LINE = 0.016  # its thickness at the middle, in face widths
_LIP_OVERLAP = 0.002
_THINNEST_LIP = 0.65
_HIDING_DEPTH = 0.025  # a surface this much nearer outweighs another e times
_CHIN_FOLLOWS = 0.85
_UNDER_LIP = topology.OUTER_LOWER_LIP[5]
_CHIN = [148, 152, 377, 175]


def _shut(lids: Tensor) -> Tensor:
    """1 for a shut eye, and nearly 0 until it is."""
    return (1 - lids).clamp(min=0) ** 4


class Expression(nn.Module):
    """The avatar's own face, wearing the driver's expression."""

    def __init__(self) -> None:
        super().__init__()
        self.mouth = Lips()
        self.chin = constant(_CHIN)
        jaw = anatomy.jaw_drop()[:, 1:2]
        self.jaw = constant(jaw / jaw[topology.CHIN] * (1 - anatomy.mobility()[:, None]) * (0.7, 1, 0.5))
        chin = jaw * (1 - anatomy.around_mouth()[:, None])
        self.chin_drop = constant(chin / chin[topology.CHIN] * (0, 1, 0))
        self.down = constant(np.array([0.0, 1, 0]))
        self.upper_lid, self.lower_lid = constant(anatomy.UPPER_LID), constant(anatomy.LOWER_LID)
        self.lid_parting = constant(anatomy.lid_parting())
        self.lash_drop = constant(-anatomy.lid_parting().clip(max=0) * _LASH_DROP)
        self.eye_of_pair = constant(np.repeat([0, 1], len(anatomy.UPPER_LID) // 2))
        inner, outer, share = anatomy.even_lips()
        self.inner, self.outer, self.share = constant(inner), constant(outer), constant(share[:, None])
        lips = [(topology.UPPER_LIP_ROWS, -1), (topology.LOWER_LIP_ROWS, 1)]
        columns = [
            (rows[0][at], rows[3][at], sign) for rows, sign in lips for at in range(1, len(rows[0]) - 1)
        ]
        thickness, thicken = np.zeros((2, len(columns), topology.MESH_POINTS))
        for column, (inside, outside, sign) in enumerate(columns):
            thickness[column, [inside, outside]], thicken[column, outside] = (-sign, sign), sign
        self.thickness, self.thicken = constant(thickness), constant(thicken.T)

    def forward(self, motion: Motion, rig: Rig) -> Tensor:
        chin = motion.expression[self.chin].mean(0)
        face = self.mouth.shut(rig.face) + rig.mobility * motion.expression + self.jaw * chin
        face = self.mouth.with_gaps(face, motion.lip_gaps - _LIP_OVERLAP * self.down)
        too_thin = (self.thickness @ (_THINNEST_LIP * rig.face - face)[:, 1:2]).clamp(min=0)
        face = face + self.thicken @ too_thin * self.down
        # The tracker lets a wide mouth's lip run over the chin.
        drop = (face - rig.face)[:, 1]
        face = face + self.chin_drop * (_CHIN_FOLLOWS * drop[_UNDER_LIP] - drop[topology.CHIN]).clamp(min=0)
        face = mix(face[self.inner], face[self.outer], self.share)

        lids, opening = motion.lids[self.eye_of_pair, None], face[self.lower_lid] - face[self.upper_lid]
        face = face + self.lid_parting @ (opening * (lids - 1) * (1 + _LID_OVERLAP))
        return face + self.lash_drop @ (opening * _shut(lids))


class LashLines(nn.Module):
    """The vertices of a dark line along each upper lid. A photo of open eyes shows too little of one."""

    def __init__(self) -> None:
        super().__init__()
        self.roots = constant(LASH_ROOTS)
        self.eye = constant(np.repeat([0, 1], len(LASH_ROOTS) // 2))
        taper = np.sin(np.linspace(0, np.pi, len(topology.UPPER_LIDS[0]))).clip(0) ** 0.5
        self.offsets = constant(np.outer(np.tile([*-taper, *taper], 2), [0, _LASH_LINE / 2, 0]))
        # Faint towards the nose, which may hide that corner. Each vertex stands for the piece to its right.
        inward = [1, 1, 1, 1, 1, 0.85, 0.5, 0.15]
        self.strength = constant(np.array([*inward, 0] * 2 + [*inward[::-1], 0] * 2))

    def forward(self, vertices: Tensor, motion: Motion, face_width: Tensor) -> Tensor:
        opacity = (ramp(1 - motion.lids, 0.3, 0.9) * motion.shown)[self.eye] * self.strength
        return torch.cat([vertices[self.roots, :3] + self.offsets * face_width, opacity[:, None]], 1)


class Posing(nn.Module):
    """(*Motion, *Rig) -> vertices as the splatter takes them, and the face's (468, 2) landmarks."""

    def __init__(self) -> None:
        super().__init__()
        self.expression, self.lash_lines = Expression(), LashLines()
        self.leaders = constant(LEADERS)
        self.neck, self.skull = constant(np.array(NECK)[:, None]), constant(np.array(SKULL_CENTRE)[:, None])
        self.shoulders_shift = constant(np.array(_SHOULDERS_SHIFT))
        self.turn_gain = constant(np.array(_TURN_GAIN))
        self.flat = constant(np.eye(2))
        lash_lift = np.zeros((2, VERTICES))
        for row in topology.UPPER_LID_ROWS[:2]:
            for eye, lid in enumerate(row):
                lash_lift[eye, lid[1:-1]] = _LASH_LIFT
        self.lash_lift = constant(lash_lift)

    def forward(self, *arguments: Tensor) -> tuple[Tensor, Tensor]:
        count = len(Motion._fields)
        motion, rig = Motion(*arguments[:count]), Rig(*arguments[count:])
        moved = (self.expression(motion, rig) - rig.face) * motion.shown
        gaze = pad(motion.gaze * motion.shown, (0, 1))[:, None]
        others = rig.others + moved[self.leaders].T @ rig.follows_face + gaze * rig.follows_gaze
        points = rig.rotation @ torch.cat([(rig.face + moved).T, others], 1)

        head = motion.head * motion.shown
        limit = torch.where(head[:3] < 0, -rig.limits[0], rig.limits[1])
        turned = self._turn(points, ease_to_limit(head[:3] * self.turn_gain, limit, _KNEE), rig)
        points = mix(points, turned, _SHOULDERS_TURN + (1 - _SHOULDERS_TURN) * rig.follows_head)

        shift = head[3:5, None] * mix(
            self.shoulders_shift, torch.ones_like(self.shoulders_shift), rig.follows_head
        )
        pixels = (points[:2] * head[5].exp() + shift) * rig.place[2] + rig.place[:2, None]
        depth = points[2:] - _shut(motion.lids[None]) @ self.lash_lift * motion.shown
        nearness = (depth.clamp(-1.2, 1.2) * (-1 / (_HIDING_DEPTH * NEARNESS_POWER))).exp()
        vertices = torch.cat([pixels, nearness, 1 - rig.only_at_rest[None] * motion.shown]).T
        vertices = torch.cat([vertices, self.lash_lines(vertices, motion, rig.place[2])])
        return vertices, vertices[: topology.MESH_POINTS, :2]

    def _turn(self, points: Tensor, angles: Tensor, rig: Rig) -> Tensor:
        """Yaw and pitch about the head's own axes, then roll about the camera's."""
        (cy, cp, cr), (sy, sp, sr), zero = angles.cos(), angles.sin(), torch.zeros_like(angles[0])
        own = torch.stack([cy, sy * sp, sy * cp, zero, cp, -sp, -sy, cy * sp, cy * cp]).view(3, 3)
        tilt = rig.rotation @ own @ rig.rotation.T
        neck, skull = rig.rotation @ self.neck, rig.rotation @ self.skull
        tilted = tilt @ (points - neck)
        # A photo's silhouette would narrow like a card's. A real head shows new skin there and stays as wide.
        narrowing = self.flat - (tilt[:2, :2] + tilt[:2, :2].T) / 2
        across = tilted[:2] + narrowing @ (points - skull)[:2] * rig.on_rim
        across = across + sy.abs() * rig.rotation[:2, :1] * rig.widening
        return torch.cat([torch.stack([cr, -sr, sr, cr]).view(2, 2) @ across, tilted[2:]]) + neck
