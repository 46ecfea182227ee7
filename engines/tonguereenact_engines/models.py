"""A stage's cached ONNX export, for the engines that rewrite it."""

from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from tonguereenact_engines.export import export_onnx
from tonguereenact_engines.files import make_once
from tonguereenact_engines.stage import Stage


def exported_model(stage: Stage, cache: Path) -> onnx.ModelProto:
    path = cache / f"{stage.name}-{stage.fingerprint()}.onnx"
    try:
        return onnx.load(make_once(path, lambda draft: export_onnx(stage, draft)))
    except DecodeError:
        path.unlink()
        return onnx.load(make_once(path, lambda draft: export_onnx(stage, draft)))
