"""The driver's motion, as another tool's backbone is given it."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, Self

import numpy as np

from tonguereenact.tracking.shapes import CREASES, EYE_RADIUS, SHAPES, basis, eye_opening
from tonguereenact.tracking.stages import FaceValues
from tonguereenact.tracking.tongue_pose import TonguePose


class _Fields(NamedTuple):
    head: np.ndarray  # (6,) yaw, pitch and roll in radians; shift in x and y; log zoom
    expression: np.ndarray  # (468, 3) from the driver's neutral face
    lip_gaps: np.ndarray  # (9, 3) from the upper lip to the lower
    lids: np.ndarray  # (2,) 0 is shut, 1 as usual
    gaze: np.ndarray  # (2,) the irises' shift
    shown: np.ndarray  # (1,) 0 leaves the photo as it is, 1 applies all of the above


class Motion(_Fields):
    """Lengths are in face widths. It unpacks to six fields: the other values are attributes only."""

    shapes: Mapping[str, float] = MappingProxyType(dict.fromkeys(SHAPES, 0.0))
    eye_gaze: np.ndarray = np.broadcast_to(np.float32(0), (2, 2))
    creases: Mapping[str, float] = MappingProxyType(dict.fromkeys(CREASES, 0.0))
    tongue: Mapping[str, float] = MappingProxyType(dict.fromkeys(TonguePose._fields, 0.0))

    def _replace(self, **fields: Any) -> Self:
        changed = super()._replace(**fields)
        vars(changed).update(vars(self))
        return changed


def motion_of(face: FaceValues) -> Motion:
    """It shares no memory with `face`."""
    motion = Motion(
        head=face.head.copy(),
        expression=np.tensordot(face.shapes, basis(), 1),
        lip_gaps=np.outer(face.lip_gaps, np.array([0, 1, 0], np.float32)),
        lids=1 + eye_opening() @ face.shapes,
        gaze=EYE_RADIUS * np.sin(face.gaze).mean(0),
        shown=face.shown.copy(),
    )
    motion.shapes = dict(zip(SHAPES, face.shapes.tolist(), strict=True))
    motion.creases = dict(zip(CREASES, face.creases.tolist(), strict=True))
    motion.tongue = dict(zip(TonguePose._fields, face.tongue.tolist(), strict=True))
    motion.eye_gaze = face.gaze.copy()
    return motion
