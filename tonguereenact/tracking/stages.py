"""The tracker's stages, described without torch."""

from typing import NamedTuple

from tonguereenact.core.staging import lazy_stage
from tonguereenact.tracking.topology import MESH_POINTS, POINTS, RIGID
from tonguereenact_engines import Array, Spec, Stage

DETECTOR_SIDE = 192
MESH_SIDE = 192
MATTE_SIDE = 256
BOX_TO_WINDOW = 1.5  # the mesh was trained with this much room around the face
MIN_PRESENCE = 0.5  # below this, the mesh's window holds no face


class Motion(NamedTuple):
    """What drives an avatar. Lengths are in face widths, in face space (see `anatomy`)."""

    head: Array  # (6,) yaw, pitch and roll in radians; shift in x and y; log zoom
    expression: Array  # (468, 3) from the driver's neutral face
    lip_gaps: Array  # (9, 3) from the upper lip to the lower
    lids: Array  # (2,) 0 is shut, 1 as usual
    gaze: Array  # (2,) the irises' shift
    shown: Array  # (1,) 0 leaves the photo as it is, 1 applies all of the above


MOTION_SHAPES = Motion((6,), (MESH_POINTS, 3), (9, 3), (2,), (2,), (1,))


def _network(name: str, module: str, inputs: dict[str, Spec], outputs: list[str]) -> Stage:
    return lazy_stage(name, f"tonguereenact.tracking.networks.{module}", inputs, outputs, is_network=True)


def _window(side: int) -> dict[str, Spec]:
    return {"window": Spec((side, side, 3), "uint8")}


DETECTOR = _network("detector", "Detector", _window(DETECTOR_SIDE), ["scores", "boxes"])
MESH = _network("mesh", "FaceMesh", {**_window(MESH_SIDE), "matrix": Spec((2, 3))}, ["landmarks", "presence"])
MATTE = _network("matte", "Matte", _window(MATTE_SIDE), ["matte"])

_ONE, _POSE, _POINTS = Spec((1,)), Spec((6,)), Spec((POINTS, 3))
MOTION = lazy_stage(
    "motion",
    "tonguereenact.tracking.motion.MotionReader",
    inputs={
        "landmarks": _POINTS,
        "presence": _ONE,
        "dt": _ONE,
        "recalibrate": _ONE,
        "tongue_area": _ONE,
        "covered": _ONE,
    },
    outputs=[*Motion._fields, "steady_landmarks", "next_window"],
    state={
        **dict.fromkeys(["shown", "lost_s", "frames", "seen_s", "hidden"], _ONE),
        "steady_landmarks": _POINTS,
        "pose": _POSE,
        "shape": _POINTS,
        "rest_pose": _POSE,
        "recent": Spec((2, len(RIGID), 2)),
        "log_noise": _ONE,
        "neutral": Spec((MESH_POINTS, 3)),
        "neutral_s": _ONE,
        "usual_eyes": Spec((4,)),
        "usual_eyes_s": _ONE,
        "lids": Spec(MOTION_SHAPES.lids),
        "gaze": Spec(MOTION_SHAPES.gaze),
    },
)
