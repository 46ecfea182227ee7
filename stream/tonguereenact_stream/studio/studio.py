"""What the studio's page shows and controls."""

import asyncio
import io
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from aiortc import RTCIceServer

from tonguereenact_stream.errors import StreamError
from tonguereenact_stream.peers.broadcast import Broadcast
from tonguereenact_stream.pipeline import Pipeline
from tonguereenact_stream.protocols import TONGUE_SOURCES, ControlledProcessor
from tonguereenact_stream.studio.outputs import Outputs
from tonguereenact_stream.studio.portraits import MAX_PORTRAITS, PortraitFile, thumbnail
from tonguereenact_stream.studio.room import Room

# The processor's own controls, which the page reads and sets by name.
SWITCHES = ("tongue", "mirror", "eye_contact")
CHOICES = {"tongue_from": TONGUE_SOURCES}
STRENGTHS = ("expression_strength", "head_strength")


@dataclass(frozen=True)
class Setup:
    """`portrait` and `background` are those the processor has now. It raises `refusal` for a bad picture."""

    portrait: PortraitFile
    recordings: Path
    refusal: type[Exception]
    background: str = "photo"
    ice_servers: Sequence[RTCIceServer] = ()
    kilobits: int | None = None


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
        self._refusal = setup.refusal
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
        if len(self.portraits) >= MAX_PORTRAITS:
            raise StreamError(f"the studio holds {MAX_PORTRAITS} portraits at most; remove one first")
        await self.select_portrait(portrait)
        self.portraits[portrait.id] = portrait

    async def select_portrait(self, portrait: PortraitFile) -> None:
        """The old portrait goes on moving until the new one is ready."""
        async with self._preparing:
            if portrait is not self._portrait:
                await self._prepare(self.processor.set_portrait, io.BytesIO(portrait.data))
                self._portrait = portrait
                portrait.thumbnail = portrait.thumbnail or thumbnail(await self.pipeline.rest())

    def remove_portrait(self, portrait: PortraitFile) -> None:
        if portrait is self._portrait:
            raise StreamError("this portrait is in use; switch to another first")
        del self.portraits[portrait.id]

    async def set_background(self, background: str | bytes) -> None:
        """A kind or a colour, or a picture's bytes."""
        async with self._preparing:
            value = background if isinstance(background, str) else io.BytesIO(background)
            await self._prepare(self.processor.set_background, value)
            self._background = background if isinstance(background, str) else "picture"

    async def refresh(self) -> None:
        """With no frames coming, a change has to be drawn to be seen."""
        if not (self.room.driver and self.pipeline.meter.recent_fps()):
            await self.pipeline.show_rest()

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

    async def _prepare(self, change: Callable[[Any], None], value: object) -> None:
        try:
            await asyncio.to_thread(change, value)
        except self._refusal as error:
            raise StreamError(str(error)) from error
        await self.refresh()

    def _on_broadcast_failure(self, error: Exception) -> None:
        self.outputs.problem = f"the picture can no longer be sent ({error}); start the studio again"
