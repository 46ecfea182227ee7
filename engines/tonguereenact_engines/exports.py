"""The cache of ONNX exports, which every engine but eager torch starts from."""

from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from tonguereenact_engines.cache import cached
from tonguereenact_engines.stage import Stage

if TYPE_CHECKING:
    import onnx


def exported(stage: Stage, cache: Path) -> Path:
    """The stage's ONNX file. Only making it imports torch."""
    return cached(cache / f"{stage.name}-{stage.fingerprint}.onnx", lambda: _export(stage))


def exported_model(stage: Stage, cache: Path) -> "onnx.ModelProto":
    import onnx

    return onnx.load(exported(stage, cache))


def _export(stage: Stage) -> bytes:
    with tqdm(total=1, desc=f"First use: converting {stage.name}", bar_format="{desc} [{elapsed}]"):
        from tonguereenact_engines.export import export_onnx

        return export_onnx(stage)
