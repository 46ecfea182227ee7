"""Engine files. Each holds its engine, a sample of the stage's arguments, and torch's results for them."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from tonguereenact_engines.files import replacing
from tonguereenact_engines.stage import Stage
from tonguereenact_engines.tensorrt.library import EngineError

_VERSION = 1


class StoredEngine(NamedTuple):
    engine: bytes
    arguments: Sequence[np.ndarray]
    results: Sequence[np.ndarray]


@dataclass(frozen=True)
class EngineStore:
    folder: Path
    release: str  # TensorRT's
    gpu: str

    def path(self, stage: Stage) -> Path:
        maker = re.sub(r"[^\w.]+", "_", f"{self.release} {self.gpu}")
        return self.folder / f"{stage.name}-{stage.fingerprint()}-{maker}-v{_VERSION}.engine"

    def write(self, stage: Stage, stored: StoredEngine) -> None:
        tensors = {
            "engine": np.frombuffer(stored.engine, np.uint8),
            "digest": _digest(stored.engine),
            **{f"argument_{index}": np.ascontiguousarray(x) for index, x in enumerate(stored.arguments)},
            **{f"result_{index}": np.ascontiguousarray(x) for index, x in enumerate(stored.results)},
        }
        self.folder.mkdir(parents=True, exist_ok=True)
        with replacing(self.path(stage)) as draft:
            draft.write_bytes(save(tensors))

    def read(self, stage: Stage) -> StoredEngine:
        if not self.path(stage).exists():
            stale = any(self.folder.glob(f"{stage.name}-*.engine"))
            raise EngineError(
                "was built for other weights, another TensorRT or another GPU" if stale else "is not built"
            )
        try:
            tensors = load_file(self.path(stage))
            if not np.array_equal(tensors["digest"], _digest(tensors["engine"].tobytes())):
                raise EngineError("is damaged")
            return StoredEngine(
                tensors["engine"].tobytes(),
                [tensors[f"argument_{index}"] for index in range(len(stage.arguments))],
                [tensors[f"result_{index}"] for index in range(len(stage.outputs) + len(stage.state))],
            )
        except (SafetensorError, KeyError) as error:
            raise EngineError("is damaged") from error


def _digest(engine: bytes) -> np.ndarray:
    return np.frombuffer(hashlib.sha256(engine).digest(), np.uint8)
