"""What a Reenactor asks of a way to run the frame."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

import numpy as np

from tonguereenact.avatar.backgrounds import Background
from tonguereenact.avatar.lift import Avatar
from tonguereenact.tracking.lock import FaceLock
from tonguereenact.tracking.stages import Acting

Seen = Callable[[np.ndarray | None], None]  # takes the driver's landmarks, or None if there is no driver


class Switches(NamedTuple):
    """Which of the tongue's passes run."""

    tongue: bool = True
    from_camera: bool = True
    from_model: bool = False


class Executor(Protocol):
    lock: FaceLock

    def begin(
        self, frame: np.ndarray, dt: float, switches: Switches, acting: Acting, seen: Seen
    ) -> Callable[[], np.ndarray]:
        """Start a frame, and return what finishes it. `seen` is called by then."""

    def set_avatar(self, avatar: Avatar, background: Background) -> None: ...

    def rest(self) -> np.ndarray: ...

    def recalibrate(self) -> None: ...

    def reset(self) -> None: ...

    def close(self) -> None: ...

    @property
    def stage_ms(self) -> Mapping[str, float]: ...
