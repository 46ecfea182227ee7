"""A video file paced like a camera."""

import logging
import threading
import time
from contextlib import ExitStack
from pathlib import Path

from tonguereenact_stream.files.reader import VideoReader
from tonguereenact_stream.files.soundtrack import Soundtrack, Timed
from tonguereenact_stream.media import Frame, Sound
from tonguereenact_stream.protocols import Emit

logger = logging.getLogger(__name__)

MAX_LATE_SECONDS = 0.5
SLOW_FRAMES = 5


class Clip:
    """A frame is decoded only once it is due, so decoding counts in its delay as it does for a webcam."""

    mode = None  # only a real camera's is measured

    def __init__(self, path: Path, *, loop: bool = False, sound: bool = True) -> None:
        with VideoReader(path) as reader:
            self.rate = reader.rate
            self.has_sound = sound and reader.has_sound
        self.name, self.frames = path.name, 0
        self.decode_seconds = 0.0
        self._path = path
        self._loop = loop
        self._slow_frames, self._warned_slow = 0, False

    def run(self, emit: Emit, stop: threading.Event) -> None:
        start = time.perf_counter()
        while True:
            with VideoReader(self._path, warn=not self.frames) as reader:
                start = self._play(reader, emit, stop, start)
                # Opening a file again takes as long as decoding several frames.
                while self._loop and not stop.is_set() and reader.rewind():
                    start = self._play(reader, emit, stop, start)
            if not self._loop or stop.is_set():
                return

    def close(self) -> None:
        """The file is open only while it plays."""

    def _play(self, reader: VideoReader, emit: Emit, stop: threading.Event, start: float) -> float:
        """Play the file once from `start`, and return when its last frame ends."""
        period = float(1 / self.rate)
        end = start
        with ExitStack() as stack:
            sounds = stack.enter_context(Soundtrack(self._path)).sounds() if self.has_sound else Timed([])
            woke = time.perf_counter()
            for frame in reader:
                self.frames += 1
                self.decode_seconds += (spent := time.perf_counter() - woke)
                self._slow_frames += spent > period
                if (late := time.perf_counter() - start - frame.time) > MAX_LATE_SECONDS:
                    start += late
                    self._warn_slow()
                if _wait_until(start + frame.time, stop):
                    break
                emit(Frame(frame.rgb, start + frame.time))
                for sound in sounds.until(frame.time + period):
                    emit(Sound(sound.samples, start + sound.time))
                end = start + frame.time + period
                if _wait_until(end, stop):
                    break
                woke = time.perf_counter()
        return end

    def _warn_slow(self) -> None:
        # A stall of the whole computer makes only one frame slow.
        if not self._warned_slow and self._slow_frames >= SLOW_FRAMES:
            logger.warning("%s decodes slower than it plays; a smaller copy would keep time", self._path)
            self._warned_slow = True


def _wait_until(moment: float, stop: threading.Event) -> bool:
    """True if stopped."""
    return stop.wait(max(moment - time.perf_counter(), 0))
