"""The TensorRT engines: which stages get one, building them, and loading them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from tonguereenact.cuda.samples import Sample
from tonguereenact.errors import InputError
from tonguereenact.paths import cache_dir
from tonguereenact.tongue.stages import STAGES
from tonguereenact.tracking.stages import MESH
from tonguereenact_engines import Runner, Stage
from tonguereenact_engines.exports import exported_model
from tonguereenact_engines.tensorrt import library
from tonguereenact_engines.tensorrt.half import in_half_precision
from tonguereenact_engines.tensorrt.library import EngineError
from tonguereenact_engines.tensorrt.runner import EngineRunner, check_sample
from tonguereenact_engines.tensorrt.store import EngineStore, StoredEngine

CURE = "run 'tonguereenact build-engines --force', or uninstall TensorRT"
NETWORKS = (MESH, STAGES.segment, STAGES.condition, STAGES.denoise, STAGES.decode)


def is_network(stage: Stage) -> bool:
    return any(stage.name == network.name for network in NETWORKS)


def folder() -> Path:
    return cache_dir() / "tensorrt"


def store() -> EngineStore:
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    return EngineStore(folder(), library.release(), gpu)


def loader() -> Callable[[Stage], Runner] | None:
    return load if library.is_installed() else None


def load(stage: Stage) -> Runner:
    stored = store().read(stage)
    runner = EngineRunner(stage, stored.engine, "cuda")
    check_sample(runner, stored, "cuda")
    return runner


def findings() -> str:
    """Raises if TensorRT is installed and an engine cannot be used."""
    if not library.is_installed():
        return "not installed; fused kernels run the networks"
    for stage in NETWORKS:
        try:
            load(stage)
        except EngineError as error:
            raise InputError(f"the engine for {stage.name} {error}: {CURE}") from error
    return f"{library.release()}; {len(NETWORKS)} engines match torch"


def build(samples: list[Sample], force: bool = False) -> list[Path]:
    """An engine for each network among the samples, unless a sound one is there."""
    paths = []
    capability = torch.cuda.get_device_capability() if torch.cuda.is_available() else None
    for stage, arguments, results in (
        bar := tqdm([s for s in samples if is_network(s.stage)], unit="engine")
    ):
        bar.set_description(f"Building {stage.name}")
        try:
            if force or not _is_sound(stage):
                engine = library.build(
                    in_half_precision(exported_model(stage, cache_dir() / "onnx")), capability
                )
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
