"""A file through a function into a file, keeping every frame, its timestamp and the audio."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from tonguereenact_stream.files.reader import VideoReader
from tonguereenact_stream.files.soundtrack import Soundtrack
from tonguereenact_stream.files.writer import VideoWriter
from tonguereenact_stream.media import Frame, Picture, Size
from tonguereenact_stream.meter import Meter

Progress = Callable[[int, int | None], object]  # takes the frames done, and those expected if the file says
Finish = Callable[[], Picture]


def transcode(
    reader: VideoReader,
    output: Path,
    size: Size,
    begin: Callable[[Frame], Finish],
    progress: Progress | None = None,
) -> Meter:
    """Each frame is begun on another thread, while the one before it is finished and written."""
    meter = Meter()
    total = reader.expected_frames
    with (
        VideoWriter(output, size, reader.rate, time_base=reader.time_base) as writer,
        Soundtrack(reader.path) as soundtrack,
        ThreadPoolExecutor(1, "begin") as thread,
    ):
        carry_audio_until = _audio_carrier(soundtrack, writer)
        for frame, started, finish in _one_ahead(thread, reader, begin):
            meter.count_capture(started)
            picture = finish()
            changed = time.perf_counter()
            writer.write(picture, frame.time)
            carry_audio_until(frame.time)
            meter.output_seconds += time.perf_counter() - changed
            meter.count_delivery(started)
            if progress:
                progress(meter.delivered, total and max(total, meter.delivered))
        if meter.delivered:
            carry_audio_until(math.inf)
    return meter


@contextmanager
def progress_bar(note: Callable[[], str] | None = None) -> Iterator[Progress]:
    """`note` says what to show in place of the speed."""
    layout = "{percentage:3.0f}% {desc}" if note else None
    with tqdm(
        unit="frame", bar_format=layout, delay=2, leave=False, mininterval=0.2 if sys.stderr.isatty() else 5
    ) as bar:

        def show(done: int, total: int | None) -> None:
            bar.total = total and max(total, done)
            bar.desc = note() if note else ""
            bar.update(done - bar.n)

        yield show


def _one_ahead(
    thread: ThreadPoolExecutor, reader: VideoReader, begin: Callable[[Frame], Finish]
) -> Iterator[tuple[Frame, float, Finish]]:
    begun: list[tuple[Frame, float, Finish]] = []  # at most one
    for frame in reader:
        started, beginning = time.perf_counter(), thread.submit(begin, frame)
        yield from begun
        begun = [(frame, started, beginning.result())]
    yield from begun


def _audio_carrier(soundtrack: Soundtrack, writer: VideoWriter) -> Callable[[float], None]:
    """Audio is copied bit for bit where the output can hold it, and encoded again where not."""
    if soundtrack.stream is None:
        return lambda _: None

    if writer.add_copied_track(soundtrack.stream):
        packets = soundtrack.packets()

        def copy(until: float) -> None:
            for packet in packets.until(until):
                writer.copy_packet(packet)

        return copy

    writer.add_sound_track()
    sounds = soundtrack.sounds()

    def encode(until: float) -> None:
        for sound in sounds.until(until):
            writer.write_sound(sound)

    return encode
