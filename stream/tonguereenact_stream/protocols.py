"""What the loop asks of a processor, a source and a sink."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from tonguereenact_stream.media import Frame, Picture, Size, Sound

Emit = Callable[[Frame | Sound], None]
NewFrame = Callable[[tuple[int, ...]], Picture]  # an empty one of that shape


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


class Source(Protocol):
    def run(self, emit: Emit, stop: threading.Event) -> None:
        """Emit frames or sound as they happen, until there are no more or `stop` is set. Blocks."""


class Sink(Protocol):
    """It is given only the newest frame. With a `backlog`, so many may wait, and it gets them all."""

    async def show(self, frame: Frame) -> None:
        """Take one processed frame, which other sinks share and so must not be changed."""

    def play(self, sound: Sound) -> None:
        """Take sound, without blocking."""

    async def close(self) -> None:
        """Safe to call twice."""
