"""The pose of a rendered tongue."""

import cv2
import numpy as np

from tonguereenact.lab.training.mouths.jaw import Jaw
from tonguereenact.lab.training.mouths.scene import Scene
from tonguereenact.lab.training.mouths.surface import Surface
from tonguereenact.tracking import tongue_pose
from tonguereenact.tracking.tongue_pose import AT_LIPS, TonguePose

_TIP = 0.025  # how much of the tongue's end is averaged into its tip
_LEAN = 2.8
_FAR_PAST_LIPS, _HANGING = 0.3, (0.15, 0.65)  # either of these makes it fully out


def scene_pose(scene: Scene, jaw: Jaw, coverage: np.ndarray, surface: Surface) -> TonguePose:
    assert scene.tongue is not None
    curl = float(np.clip((scene.look.groove - 0.6) / 1.2, 0, 1))
    return outlined_pose(coverage, jaw, surface, scene.tongue.angle, scene.lies_inside)._replace(curl=curl)


def outlined_pose(coverage: np.ndarray, jaw: Jaw, surface: Surface, angle: float, inside: bool) -> TonguePose:
    """Of a tongue that points `angle` radians from straight down. Only what shows of it counts."""
    shows = coverage > 0.5
    if not shows.any():
        return TonguePose(*np.zeros(len(TonguePose._fields)))
    x, y = surface.x[shows] - jaw.centre, surface.y[shows]
    along = np.sin(angle) * x + np.cos(angle) * y
    at_tip = np.exp((along - along.max()) / _TIP)
    tip_x, tip_y = (np.average(place, weights=at_tip) for place in (x, y))
    tip_x, tip_y = tip_x + _TIP * np.sin(angle), tip_y + _TIP * np.cos(angle)
    from_lips = cv2.distanceTransform((jaw.opening < 0.3).view(np.uint8), cv2.DIST_L2, 3)[shows]
    far = max(from_lips.max() * surface.pixel / _FAR_PAST_LIPS, np.interp(tip_y, _HANGING, (0, 1)))
    # A tongue that hardly shows has no tip to speak of. It leans to where most of it is.
    tip_x += (_LEAN * x.mean() - tip_x) * max(np.cos(angle), 0) ** 2 * max(1 - 2 * far, 0)
    at_mouth = x[from_lips <= from_lips.min() + 0.08 / surface.pixel]
    return TonguePose(
        seen=1.0,
        out=0.0 if inside else AT_LIPS + (1 - AT_LIPS) * min(far, 1),
        right=tip_x / tongue_pose.SIDEWAYS_REACH,
        down=(tip_y - jaw.gap / 2) / tongue_pose.DOWNWARD_REACH,
        width=(np.ptp(at_mouth) + surface.pixel) / tongue_pose.FULL_WIDTH,
        curl=0.0,
        parting=jaw.gap / tongue_pose.FULL_PARTING,
    )
