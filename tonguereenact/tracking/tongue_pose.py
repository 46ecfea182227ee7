"""The tongue's pose, which is one of the face values. Imports no torch.

Lengths are in *face sizes*, the distance between the outer eye corners, from the upper lip's inner edge.
"""

from typing import Any, NamedTuple


class TonguePose(NamedTuple):
    """All are 0 while no tongue is in sight."""

    seen: Any  # 0 to 1
    out: Any  # 0 behind the teeth, AT_LIPS between the lips, 1 as far out as it goes
    right: Any  # its tip, from -1 to 1: toward the picture's right,
    down: Any  # and down from the middle of the mouth
    width: Any  # 1 fills a usual mouth
    curl: Any  # 1 is rolled into a tube
    parting: Any  # how far apart the lips are around it


TONGUE_VALUES = len(TonguePose._fields)
AT_LIPS = 0.3
PAST_TEETH = 0.1, 0.22  # `out`, as the tongue comes from behind the teeth to before them
# The length that each value stands for at 1.
SIDEWAYS_REACH, DOWNWARD_REACH, FULL_WIDTH, FULL_PARTING, FORWARD_REACH = 0.45, 0.6, 0.55, 0.5, 0.3
FACE_SIZE = 0.66  # in face widths
