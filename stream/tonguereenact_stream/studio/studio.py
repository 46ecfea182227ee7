"""What the studio's page shows and controls."""

import asyncio
import io
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Self, TypeVar

from aiortc import RTCIceServer

from tonguereenact_stream.errors import StreamError
from tonguereenact_stream.peers.broadcast import Broadcast
from tonguereenact_stream.pipeline import Pipeline
from tonguereenact_stream.protocols import TONGUE_SOURCES, ControlledProcessor, Editor
from tonguereenact_stream.studio.outputs import Outputs
from tonguereenact_stream.studio.portraits import MAX_PORTRAITS, PortraitFile, thumbnail
from tonguereenact_stream.studio.room import Room

# The processor's own controls, which the page reads and sets by name.
SWITCHES = ("tongue", "mirror", "eye_contact")
CHOICES = {"tongue_from": TONGUE_SOURCES}
STRENGTHS = ("expression_strength", "head_strength")
FRAMING = ("framing", "zoom", "pan")


T = TypeVar("T")


def _no_editor(*_: object) -> Editor:
    raise StreamError("this studio has no editor")


@dataclass(frozen=True)
class Setup:
    """`portrait` and `background` are those the processor has now. It raises `refusal` for a bad picture."""

    portrait: PortraitFile
    recordings: Path
    refusal: type[Exception]
    background: str = "photo"
    ice_servers: Sequence[RTCIceServer] = ()
    kilobits: int | None = None
    open_editor: Callable[[BinaryIO, int | None], Editor] = _no_editor  # for a picture, and its face's number


class Studio:
    def __init__(self, processor: ControlledProcessor, setup: Setup) -> None:
        self.processor = processor
        self.pipeline = Pipeline(processor)
        self._broadcast = Broadcast(setup.kilobits)
        self.room = Room(self.pipeline, self._broadcast, setup.ice_servers)
        self.outputs = Outputs(self.pipeline, setup.recordings)
        self.portraits = {setup.portrait.id: setup.portrait}
        self._portrait = setup.portrait
        self._background = setup.background
        self._refusal, self.open_editor = setup.refusal, setup.open_editor
        self._portrait.framing = {name: processor.view[name] for name in FRAMING}
        self._preparing = asyncio.Lock()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self.pipeline)
            stack.push_async_callback(self.outputs.switch_recording, False)
            stack.push_async_callback(self.room.close)
            self.pipeline.add(self._broadcast, self._on_broadcast_failure)
            self._portrait.thumbnail = thumbnail(await self.pipeline.rest())
            await self.refresh()
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def add_portrait(self, portrait: PortraitFile) -> None:
        """Or prepare it again, if the studio has it."""
        if len(self.portraits.keys() | {portrait.id}) > MAX_PORTRAITS:
            raise StreamError(f"the studio holds {MAX_PORTRAITS} portraits at most; remove one first")
        async with self._preparing:
            await self._wear(portrait, portrait.face)
        self.portraits[portrait.id] = portrait

    async def select_portrait(self, portrait: PortraitFile) -> None:
        """The old portrait goes on moving until the new one is ready."""
        async with self._preparing:
            if portrait is not self._portrait:
                await self._wear(portrait, portrait.face)

    async def choose_face(self, face: int) -> None:
        async with self._preparing:
            await self._wear(self._portrait, face)
            self._portrait.thumbnail = thumbnail(await self.pipeline.rest())

    async def set_framing(self, changes: dict[str, Any]) -> None:
        async with self._preparing:
            framing = self._portrait.framing | changes
            await self._prepare(partial(self.processor.set_framing, **framing))
            self._portrait.framing = framing

    def remove_portrait(self, portrait: PortraitFile) -> None:
        if portrait is self._portrait:
            raise StreamError("this portrait is in use; switch to another first")
        del self.portraits[portrait.id]

    async def set_background(self, background: str | bytes) -> None:
        """A kind or a colour, or a picture's bytes."""
        async with self._preparing:
            value = background if isinstance(background, str) else io.BytesIO(background)
            await self._prepare(partial(self.processor.set_background, value))
            self._background = background if isinstance(background, str) else "picture"

    async def refresh(self) -> None:
        """With no frames coming, a change has to be drawn to be seen."""
        if not (self.room.driver and self.pipeline.meter.recent_fps()):
            await self.pipeline.show_rest()

    async def refusing(self, function: Callable[..., T], *arguments: Any) -> T:
        """On another thread. The processor's refusal becomes the studio's."""
        try:
            return await asyncio.to_thread(function, *arguments)
        except self._refusal as error:
            raise StreamError(str(error)) from error

    def state(self) -> dict[str, Any]:
        meter, outputs = self.pipeline.meter, self.outputs
        return {
            "fps": round(meter.recent_fps(), 1),
            "delay_ms": round(meter.recent_delay() * 1000),
            "audio_offset_ms": self.pipeline.audio_offset_ms(),
            "device": self.processor.device,
            "size": self.processor.size,
            "hints": self._hints(),
            "problem": outputs.problem,
            "driver": self.room.driver and self.room.driver.id,
            "viewers": len(self.room.viewers),
            "portraits": [
                {"id": p.id, "name": p.name, "thumbnail": p.thumbnail} for p in self.portraits.values()
            ],
            "portrait": self._portrait.id,
            "background": self._background,
            **self.processor.view,
            **{name: getattr(self.processor, name) for name in (*SWITCHES, *STRENGTHS, *CHOICES)},
            "virtual_camera": outputs.camera and outputs.camera.name,
            "recording": outputs.recording is not None,
            "last_recording": outputs.last_recording and str(outputs.last_recording),
        }

    def _hints(self) -> list[str]:
        if not self.room.driver:
            return []
        if self.pipeline.last_error:
            return ["frames are failing"]
        return list(self.processor.hints) if self.pipeline.meter.recent_fps() else ["no picture"]

    async def _wear(self, portrait: PortraitFile, face: int | None) -> None:
        """Each portrait keeps its own zoom and pan."""
        framing = portrait.framing or self._portrait.framing | {"zoom": 1, "pan": (0, 0)}
        file, fit = io.BytesIO(portrait.data), portrait.fit if face == portrait.face else None
        await self._prepare(partial(self.processor.set_portrait, file, face=face, fit=fit, **framing))
        self._portrait, portrait.face, portrait.fit, portrait.framing = portrait, face, fit, framing
        portrait.thumbnail = portrait.thumbnail or thumbnail(await self.pipeline.rest())

    async def _prepare(self, change: Callable[[], None]) -> None:
        await self.refusing(change)
        await self.refresh()

    def _on_broadcast_failure(self, error: Exception) -> None:
        self.outputs.problem = f"the picture can no longer be sent ({error}); start the studio again"
