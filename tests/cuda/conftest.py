import json

import pytest

from tests import needs
from tonguereenact.assets import SAMPLE_INFO
from tonguereenact.lab.gpu_check.samples import take_samples


class _NeedsTheExtra(pytest.Module):
    """NVIDIA's packages have no build for macOS, and these tests import them as they load."""

    def collect(self):
        needs.packages("cuda", "gsplat", "tensorrt_rtx")
        self.add_marker("cuda")
        self.add_marker("slow")
        return super().collect()


def pytest_pycollect_makemodule(module_path, parent):
    return _NeedsTheExtra.from_parent(parent, path=module_path)


@pytest.fixture(scope="session")
def pixels(emulated):
    from tonguereenact_kernels.cuda.pixels import PixelKernels, pixel_source

    return PixelKernels(emulated(pixel_source()))


@pytest.fixture(scope="session")
def tongue_frames(sample_clip):
    first, last = json.loads(SAMPLE_INFO.read_text())["tongue_out"]
    return [frame.rgb for frame in sample_clip[(first + last) // 2 : last]]


@pytest.fixture(scope="session")
def samples(tongue_frames):
    return {sample.stage.name: sample for sample in take_samples(tongue_frames[:2])}
