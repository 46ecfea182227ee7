"""Choosing the runtime that a device's name stands for."""

import ctypes
import logging
import re
import sys
from importlib.util import find_spec

from tonguereenact.errors import InputError
from tonguereenact.runtime import CpuRuntime, Runtime

_DRIVER = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
_OLDEST_GPU = (7, 5)  # the compute capability from which CUDA 13 compiles
_log = logging.getLogger("tonguereenact")


def check_device(device: str) -> str:
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"there is no device {device!r}: choose auto, cpu or cuda")
    return device


def choose_runtime(device: str) -> Runtime:
    """ "auto" is an NVIDIA GPU if it can run the fast path, and otherwise the CPU."""
    if check_device(device) == "cpu" or (device == "auto" and not has_nvidia_driver()):
        return CpuRuntime()
    try:
        require_kernels()
    except InputError as error:
        if device == "auto":
            _log.warning(f"The CPU does the work, as {error}")
            return CpuRuntime()
        _require_gpu()
        from tonguereenact.torch_runtime import TorchRuntime

        _log.warning(f"CUDA runs as plain torch, which is slower than most CPUs, as {error}")
        return TorchRuntime("cuda")
    from tonguereenact.cuda.runtime import CudaRuntime

    return CudaRuntime()


def choose_staged_runtime(device: str) -> Runtime:
    """For another tool's backbone, which no CUDA graph can hold: on a GPU, the stages are plain torch."""
    if device == "cuda":
        _require_gpu()
        from tonguereenact.torch_runtime import TorchRuntime

        _log.warning("With another tool's backbone, CUDA runs as plain torch, which is slower than most CPUs")
        return TorchRuntime("cuda")
    if device == "auto" and has_nvidia_driver():
        _log.warning("The CPU does the work, as the CUDA graph holds only our own backbone")
    return choose_runtime("cpu" if device == "auto" else device)


def has_nvidia_driver() -> bool:
    """Asked without torch, which takes seconds to import."""
    try:
        return bool(ctypes.CDLL(_DRIVER))
    except OSError:
        return False


def torch_device(device: str) -> str:
    """For plain torch, which needs none of our kernels: "cpu" or "cuda"."""
    import torch

    if device == "cpu" or (device == "auto" and not torch.cuda.is_available()):
        return "cpu"
    try:
        _require_gpu()
    except InputError as error:
        if device == "cuda":
            raise
        _log.warning(f"The CPU does the work, as {error}")
        return "cpu"
    return "cuda"


def require_kernels() -> None:
    """Raises unless the extra is installed, and our kernels compile and load on a GPU."""
    import torch

    if torch.cuda.is_available() and torch.cuda.get_device_capability() < _OLDEST_GPU:
        raise InputError(
            f"the {torch.cuda.get_device_name()} is too old for the GPU's fast path, which needs a GTX 16 or "
            "RTX 20 series or later: use the CPU"
        )
    _require_gpu()
    # Torch brings NVRTC along, so only gsplat tells that the user asked for this path.
    if not find_spec("gsplat"):
        raise InputError("the GPU's fast path is not installed: install TongueReenact's extra [cuda]")
    try:
        from tonguereenact.cuda.compiling import compiled
        from tonguereenact_kernels.cuda.pixels import pixel_source

        compiled(pixel_source())
    except (ImportError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"the CUDA kernels do not load ({cause}): install TongueReenact's extra [cuda], "
            "and NVIDIA's driver 580 or later"
        ) from error


def _require_gpu() -> None:
    import torch

    if not torch.cuda.is_available():
        raise InputError(
            "torch sees no CUDA device: install an NVIDIA driver and torch's CUDA build, or use the CPU"
        )
    # It sees any GPU that the driver does, even one older than all the kernels that it was built with.
    major, minor = torch.cuda.get_device_capability()
    if 10 * major + minor < min(
        map(int, re.findall(r"\d+", " ".join(torch.cuda.get_arch_list()))), default=0
    ):
        raise InputError(
            f"torch {torch.__version__} has no kernels for the {torch.cuda.get_device_name()}: "
            "use the CPU, or install a build of torch for an older CUDA from pytorch.org"
        )
