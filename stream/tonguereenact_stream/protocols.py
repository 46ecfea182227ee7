"""What the loop asks of a processor, a source and a sink."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import BinaryIO, Protocol

from tonguereenact_stream.media import Frame, Picture, Size, Sound

MAX_STRENGTH = 2  # of a control that is 1 by default
TONGUE_SOURCES = ("camera", "model")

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

    def set_portrait(self, file: BinaryIO, /) -> None: ...

    def set_background(self, background: str | BinaryIO, /) -> None: ...

    def recalibrate(self) -> None: ...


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
