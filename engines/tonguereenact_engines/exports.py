"""The cache of ONNX exports, which every engine but eager torch starts from."""

from pathlib import Path

from tqdm import tqdm

from tonguereenact_engines.files import make_once
from tonguereenact_engines.stage import Stage


def exported(stage: Stage, cache: Path) -> Path:
    """The stage's ONNX file. Only making it imports torch."""
    return make_once(cache / f"{stage.name}-{stage.fingerprint()}.onnx", lambda draft: _export(stage, draft))


def _export(stage: Stage, path: Path) -> None:
    with tqdm(total=1, desc=f"First use: converting {stage.name}", bar_format="{desc} [{elapsed}]") as bar:
        from tonguereenact_engines.export import export_onnx

        export_onnx(stage, path)
        bar.update()
