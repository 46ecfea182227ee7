"""Check the cameras, virtual camera, models, GPU and engines, and say how to cure what is missing."""

import argparse
import os
import platform
import shutil
from collections.abc import Callable
from contextlib import closing
from importlib import metadata

from tonguereenact.cli.console import tell
from tonguereenact.core.errors import InputError
from tonguereenact_stream import StreamError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(args: argparse.Namespace) -> int:
    """The status is 1 only if no picture can be made: a missing device stops just the commands using it."""
    from tonguereenact_stream.machine import hardware

    tell(f"{hardware()}, Python {platform.python_version()}")
    devices = {
        "Cameras": _cameras,
        "Microphones": _microphones,
        "Virtual camera": _virtual_camera,
        "WebRTC": _network,
    }
    essentials = {
        "Cache": _cache,
        "Face models": _face_models,
        "Tongue models": _tongue_models,
        "Engines": _engines,
    }
    for name, check in devices.items():
        _report(name, check)
    working = [_report(name, check) for name, check in essentials.items()]
    if _report("GPU", _gpu) and _has_gpu():
        _report("gsplat", _gsplat)
        _report("TensorRT", _tensorrt)
    return 0 if all(working) else 1


def _report(name: str, check: Callable[[], str]) -> bool:
    try:
        finding, passed = check(), True
    except (InputError, StreamError, ImportError) as error:
        finding, passed = str(error), False
    tell(f"{'ok' if passed else 'FIX':<5}{name:<16}{finding}")
    return passed


def _cameras() -> str:
    from tonguereenact_stream.sources.camera import Camera
    from tonguereenact_stream.sources.devices import choose_camera, list_cameras

    default = choose_camera(None, allow_virtual=False)
    notes = {camera: " [virtual]" if camera.is_virtual else "" for camera in list_cameras()} | {
        default: " [default]"
    }
    listing = ", ".join(f"{camera}{note}" for camera, note in notes.items())
    try:
        with closing(Camera(default)) as camera:
            mode = camera.measure()
    except StreamError as error:
        raise StreamError(f"{listing}: {error}") from error
    finding = f"{listing}: the default gives {mode}"
    if mode.is_slow:
        raise StreamError(finding)
    return finding


def _microphones() -> str:
    from tonguereenact_stream.sources.microphone import list_microphones

    return ", ".join(list_microphones()) or "none listed; only 'live --microphone' needs one"


def _virtual_camera() -> str:
    from tonguereenact_stream.sinks.virtual_camera import CALL_SIZE, open_device

    with open_device(CALL_SIZE) as camera:
        return f"{camera.device} ({camera.backend})"


def _network() -> str:
    from aioice.ice import get_host_addresses

    from tonguereenact_stream.peers.peer import NO_ADDRESS

    if addresses := get_host_addresses(use_ipv4=True, use_ipv6=True):
        return f"peers connect to {', '.join(addresses)}"
    raise StreamError(NO_ADDRESS)


def _cache() -> str:
    from tonguereenact.core.paths import cache_dir

    folder = cache_dir()
    if not os.access(folder, os.W_OK):
        raise InputError(f"cannot write to {folder}; set TONGUEREENACT_CACHE to a folder you can write to")
    return f"{folder}, {shutil.disk_usage(folder).free / 1e9:.1f} GB free"


def _face_models() -> str:
    from tonguereenact.tracking.mediapipe.models import damaged_models, models_ready

    if damaged := damaged_models():
        raise InputError(
            f"{damaged[0].name} fails its checksum; run 'tonguereenact demo' while online, which repairs it"
        )
    return "ready" if models_ready() else "fetched on first use: run 'tonguereenact demo' once while online"


def _tongue_models() -> str:
    from tonguereenact.tongue import weights

    return ", ".join(
        weights.checked(weights.SHIPPED / name).stem for name in (weights.SEGMENTER, weights.SYNTHESIS)
    )


def _engines() -> str:
    from tonguereenact.core.installation import how_to_mend

    try:
        from tonguereenact_engines.llvm.processor import Processor
    except (ImportError, OSError) as error:
        cure = (
            "install Microsoft's Visual C++ Redistributable, then " if platform.system() == "Windows" else ""
        )
        raise InputError(f"LLVM does not load; {cure}{how_to_mend('llvmlite', 'numba')}") from error
    from tonguereenact.core.runtime import ENGINE_VARIABLE, chosen_engine

    if chosen_engine() == "onnxruntime":
        version = metadata.version("onnxruntime")
        return f"ONNX Runtime {version}, as {ENGINE_VARIABLE} asks; machine code is faster"
    processor = Processor.here()
    return f"machine code for {processor.name}, {processor.lanes} floats a vector; {_compiled_stages()}"


def _compiled_stages() -> str:
    from tonguereenact.core.paths import cache_dir
    from tonguereenact.frame.stages import shipped_stages
    from tonguereenact_engines.llvm.runner import stored_program

    programs = {
        stage.name: program
        for stage in shipped_stages()
        if (program := stored_program(stage, cache_dir() / "compiled"))
    }
    if not programs:
        return "stages are compiled and checked on first use"
    wrong = [name for name, program in programs.items() if program.mismatch]
    state = f"{len(programs) - len(wrong)} stages match their exports"
    return f"{state}; ONNX Runtime runs {', '.join(wrong)}, which did not" if wrong else state


def _has_gpu() -> bool:
    from tonguereenact.cuda.availability import has_extra

    if not has_extra():
        return False
    import torch

    return torch.cuda.is_available()


def _gpu() -> str:
    from tonguereenact.core.gpu import has_nvidia_driver, nvidia_card
    from tonguereenact.cuda.availability import require_card, require_kernels

    if card := nvidia_card():
        require_card(card)
    elif not (has_nvidia_driver() or _has_gpu()):
        return "no NVIDIA GPU; the CPU does the work"
    require_kernels()
    import torch

    return f"{torch.cuda.get_device_name()} does the work"


def _gsplat() -> str:
    from tonguereenact.cuda import gsplat_build

    if not gsplat_build.is_possible():
        return gsplat_build.NOT_ON_WINDOWS
    gsplat_build.rasteriser()
    return "built"


def _tensorrt() -> str:
    from tonguereenact.cuda.engines import findings

    return findings()
