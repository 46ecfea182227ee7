"""Placing the mouth window on a face, and drawing lips in it."""

import torch
from torch import Tensor

from tonguereenact.tongue.layout import INNER_LIPS, LIP_AT, LIP_MIDDLE, OUTER_LIPS, SPAN
from tonguereenact.tracking.tongue_pose import TonguePose
from tonguereenact.tracking.topology import OUTER_EYE_CORNERS


def place_window(landmarks: Tensor) -> Tensor:
    """(N, 2) mesh in image pixels -> (2, 3) matrix from window coordinates to image pixels.

    Only the eyes, the upper lip and the corners are used: with the tongue out, the mesh guesses the rest.
    """
    left, right = (landmarks[index] for index in OUTER_EYE_CORNERS)
    eye_distance = (right - left).norm().clamp(min=1e-3)
    across = (right - left) / eye_distance
    down = torch.stack([-across[1], across[0]])
    # A turned head brings the eyes together, but keeps its height.
    height = (landmarks[OUTER_LIPS[0][LIP_MIDDLE]] - (left + right) / 2).norm()
    side = SPAN * torch.maximum(eye_distance, 1.2 * height).clamp(min=1)
    lip = landmarks[INNER_LIPS[0][LIP_MIDDLE]]
    between_corners = (landmarks[INNER_LIPS[0][0]] + landmarks[INNER_LIPS[0][-1]]) / 2
    anchor = lip + across * ((between_corners - lip) * across).sum() / 2
    origin = anchor - side * (LIP_AT[0] * across + LIP_AT[1] * down)
    return torch.stack([side * across, side * down, origin], dim=1)


def to_window(points: Tensor, window: Tensor) -> Tensor:
    """(..., 2) image pixels -> window coordinates, for a matrix from `place_window`."""
    axes = window[:, :2]
    return (points - window[:, 2]) @ axes / axes[:, 0].square().sum().clamp(min=1e-6)


def per_pixel(window: Tensor, side: int) -> Tensor:
    """The same (2, 3) matrix, but from the pixels of a window `side` across."""
    return torch.cat([window[:, :2] / side, window[:, 2:]], dim=1)


def centres(side: int, like: Tensor) -> Tensor:
    """(side,) pixel centres in window coordinates."""
    return (torch.arange(side, device=like.device, dtype=like.dtype) + 0.5) / side


def lip_edges(lips: Tensor, side: int) -> tuple[Tensor, Tensor]:
    """(B, 2, P, 2) inner lips in window coordinates -> each lip's height at every column, (B, 1, 1, side)."""
    start, step = lips[:, :, :-1], lips[:, :, 1:] - lips[:, :, :-1]
    passed = (centres(side, lips) - start[..., :1]) / step[..., :1].clamp(min=1e-4)
    heights = lips[:, :, 0, 1:] + (passed.clamp(0, 1) * step[..., 1:]).sum(2)
    return heights[:, :1, None], heights[:, 1:, None]


def mouth_span(lips: Tensor) -> tuple[Tensor, Tensor]:
    """(B, 2, P, 2) inner lips -> the (B, 1) middle between their corners, and the width."""
    left, right = lips[:, 0, :1, 0], lips[:, 0, -1:, 0]
    return (left + right) / 2, (right - left).clamp(min=0.02)


def pose_of(values: Tensor) -> TonguePose:
    """(B, 7, ...) -> fields of (B, 1, ...)."""
    return TonguePose(*values.split(1, 1))


def below(edge: Tensor) -> Tensor:
    """(B, 1, 1, S) heights -> (B, 1, S, S): how much of each pixel lies under them."""
    side = edge.shape[-1]
    return ((centres(side, edge)[:, None] * side + 0.5) - edge * side).clamp(0, 1)


def opening(lips: Tensor, side: int) -> Tensor:
    """(B, 1, side, side): how much of each pixel lies between the inner lips."""
    upper, lower = lip_edges(lips, side)
    return (below(upper) - below(lower)).clamp(min=0)


def planes(window: Tensor) -> Tensor:
    """uint8 (S, S, 3) -> (1, 3, S, S) in 0..1."""
    return window.permute(2, 0, 1)[None].float() * (1 / 255)
