"""What the loop asks of a processor, a source and a sink."""

import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from tonguereenact_stream.media import Frame, Picture, Size, Sound

MAX_STRENGTH = 2  # of a control that is 1 by default
TONGUE_SOURCES = ("camera", "model")
FRAMINGS = ("head", "whole")
ZOOMS = (0.25, 8)  # the least and the most
MAX_PAN = 1  # in the frame's width or height
MIN_SIDE, MAX_SIDE = 64, 2160
MOCAP_PORTS = {"vmc": 39539, "babble": 8888}  # the protocols in which face values are sent
VMC_SHAPES = ("all", "perfect-sync", "vrm")
# The studio's.
SWITCHES = "tongue", "mirror", "eye_contact", "label", "paused", "recording", "virtual_camera", *MOCAP_PORTS

Emit = Callable[[Frame | Sound], None]
Neutral = dict[str, float]  # a driver's face at rest, which only the processor reads


class Processor(Protocol):
    """Frame in, frame out. Nothing overlaps but one frame's second half and the next one's first."""

    idle: bool  # whether it goes on making pictures while no frames come

    def begin(self, rgb: Picture, time: float | None = None) -> Callable[[], Picture]:
        """Take a picture of any size, from `time` seconds. The result makes a fresh one of `size`."""

    def begin_alone(self, time: float) -> Callable[[], Picture]:
        """Likewise, for a moment of which there is no frame."""

    def rest(self) -> Picture:
        """The picture before any input."""

    def reset(self) -> None:
        """Forget the input seen so far."""

    @property
    def size(self) -> Size: ...

    @property
    def transparent(self) -> bool:
        """Whether its pictures are RGBA."""

    @property
    def device(self) -> str: ...

    @property
    def stage_ms(self) -> Mapping[str, float]:
        """What each stage takes, on average."""

    @property
    def face_found(self) -> bool:
        """In the last frame."""

    @property
    def hints(self) -> Sequence[str]:
        """Short advice for the user about the last frame."""


class ControlledProcessor(Processor, Protocol):
    """The studio's controls. They are used from another thread while frames flow."""

    tongue: bool
    tongue_from: str
    mirror: bool
    eye_contact: bool
    expression_strength: float
    head_strength: float
    neutral: Neutral | None
    vmc_shapes: str

    @property
    def view(self) -> Mapping[str, Any]:
        """`framing`, `zoom`, `pan`, the chosen `face` of the boxes in `faces`, a `doubt`, and `notes`."""

    def set_portrait(
        self,
        file: BinaryIO,
        /,
        *,
        face: int | None,
        fit: Mapping[str, Any] | None,
        framing: str,
        zoom: float,
        pan: tuple[float, float],
        prepared: Path | None,
    ) -> None: ...

    def send_to(self, protocol: str, address: str | None) -> None: ...

    def save_prepared(self, path: Path) -> None: ...

    def set_canvas(self, size: Size, label: bool) -> None: ...

    def set_framing(self, framing: str, *, zoom: float, pan: tuple[float, float]) -> None: ...

    def set_background(self, background: str | BinaryIO, /) -> None: ...

    def recalibrate(self, keep: Callable[[Neutral], Any] | None = None) -> None: ...


class Editor(Protocol):
    """One picture, open for correcting. A *fit* is JSON, which only the page and the editor read."""

    picture: Picture

    def fits(self) -> Mapping[str, Any]: ...

    def preview(self, fit: Mapping[str, Any]) -> Picture: ...

    def keep(self, fit: Mapping[str, Any] | None) -> None: ...


class Source(Protocol):
    def run(self, emit: Emit, stop: threading.Event) -> None:
        """Emit frames or sound as they happen, until there are no more or `stop` is set. Blocks."""


class Sink(Protocol):
    async def show(self, frame: Frame) -> None:
        """Take one processed frame, which other sinks share and so must not be changed."""

    def play(self, sound: Sound) -> None:
        """Take sound, without blocking."""

    async def close(self) -> None:
        """Safe to call twice."""
