"""The running application. `serve` puts a page and viewers in front of it, and `live` a terminal."""

import asyncio
import itertools
import time
from collections.abc import Callable, Coroutine, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from tonguereenact.controls import MOCAP_PORTS, Controls
from tonguereenact.core.errors import InputError
from tonguereenact.following import Neutral
from tonguereenact.reenactor import Reenactor
from tonguereenact.studio.appearance import Appearance
from tonguereenact.studio.change import Change
from tonguereenact.studio.deleting import Deleting
from tonguereenact.studio.expressions import Expressions
from tonguereenact.studio.filming import Filming
from tonguereenact.studio.inputs import Inputs
from tonguereenact.studio.memory import Memory
from tonguereenact.studio.outputs import Outputs
from tonguereenact.studio.sending import Sending
from tonguereenact.studio.settings import MOST_PRIVATE, SWITCHES, Settings
from tonguereenact.tracking.shapes import EXPRESSIONS
from tonguereenact_stream.errors import StreamError
from tonguereenact_stream.pipeline import Pipeline
from tonguereenact_stream.protocols import Sink
from tonguereenact_stream.room import Room
from tonguereenact_stream.sources.local_driver import LocalDriver

FIRST_PICTURE_SECONDS = 8  # a driver may take this long to connect and start its camera


@dataclass(frozen=True)
class Setup:
    """The reenactor already looks as `memory` says."""

    memory: Memory
    recordings: Path
    make_room: Callable[[Pipeline], Room] = Room
    driver: LocalDriver | None = None  # one that is open already, in place of the remembered camera
    sinks: Mapping[str, Sink] = field(default_factory=dict)  # likewise, by the names of `Outputs`
    held_seconds: float = 0  # at the start, in which nothing from the studio's own devices gets through


