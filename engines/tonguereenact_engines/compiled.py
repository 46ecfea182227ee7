"""A stage run as machine code, compiled once from its ONNX export. Only the first use imports torch."""

import hashlib
import zipfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import llvmlite
import numpy as np

from tonguereenact_engines import native
from tonguereenact_engines.files import make_once
from tonguereenact_engines.native.executable import Executable
from tonguereenact_engines.native.processor import Processor
from tonguereenact_engines.native.program import Program
from tonguereenact_engines.stage import Runner, Spec, Stage


class CompiledRunner(Runner):
    """Raises `UnsupportedError` for a stage that needs an operator which the compiler lacks."""

    def __init__(self, stage: Stage, exports: Path, programs: Path) -> None:
        path = programs / f"{stage.name}-{stage.fingerprint()}-{_compiler_fingerprint()}.zip"

        def read() -> Program:
            return Program.read(make_once(path, lambda draft: _compile(stage, exports).save(draft)))

        try:
            program = read()
        except (zipfile.BadZipFile, KeyError, EOFError):  # a damaged cache file is made again
            path.unlink(missing_ok=True)
            program = read()
        self._executable = Executable(program, Processor.here())
        self._forms = [(spec.shape, np.dtype(spec.dtype)) for spec in stage.arguments]
        self.layout = program.layout
        super().__init__(stage)

    def zeros(self, spec: Spec) -> np.ndarray:
        return np.zeros(spec.shape, spec.dtype)

    def forward(self, arguments: list[np.ndarray]) -> Sequence[np.ndarray]:
        for position, (array, (shape, dtype)) in enumerate(zip(arguments, self._forms, strict=True)):
            if array.shape != shape or array.dtype != dtype:
                raise ValueError(
                    f"argument {position} of {self.stage.name} is {array.dtype} {array.shape}, "
                    f"not {dtype} {shape}"
                )
        return self._executable([np.ascontiguousarray(array) for array in arguments])


def _compile(stage: Stage, exports: Path) -> Program:
    from tonguereenact_engines.models import exported_model
    from tonguereenact_engines.native.compiler import compile_tensors
    from tonguereenact_engines.native.lowering import lower

    return compile_tensors(lower(exported_model(stage, exports)), Processor.here())


@cache
def _compiler_fingerprint() -> str:
    """A cache may be shared with another machine, or outlive an upgrade."""
    digest = hashlib.sha256(repr((Processor.here(), llvmlite.__version__)).encode())
    for source in sorted(Path(native.__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:12]
