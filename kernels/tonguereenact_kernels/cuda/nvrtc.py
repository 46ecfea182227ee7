"""Compiling CUDA C with NVRTC, which needs no GPU, and launching it on torch's stream."""

import ctypes
from pathlib import Path
from typing import Any, Protocol

import torch
from cuda.bindings import driver, nvrtc
from torch import Tensor

BLOCK = 256
OPTIONS = [b"-std=c++17", b"-prec-div=false", b"-prec-sqrt=false"]
_EARLY_LAUNCH_FROM = 90


class KernelError(RuntimeError):
    """A kernel did not compile, load or launch."""


class Kernels(Protocol):
    def launch(self, name: str, blocks: int, *arguments: Tensor | int) -> None: ...


def whole_source(source: str) -> str:
    return f"#define BLOCK {BLOCK}\n{Path(__file__).with_name('common.cuh').read_text()}\n{source}"


def architecture() -> int:
    major, minor = torch.cuda.get_device_capability()
    return 10 * major + minor


def compiler_version() -> str:
    return "{}.{}".format(*_checked(nvrtc.nvrtcVersion()))


def compile_source(source: str, architecture: int) -> bytes:
    """Machine code, which any driver of the same CUDA major version loads."""
    (program,) = _checked(nvrtc.nvrtcCreateProgram(whole_source(source).encode(), b"kernels.cu", 0, [], []))
    try:
        options = [b"-arch=sm_%d" % architecture, *OPTIONS]
        if nvrtc.nvrtcCompileProgram(program, len(options), options)[0]:
            log = bytes(*_checked(nvrtc.nvrtcGetProgramLogSize(program)))
            nvrtc.nvrtcGetProgramLog(program, log)
            errors = [line for line in log.decode().splitlines() if "error" in line]
            raise KernelError(f"NVRTC {compiler_version()} says: {' '.join(errors[:1])}")
        code = bytes(*_checked(nvrtc.nvrtcGetCUBINSize(program)))
        _checked(nvrtc.nvrtcGetCUBIN(program, code))
        return code
    finally:
        nvrtc.nvrtcDestroyProgram(program)


class LoadedKernels:
    """Machine code on torch's current GPU."""

    def __init__(self, code: bytes) -> None:
        (device,) = _checked(driver.cuDeviceGet(torch.cuda.current_device()))
        (self._context,) = _checked(driver.cuDevicePrimaryCtxRetain(device))
        _checked(driver.cuCtxSetCurrent(self._context))
        (self._module,) = _checked(driver.cuModuleLoadData(code))
        early = driver.CUlaunchAttribute()
        early.id = driver.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION
        early.value.programmaticStreamSerializationAllowed = 1
        self._attributes = [early] * (architecture() >= _EARLY_LAUNCH_FROM)

    def launch(self, name: str, blocks: int, *arguments: Tensor | int) -> None:
        _checked(driver.cuCtxSetCurrent(self._context))  # a new thread has none
        (kernel,) = _checked(driver.cuModuleGetFunction(self._module, name.encode()))
        config = driver.CUlaunchConfig()
        config.gridDimX, config.gridDimY, config.gridDimZ = blocks, 1, 1
        config.blockDimX, config.blockDimY, config.blockDimZ = BLOCK, 1, 1
        config.hStream = driver.CUstream(torch.cuda.current_stream().cuda_stream)
        if self._attributes:
            config.attrs, config.numAttrs = self._attributes, len(self._attributes)
        values = c_arguments(arguments)
        addresses = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
        _checked(driver.cuLaunchKernelEx(config, kernel, ctypes.addressof(addresses), 0))


def c_arguments(arguments: tuple[Tensor | int, ...]) -> list[ctypes.c_int | ctypes.c_void_p]:
    assert all(isinstance(argument, int) or argument.is_contiguous() for argument in arguments)
    return [ctypes.c_int(a) if isinstance(a, int) else ctypes.c_void_p(a.data_ptr()) for a in arguments]


def _checked(results: tuple[Any, ...]) -> tuple[Any, ...]:
    if results[0]:
        raise KernelError(results[0].name)
    return results[1:]
