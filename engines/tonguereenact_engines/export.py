"""A stage written out as ONNX."""

import logging
import warnings

import torch

from tonguereenact_engines.eager import zeros
from tonguereenact_engines.stage import Stage

OPSET = 20  # torch's default moves, and both compilers read each operator as this version defines it


def export_onnx(stage: Stage) -> bytes:
    # The exporter warns about optional packages and its own internals; none of it concerns a user.
    for name in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            stage.build().eval(),
            tuple(zeros(spec) for spec in stage.arguments),
            input_names=[f"input_{index}" for index in range(len(stage.arguments))],
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    return program.model_proto.SerializeToString()
