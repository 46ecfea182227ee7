"""The TensorRT engines: which stages get one, building them, and loading them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from tonguereenact.core.errors import InputError
from tonguereenact.core.paths import cache_dir
from tonguereenact.frame.stages import every_stage
from tonguereenact_engines import Runner, Stage
from tonguereenact_engines.exports import exported_model
from tonguereenact_engines.tensorrt import library
from tonguereenact_engines.tensorrt.half import in_half_precision
from tonguereenact_engines.tensorrt.library import EngineError
from tonguereenact_engines.tensorrt.runner import EngineRunner, check_sample
from tonguereenact_engines.tensorrt.store import EngineStore, StoredEngine

CURE = "run 'tonguereenact build-engines --force', or uninstall TensorRT"
NETWORKS = [stage for stage in every_stage() if stage.is_network]


class StageSample(NamedTuple):
    """A stage's arguments in a real frame, and torch's results: what a faster runner must match."""

    stage: Stage
    arguments: list[torch.Tensor]
    results: Sequence[torch.Tensor]


def folder() -> Path:
    return cache_dir() / "tensorrt"


def store() -> EngineStore:
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    return EngineStore(folder(), library.release(), gpu)


def obstacle() -> str | None:
    """Why no engine runs here, whatever is built."""
    if not library.is_installed():
        return "not installed"
    if torch.cuda.is_available() and not library.serves(torch.cuda.get_device_capability()):
        return "TensorRT-RTX cannot build our engines for a GTX 16 or RTX 20"
    return None


def loader() -> Callable[[Stage], Runner] | None:
    return None if obstacle() else load


def load(stage: Stage) -> Runner:
    stored = store().read(stage)
    runner = EngineRunner(stage, stored.engine, "cuda")
    check_sample(runner, stored, "cuda")
    return runner


def findings() -> str:
    """Raises if TensorRT is installed and an engine cannot be used."""
    if cause := obstacle():
        return f"{cause}; fused kernels run the networks"
    for stage in NETWORKS:
        try:
            load(stage)
        except EngineError as error:
            raise InputError(f"the engine for {stage.name} {error}: {CURE}") from error
    return f"{library.release()}; {len(NETWORKS)} engines match torch"


def build(samples: list[StageSample], force: bool = False) -> list[Path]:
    """An engine for each network among the samples, unless a sound one is there."""
    paths = []
    for stage, arguments, results in (bar := tqdm([s for s in samples if s.stage.is_network], unit="engine")):
        bar.set_description(f"Building {stage.name}")
        try:
            if force or not _is_sound(stage):
                engine = library.build(in_half_precision(exported_model(stage, cache_dir() / "onnx")))
                arrays = ([np.asarray(tensor) for tensor in part] for part in (arguments, results))
                store().write(stage, StoredEngine(engine, *arrays))
            paths.append(store().path(stage))
        except EngineError as error:
            raise InputError(
                f"the engine for {stage.name} {error}: update TensorRT and NVIDIA's driver"
            ) from error
    return paths


def _is_sound(stage: Stage) -> bool:
    try:
        return bool(store().read(stage))
    except EngineError:
        return False
