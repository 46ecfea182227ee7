"""What the loop asks of a processor, a source and a sink."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, BinaryIO, Protocol

from tonguereenact_stream.media import Frame, Picture, Size, Sound

MAX_STRENGTH = 2  # of a control that is 1 by default
TONGUE_SOURCES = ("camera", "model")
FRAMINGS = ("head", "whole")
ZOOMS = (0.25, 8)  # the least and the most
MAX_PAN = 1  # in the frame's width or height

Emit = Callable[[Frame | Sound], None]


class Processor(Protocol):
    """Frame in, frame out. Nothing overlaps but one frame's second half and the next one's first."""

    def begin(self, rgb: Picture, time: float | None = None) -> Callable[[], Picture]:
        """Take a picture of any size, from `time` seconds. The result makes a fresh one of `size`."""

    def rest(self) -> Picture:
        """The picture to show when there is no input."""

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

    @property
    def view(self) -> Mapping[str, Any]:
        """`framing`, `zoom`, `pan`, the chosen `face` of the boxes in `faces`, and any `doubt` of its fit."""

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
    ) -> None: ...

    def set_framing(self, framing: str, *, zoom: float, pan: tuple[float, float]) -> None: ...

    def set_background(self, background: str | BinaryIO, /) -> None: ...

    def recalibrate(self) -> None: ...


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
