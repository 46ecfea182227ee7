"""The two things that flow: pictures and sound."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]
"""RGB, (height, width, 3). A processor's may be RGBA, with straight alpha."""

Samples = NDArray[np.int16]
"""Stereo at SAMPLE_RATE, (count, 2)."""

Size = tuple[int, int]
"""(width, height) in pixels."""

SAMPLE_RATE = 48_000
SOUND_SAMPLES = 960  # 20 ms, one Opus packet
MAX_FRAME_PIXELS = 7680 * 4320


@dataclass(frozen=True, slots=True)
class Frame:
    """A picture and when it was taken: seconds into a file, or `time.perf_counter()` when live."""

    rgb: Picture
    time: float

    @property
    def size(self) -> Size:
        return self.rgb.shape[1], self.rgb.shape[0]


@dataclass(frozen=True, slots=True)
class Sound:
    """A run of samples and when its first was taken, on the same clock as the frames."""

    samples: Samples
    time: float
