"""Kernels compiled once for this GPU, and kept in the cache."""

import hashlib
from functools import cache
from pathlib import Path

from tqdm import tqdm

from tonguereenact.paths import cache_dir
from tonguereenact_engines.files import make_once
from tonguereenact_kernels.cuda import nvrtc

_DIGEST_BYTES = 32


@cache
def compiled(source: str) -> nvrtc.Kernels:
    return nvrtc.LoadedKernels(machine_code(source, nvrtc.architecture()))


def machine_code(source: str, architecture: int) -> bytes:
    name = _digest(repr((nvrtc.whole_source(source), nvrtc.OPTIONS)).encode()).hex()[:16]
    path = cache_dir() / "kernels" / f"{name}-sm{architecture}-{nvrtc.compiler_version()}.cubin"

    def write(draft: Path) -> None:
        with tqdm(desc="First use: compiling kernels", bar_format="{desc}", leave=False):
            code = nvrtc.compile_source(source, architecture)
        draft.write_bytes(_digest(code) + code)

    stored = make_once(path, write).read_bytes()
    if stored[:_DIGEST_BYTES] != _digest(stored[_DIGEST_BYTES:]):  # the driver would crash on a damaged one
        path.unlink(missing_ok=True)
        stored = make_once(path, write).read_bytes()
    return stored[_DIGEST_BYTES:]


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()
