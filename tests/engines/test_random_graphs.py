"""Both compilers against ONNX Runtime, on graphs that nobody wrote."""

import numpy as np
import pytest
import torch

from tests.engines.random_graphs import RandomGraph
from tonguereenact_engines import Stage
from tonguereenact_engines.cuda.runner import FusedRunner
from tonguereenact_engines.cuda.source import write_program
from tonguereenact_engines.llvm.compiler import compile_tensors
from tonguereenact_engines.llvm.executable import Executable
from tonguereenact_engines.llvm.lowering import lower
from tonguereenact_engines.llvm.processor import Processor


def assert_like_onnx_runtime(run, seed):
    graph = RandomGraph(seed, length=10)
    model = graph.model()
    for result, expected in zip(run(model, graph.arguments), graph.expected(model), strict=True):
        np.testing.assert_allclose(result, expected, rtol=0, atol=2e-4 * max(np.abs(expected).max(), 1))


@pytest.mark.parametrize("seed", range(40))
def test_machine_code_matches(seed):
    def run(model, arguments):
        return Executable(compile_tensors(lower(model), Processor.here()), Processor.here())(arguments)

    assert_like_onnx_runtime(run, seed)


@pytest.mark.cuda
@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_emulated_cuda_matches(emulated, seed):
    def run(model, arguments):
        program = write_program(model, 256, 1)
        runner = FusedRunner(Stage("random", None, {}, []), program, emulated(program.source), "cpu")
        return runner.forward(list(map(torch.tensor, arguments)))

    assert_like_onnx_runtime(run, seed)
