"""Whether there is an NVIDIA GPU that torch can use."""

import ctypes
import logging
import re
import sys

from tonguereenact.core.errors import InputError

_DRIVER = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
_log = logging.getLogger("tonguereenact")


def check_device(device: str) -> str:
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"there is no device {device!r}: choose auto, cpu or cuda")
    return device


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
        require_gpu()
    except InputError as error:
        if device == "cuda":
            raise
        _log.warning(f"The CPU does the work, as {error}")
        return "cpu"
    return "cuda"


def require_gpu() -> None:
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
