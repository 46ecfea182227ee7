"""gsplat's compiled part. Left to itself, it builds at its first call, and stalls a stream for minutes."""

import os
import platform
import sys
from importlib import import_module, metadata, util
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import psutil
import torch

from tonguereenact.core.errors import InputError
from tonguereenact.core.paths import cache_dir
from tonguereenact_engines.cache import is_sound, store
from tonguereenact_kernels.tiles.splat import Rasteriser

_PREBUILT = "gsplat.csrc"  # what gsplat tries before it builds
_BUILT_NAME = "gsplat_cuda"
_GB_A_JOB = 4
NOT_ON_WINDOWS = "does not build on Windows; the fused splat kernel draws the avatar instead"


def is_possible() -> bool:
    """gsplat 1.5.3 passes -Wno-attributes, which MSVC refuses: Windows has it only from a prebuilt wheel."""
    return platform.system() != "Windows" or _is_prebuilt()


def rasteriser() -> Rasteriser:
    """Never builds."""
    if not _is_prebuilt():
        spec = util.spec_from_file_location(_BUILT_NAME, _path())
        if not (spec and spec.loader and is_sound(_path())):
            raise InputError("gsplat is not built for this torch and GPU: run 'tonguereenact build-engines'")
        try:
            module = util.module_from_spec(spec)
            spec.loader.exec_module(module)
        except ImportError as error:
            raise InputError(
                f"gsplat does not load: delete {_path()} and run 'tonguereenact build-engines'"
            ) from error
        sys.modules[_PREBUILT] = module
    return import_module("gsplat").rasterize_to_pixels


def build() -> None:
    if _is_prebuilt() or is_sound(_path()):
        return
    print("Building gsplat, which takes some minutes", file=sys.stderr)
    jobs = min(os.cpu_count() or 1, psutil.virtual_memory().available // (_GB_A_JOB << 30))
    os.environ.setdefault("MAX_JOBS", str(max(jobs, 1)))
    os.environ.setdefault("TORCH_CUDA_ARCH_LIST", _architecture())
    cure = f"install the CUDA {torch.version.cuda} toolkit and a C++ compiler, and activate the environment"
    try:
        module = import_module("gsplat.cuda._backend")._C
    except (RuntimeError, ImportError, OSError) as error:
        log = cache_dir() / "gsplat-build.log"
        log.write_text(str(error), "utf-8")
        raise InputError(f"gsplat cannot build (see {log}): {cure}") from error
    if module is None:
        raise InputError(f"gsplat finds no nvcc to build with: {cure}")
    store(_path(), Path(module.__file__).read_bytes())


def _is_prebuilt() -> bool:
    return _PREBUILT in sys.modules or util.find_spec(_PREBUILT) is not None


def _architecture() -> str:
    return "{}.{}".format(*torch.cuda.get_device_capability())


def _path() -> Path:
    name = f"{metadata.version('gsplat')}-torch{torch.__version__}-sm{_architecture()}{EXTENSION_SUFFIXES[0]}"
    return cache_dir() / "gsplat" / name
