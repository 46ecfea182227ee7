"""Starting the application. Devices come first, so a missing one is reported before the models load."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tonguereenact.avatar.backgrounds import is_transparent
from tonguereenact.controls import SOURCE
from tonguereenact.core.errors import InputError
from tonguereenact.studio.memory import Memory
from tonguereenact.studio.recalling import open_recalled
from tonguereenact.studio.studio import Setup, Studio
from tonguereenact_stream.files.formats import format_of
from tonguereenact_stream.pipeline import LISTENING_RATE, Pipeline
from tonguereenact_stream.protocols import Sink
from tonguereenact_stream.room import Room
from tonguereenact_stream.signals import interruptible
from tonguereenact_stream.sinks.recording import Recording
from tonguereenact_stream.sinks.virtual_camera import CALL_SIZE, VirtualCamera
from tonguereenact_stream.sources.camera import Camera
from tonguereenact_stream.sources.clip import Clip
from tonguereenact_stream.sources.local_driver import LocalDriver
from tonguereenact_stream.sources.microphone import Microphone

if TYPE_CHECKING:
    from tonguereenact_stream.peers.publisher import Publisher


@dataclass(frozen=True)
class Launch:
    """What a command asks for."""

    portrait: Path | None
    given: Mapping[str, Any]  # options by name, which overrule what is remembered
    recordings: Path
    segmenter: Path | None = None
    open_camera: Callable[[], Camera | Clip] | None = None
    record: Path | None = None
    make_publisher: Callable[[bool], "Publisher"] | None = None  # it is told whether there is sound
    make_room: Callable[[Pipeline], Room] = Room


@asynccontextmanager
async def launched(launch: Launch, memory: Memory, held_seconds: float = 0) -> AsyncIterator[Studio]:
    """The studio is ready, and starts when it is entered."""
    given = dict(launch.given)
    _check_transparency(launch)
    if given.get("virtual_camera"):
        given.setdefault("size", CALL_SIZE)
    if given.get("microphone"):
        given.setdefault("muted", False)
    memory.change(**{name: value for name, value in given.items() if name != "background"})
    sinks: dict[str, Sink] = {}
    async with AsyncExitStack() as stack:
        driver: LocalDriver | None = None
        is_voice_alone = memory.settings.lips_from == "voice" and not memory.settings.camera
        if launch.open_camera or (given.get("microphone") and is_voice_alone):
            driver = _open_driver(launch.open_camera, memory, "microphone" in given, stack)
        sound = bool(driver and driver.has_sound)
        if given.get("virtual_camera"):
            # It opens before the portrait is read, and so before that one's size is known.
            sinks["virtual_camera"] = VirtualCamera(CALL_SIZE if given["size"] == SOURCE else given["size"])
            stack.push_async_callback(sinks["virtual_camera"].close)
        publisher = launch.make_publisher(sound) if launch.make_publisher else None
        with interruptible():
            reenactor = stack.enter_context(open_recalled(memory, launch.portrait, given, launch.segmenter))
        memory.kept.source_size = reenactor.size if memory.settings.size == SOURCE else None
        if publisher:
            stack.push_async_callback(publisher.close)
            await publisher.connect()
            sinks["publishing"] = publisher
        if launch.record and driver:
            alpha, rate = reenactor.transparent, driver.camera.rate if driver.camera else LISTENING_RATE
            sinks["recording"] = Recording(launch.record, reenactor.size, rate, sound=sound, alpha=alpha)
        yield Studio(
            reenactor, Setup(memory, launch.recordings, launch.make_room, driver, sinks, held_seconds)
        )


def _open_driver(
    open_camera: Callable[[], Camera | Clip] | None,
    memory: Memory,
    needs_microphone: bool,
    stack: AsyncExitStack,
) -> LocalDriver:
    driver = LocalDriver(stack.enter_context(closing(open_camera())) if open_camera else None)
    memory.change(camera=driver.camera.name if isinstance(driver.camera, Camera) else None)
    if needs_microphone and (name := memory.settings.microphone):
        driver.microphone = Microphone(name)
        stack.push_async_callback(driver.close)
    return driver


def _check_transparency(launch: Launch) -> None:
    alpha = is_transparent(launch.given.get("background", ""))
    if launch.record:
        format_of(launch.record, alpha)
    if alpha and (launch.given.get("virtual_camera") or launch.make_publisher):
        raise InputError(
            f"{'WHIP' if launch.make_publisher else 'a virtual camera'} cannot carry a transparent "
            "background; use --background green, or `serve` and its viewer link"
        )
