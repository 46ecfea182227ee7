import numpy as np
import pytest
import torch

from tonguereenact_engines import Spec, Stage
from tonguereenact_engines.eager import EagerRunner
from tonguereenact_engines.files import replacing
from tonguereenact_engines.onnx_runtime import OnnxRunner


class RunningSum(torch.nn.Module):
    def forward(self, value, unused, total):
        return 2 * (total + value), total + value


def summing(build=RunningSum, **more):
    inputs = {"value": Spec((2,)), "unused": Spec((1,))}
    return Stage("sum", build, inputs, ["doubled"], {"total": Spec((2,))}, **more)


def test_both_engines_carry_state_and_reset(tmp_path):
    for runner, array in (
        (EagerRunner(summing(), "cpu"), torch.tensor),
        (OnnxRunner(summing(), tmp_path), np.array),
    ):
        inputs = array(np.float32([1, 2])), array(np.float32([0]))
        assert [runner(*inputs)[0].tolist() for _ in range(2)] == [[2, 4], [4, 8]]
        runner.reset()
        assert runner(*inputs)[0].tolist() == [2, 4]


def test_an_export_is_reused_and_a_damaged_one_made_again(tmp_path):
    OnnxRunner(summing(), tmp_path)
    OnnxRunner(summing(lambda: pytest.fail("built twice")), tmp_path)
    (export,) = tmp_path.glob("*.onnx")
    export.write_bytes(export.read_bytes()[:50])
    assert OnnxRunner(summing(), tmp_path)(np.float32([1, 2]), np.float32([0]))[0].tolist() == [2, 4]


def test_changed_weights_get_another_export(tmp_path):
    weights = tmp_path / "weights"
    stage, fingerprints = summing(sources=[weights]), set()
    for content in (b"old", b"new", b"old"):
        weights.write_bytes(content)
        fingerprints.add(stage.fingerprint())
    assert len(fingerprints) == 2


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "kept"
    path.write_text("old")
    with pytest.raises(OSError, match="full"), replacing(path) as draft:
        draft.write_text("half")
        raise OSError("full")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
