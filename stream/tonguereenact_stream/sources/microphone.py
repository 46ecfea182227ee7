"""A microphone, through the system's own audio input."""

import platform
import threading
import time

import av

from tonguereenact_stream.clock import SenderClock
from tonguereenact_stream.errors import StreamError, reason
from tonguereenact_stream.protocols import Emit
from tonguereenact_stream.sound import Resampler

# FFmpeg's input device, how it spells a name, and options that keep its buffer short.
_INPUTS = {
    "Linux": ("alsa", "{}", {}),
    "Darwin": ("avfoundation", ":{}", {}),
    "Windows": ("dshow", "audio={}", {"audio_buffer_size": "20"}),
}
_DRIVER, _ADDRESS, _OPTIONS = _INPUTS.get(platform.system(), _INPUTS["Linux"])


def list_microphones() -> list[str]:
    try:
        devices = av.enumerate_input_devices(_DRIVER)
    except av.FFmpegError:
        return []
    return [d.name if _DRIVER == "alsa" else d.description for d in devices if "audio" in d.media_types]


class Microphone:
    def __init__(self, name: str) -> None:
        self._name = name
        if name == "default" and _DRIVER == "dshow":  # the only driver with no default of its own
            name = next(iter(list_microphones()), name)
        try:
            self._container = av.open(_ADDRESS.format(name), "r", _DRIVER, _OPTIONS)
        except av.FFmpegError as error:
            raise StreamError(
                f"cannot open the microphone '{name}': {reason(error)}; 'tonguereenact doctor' lists them"
            ) from error

    def run(self, emit: Emit, stop: threading.Event) -> None:
        resampler, clock, heard = Resampler(), SenderClock(), 0.0
        while not stop.is_set():
            try:
                frame = next(self._container.decode(audio=0))
            except av.BlockingIOError:  # macOS has no sound ready yet
                stop.wait(0.005)
                continue
            except (av.FFmpegError, StopIteration) as error:
                raise StreamError(
                    f"the microphone '{self._name}' stopped; plug it in and start again"
                ) from error
            seconds = frame.samples / frame.sample_rate
            for sound in resampler.convert(frame, clock.local(heard, time.perf_counter() - seconds)):
                emit(sound)
            heard += seconds

    def close(self) -> None:
        self._container.close()
