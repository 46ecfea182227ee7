"""Choosing the runtime that a device's name stands for."""

import logging

from tonguereenact.errors import InputError
from tonguereenact.runtime import CpuRuntime, Runtime


def choose_runtime(device: str) -> Runtime:
    """ "auto" is the CPU: CUDA runs only the untuned reference path so far, and must be asked for."""
    if device in ("auto", "cpu"):
        return CpuRuntime()
    if device != "cuda":
        raise InputError(f"there is no device {device!r}: choose auto, cpu or cuda")
    import torch

    from tonguereenact.torch_runtime import TorchRuntime

    if not torch.cuda.is_available():
        raise InputError(
            "torch sees no CUDA device: install an NVIDIA driver and torch's CUDA build, or use the CPU"
        )
    logging.getLogger("tonguereenact").warning("CUDA runs the untuned reference path; the CPU may be faster")
    return TorchRuntime("cuda")
