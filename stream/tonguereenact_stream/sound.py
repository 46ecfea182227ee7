"""Brings any audio to one format, and lays it on a track's timeline."""

from collections.abc import Iterator
from fractions import Fraction
from typing import cast

import av
import numpy as np

from tonguereenact_stream.media import SAMPLE_RATE, SOUND_SAMPLES, Samples, Sound

# Timestamps are often rounded to a millisecond: following every wobble would click.
SLACK_SAMPLES = SAMPLE_RATE // 100


class Resampler:
    """Decoded audio of any format in, 20 ms stereo sounds out, timed by the input's own timestamps."""

    def __init__(self) -> None:
        self._format: tuple[str, str, int] | None = None
        self._resampler = av.AudioResampler()
        self._waiting = np.zeros((0, 2), np.int16)
        self._end = 0.0

    def convert(self, frame: av.AudioFrame, time: float | None) -> Iterator[Sound]:
        """`time` is when the frame starts; None means straight after the last one."""
        frame_format = frame.format.name, frame.layout.name, frame.sample_rate
        if frame_format != self._format:  # broadcasts switch between stereo and surround
            self._format, self._resampler = frame_format, av.AudioResampler("s16", "stereo", SAMPLE_RATE)
        self._end = (self._end if time is None else time) + frame.samples / frame.sample_rate
        frame.pts = None
        converted = [part.to_ndarray().reshape(-1, 2) for part in self._resampler.resample(frame)]
        self._waiting = np.concatenate([self._waiting, *converted])
        while len(self._waiting) >= SOUND_SAMPLES:
            start = self._end - len(self._waiting) / SAMPLE_RATE
            samples, self._waiting = self._waiting[:SOUND_SAMPLES], self._waiting[SOUND_SAMPLES:]
            yield Sound(samples, start)

    def flush(self) -> Iterator[Sound]:
        if len(self._waiting):
            yield Sound(self._waiting, self._end - len(self._waiting) / SAMPLE_RATE)


class SoundTimeline:
    """Turns timed sounds into gapless frames: silence fills a gap, and an overlap is cut."""

    def __init__(self) -> None:
        self._position = 0

    def place(self, sound: Sound) -> Iterator[av.AudioFrame]:
        gap = round(sound.time * SAMPLE_RATE) - self._position
        samples = sound.samples
        if gap > SLACK_SAMPLES:
            yield from self.silence_until(sound.time)
        elif gap < -SLACK_SAMPLES:
            samples = samples[-gap:]
        if len(samples):
            yield self._advance(samples)

    def silence_until(self, time: float) -> Iterator[av.AudioFrame]:
        while (missing := round(time * SAMPLE_RATE) - self._position) > 0:
            yield self._advance(np.zeros((min(missing, SAMPLE_RATE), 2), np.int16))

    def _advance(self, samples: Samples) -> av.AudioFrame:
        frame = audio_frame(samples, self._position)
        self._position += len(samples)
        return frame


def audio_frame(samples: Samples, position: int) -> av.AudioFrame:
    """Samples as a frame for an encoder, `position` samples into the track."""
    frame = av.AudioFrame.from_ndarray(cast(Samples, samples.reshape(1, -1)), format="s16", layout="stereo")
    frame.sample_rate, frame.time_base, frame.pts = SAMPLE_RATE, Fraction(1, SAMPLE_RATE), position
    return frame