class Studio:
    def __init__(self, reenactor: Reenactor, setup: Setup) -> None:
        self.reenactor, self.memory, self._setup = reenactor, setup.memory, setup
        self.pipeline = Pipeline(reenactor, lambda: bool(self.room.viewers or self.outputs.sinks))
        self.room: Room = setup.make_room(self.pipeline)
        # A device or an output has failed while it ran. `live` has its own answer to that.
        self.on_failure: Callable[[str, Exception], None] = lambda name, error: self.memory.report(
            name, str(error)
        )
        self.inputs = Inputs(self.room, self.memory, self._fail, reenactor.new_frame)
        self.outputs: Outputs = Outputs(self.pipeline, setup.recordings, self.memory, self._fail)
        self.appearance = Appearance(reenactor, self.pipeline, self.memory)
        self.deleting = Deleting(self.appearance, self.memory)
        self.filming = Filming(self.pipeline)
        self.expressions = Expressions(reenactor, self.memory)
        self._sending = Sending(reenactor, self.memory)
        self._numbers = itertools.count(1)
        self._newest: dict[str, int] = {}
        self._toggling = {name: asyncio.Lock() for name in SWITCHES}
        self._keeping = asyncio.Lock()
        self._errands: set[asyncio.Task[None]] = set()
        self._resumed = 0.0
        self._is_held = bool(setup.held_seconds and (setup.driver or self.memory.settings.camera))

    async def __aenter__(self) -> Self:
        self.reenactor.idle, self.reenactor.neutral = True, self.memory.kept.neutral
        self.room.on_driver = self._note_driver
        self._set({})
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self.pipeline)
            stack.push_async_callback(self._wind_down)
            for sink in self.room.sinks:
                self.pipeline.add(sink, self._on_broadcast_failure)
            await self.appearance.draw_thumbnail()
            await self._resume_devices()
            await self._remember_unasked()
            if self._is_held:
                timer = asyncio.get_running_loop().call_later(self._setup.held_seconds, self._release)
                stack.callback(timer.cancel)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def change(self, changes: dict[str, Any]) -> None:
        """Any fields of `Changes`, and what `Appearance` adds. It is on the disk when this returns."""
        await self._change(changes)
        await self.remember()

    async def toggle(self, name: str) -> None:
        async with self._toggling[name]:  # a second press must see what the first one did
            await self.change({name: not self.state()[name]})

    async def remember(self) -> None:
        async def keep() -> None:
            async with self._keeping:
                await asyncio.to_thread(self.memory.keep, self.memory.kept.model_copy(deep=True))

        await asyncio.shield(keep())

    async def recalibrate(self) -> None:
        """The next face is the neutral one, from now on."""
        loop = asyncio.get_running_loop()

        def keep(neutral: Neutral) -> None:
            loop.call_soon_threadsafe(self.set_neutral, neutral)

        await asyncio.to_thread(self.reenactor.recalibrate, keep)

    def set_neutral(self, neutral: Neutral | None) -> None:
        self.reenactor.neutral = self.memory.kept.neutral = neutral
        self._run_errand(self.remember())

    def state(self) -> dict[str, Any]:
        meter, outputs, room, kept = self.pipeline.meter, self.outputs, self.room, self.memory.kept
        local, problems = self.inputs.driver, self.memory.problems
        camera = local.camera if local else None
        mode = camera.mode if camera else None
        return {
            **dict(kept.settings),
            **self.reenactor.view,
            "tongue_from": kept.settings.tongue_for(self.reenactor.is_drawn),
            "fps": round(meter.recent_fps(), 1),
            "delay_ms": round(meter.recent_delay() * 1000),
            "audio_offset_ms": self.pipeline.audio_offset_ms(),
            "device": self.reenactor.device,
            "size": self.reenactor.size,
            "hints": self._hints(),
            "problems": dict(problems),
            "driver": room.driver and room.driver.id,
            "camera": camera and camera.name,
            "camera_mode": mode and {"size": mode.size, "fps": round(mode.fps), "slow": mode.is_slow},
            "has_sound": local.has_sound if local else bool(room.driver) and self.pipeline.hears,
            "viewers": len(room.viewers),
            "audience": len(room.viewers) - len(room.owners),
            "portraits": [each.model_dump(include={"id", "name", "thumbnail"}) for each in kept.portraits],
            "portrait": kept.portrait,
            "is_album": self.appearance.worn.is_album,
            "deleted": [
                each.portrait.model_dump(include={"id", "name"}) for each in self.deleting.deleted.values()
            ],
            "filming": self.filming.state(),
            "has_background_picture": self.memory.background is not None,
            "expression": self.reenactor.expression,
            "expressions": self.expressions.names,
            "saved_expressions": self.expressions.names[len(EXPRESSIONS) :],
            "has_neutral": kept.neutral is not None,
            "virtual_camera": outputs.camera and outputs.camera.name,
            "recording": outputs.recording is not None,
            "recording_to": outputs.recording and str(outputs.recording.path),
            "last_recording": kept.last_recording,
        }

    async def _change(self, changes: dict[str, Any]) -> None:
        async with Change(changes, next(self._numbers), self._newest) as change:
            # Always in this order, since each may hold its lock to the end.
            look = await self.appearance.prepare(change)
            await self.inputs.prepare(change)
            await self._sending.prepare(change)
            await self.expressions.prepare(change)
            await self.outputs.prepare(change, look)
            # What hides the user comes before the steps, and what shows more of them after.
            self._set(
                {
                    name: value
                    for name, value in change.wanted.items()
                    if (name, value) in MOST_PRIVATE.items()
                }
            )
            await change.commit()
            self._set(change.wanted)

    def _set(self, changes: dict[str, Any]) -> None:
        kept = self.memory.kept
        own = {name: value for name, value in changes.items() if name in Settings.model_fields}
        settings = kept.settings = kept.settings.model_copy(update=own)
        self.reenactor.controls = Controls.of(dict(settings))
        self.pipeline.muted = settings.muted
        self.pipeline.listener = None if settings.lips_from == "camera" else self.reenactor.hear
        self.pipeline.pause(settings.paused or self._is_held)
        if "paused" in changes:
            self._resumed = time.perf_counter()

    def _release(self) -> None:
        self._is_held = False
        self.pipeline.pause(self.memory.settings.paused)

    def _hints(self) -> list[str]:
        if not self.room.driver or self.memory.settings.paused:
            return []
        if self.pipeline.last_error:
            return ["frames are failing"]
        if self.pipeline.meter.recent_fps():
            return list(self.reenactor.hints)
        overdue = time.perf_counter() > max(self.room.driver_since, self._resumed) + FIRST_PICTURE_SECONDS
        return ["no picture"] * overdue

    async def _resume_devices(self) -> None:
        """One that is missing today is reported, and is tried again at the next start."""
        settings, setup = self.memory.settings, self._setup
        for name, sink in setup.sinks.items():
            await self.outputs.add(name, sink)
        for name in (name for name in ("virtual_camera", *MOCAP_PORTS) if getattr(settings, name)):
            try:
                await self._change({name: True})
            except (InputError, StreamError) as error:
                self.memory.report(name, str(error))
                self._set({name: False} if name in MOCAP_PORTS else {})
        if setup.driver:
            setup.driver.microphone = setup.driver.microphone or await self.inputs.remembered_microphone()
            await self._listen_through(setup.driver)
            return
        self.pipeline.end_input()
        if settings.camera:
            await self._listen_through(await self.inputs.resumed(settings.camera))

    async def _listen_through(self, driver: LocalDriver) -> None:
        if await self.inputs.lend_microphone(driver):
            self._set({"muted": True})
        self.inputs.seat(driver)

    def _note_driver(self) -> None:
        """A page or a WHIP sender that takes over has been chosen in the camera's place."""
        if not self.inputs.driver and self.memory.settings.camera:
            self._set({"camera": None})
            self._run_errand(self.remember())

    def _fail(self, name: str, error: Exception) -> None:
        self.on_failure(name, error)

    def _run_errand(self, errand: Coroutine[Any, Any, None]) -> None:
        self._errands.add(task := asyncio.create_task(errand))
        task.add_done_callback(self._errands.discard)

    async def _remember_unasked(self) -> None:
        if not self.memory.is_unreadable:  # that file stays where it is until the user changes something
            await self.remember()

    async def _wind_down(self) -> None:
        await self.outputs.close()
        await self.filming.close()
        await self.room.dismiss_all()
        await asyncio.gather(*self._errands)
        async with self.appearance.lock:
            await asyncio.to_thread(self.appearance.save_avatar)
        await self._remember_unasked()

    def _on_broadcast_failure(self, error: Exception) -> None:
        self.memory.report(
            "broadcast", f"the picture can no longer be sent ({error}); start the studio again"
        )
