import json
from functools import cache

import pytest

from tests.cuda.emulation import EmulatedKernels
from tonguereenact.assets import SAMPLE_INFO
from tonguereenact.cuda.samples import take_samples
from tonguereenact_kernels.cuda.pixels import PixelKernels, pixel_source


@pytest.fixture(scope="session")
def emulated():
    return cache(EmulatedKernels)


@pytest.fixture(scope="session")
def pixels(emulated):
    return PixelKernels(emulated(pixel_source()))


@pytest.fixture(scope="session")
def tongue_frames(sample_clip):
    first, last = json.loads(SAMPLE_INFO.read_text())["tongue_out"]
    return [frame.rgb for frame in sample_clip[(first + last) // 2 : last]]


@pytest.fixture(scope="session")
def samples(tongue_frames):
    return {sample.stage.name: sample for sample in take_samples(tongue_frames[:2])}
