"""A stage's cached ONNX export, read for the engines that rewrite it."""

from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from tonguereenact_engines.exports import exported
from tonguereenact_engines.stage import Stage


def exported_model(stage: Stage, cache: Path) -> onnx.ModelProto:
    """A damaged file is made again."""
    try:
        onnx.checker.check_model(model := onnx.load(exported(stage, cache)))
    except (DecodeError, onnx.checker.ValidationError):
        exported(stage, cache).unlink(missing_ok=True)
        model = onnx.load(exported(stage, cache))
    return model
