"""A compiled stage, and its file in the cache."""

import io
import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Layout:
    """Sizes and offsets are in floats."""

    scratch: int
    outputs: list[tuple[int, list[int]]]  # each one's offset and shape
    output_size: int
    operations: int  # in one run; a multiply-add is one
    traffic: int  # bytes of inputs, weights and outputs


@dataclass(frozen=True)
class Program:
    """`run(pointers)` takes the weights, scratch memory, the outputs' block, then the stage's arguments."""

    machine_code: bytes
    weights: np.ndarray
    layout: Layout
    mismatch: str = ""  # how it differs from its export, if it does

    def to_bytes(self) -> bytes:
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            archive.writestr("code", self.machine_code)
            archive.writestr("weights", self.weights.tobytes())
            archive.writestr("layout", json.dumps(asdict(self.layout)))
            archive.writestr("mismatch", self.mismatch)
        return file.getvalue()

    @classmethod
    def read(cls, path: Path) -> "Program":
        with zipfile.ZipFile(path) as archive:
            weights = np.frombuffer(archive.read("weights"), np.float32)
            layout = Layout(**json.loads(archive.read("layout")))
            return cls(archive.read("code"), weights, layout, archive.read("mismatch").decode())
