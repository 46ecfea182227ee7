"""A frame's stages in our compiler, in ONNX Runtime and in OpenVINO.

All three run the same exports on one thread in float32, with the arguments of a real frame. They take turns,
stage after stage as in a frame, so that none finds its weights in the cache. Needs `pip install openvino`.
"""

import json
from collections.abc import Callable
from functools import partial
from time import perf_counter

import numpy as np
import openvino

from tonguereenact.assets import SAMPLE_DRIVER, SAMPLE_INFO
from tonguereenact.core.paths import cache_dir
from tonguereenact.lab.gpu_check.samples import take_samples
from tonguereenact_engines import Stage
from tonguereenact_engines.exports import exported
from tonguereenact_engines.llvm.runner import CompiledRunner
from tonguereenact_engines.onnx_runtime import OnnxRunner
from tonguereenact_stream import read_frames
from tonguereenact_stream.machine import hardware

ROUNDS = 200
EXPORTS = cache_dir() / "onnx"


def in_openvino(stage: Stage, arguments: list[np.ndarray]) -> Callable[[], object]:
    settings = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
    model = openvino.Core().compile_model(exported(stage, EXPORTS), "CPU", settings)
    names = [next(name for name in each.names if name.startswith("input_")) for each in model.inputs]
    inputs = [arguments[int(name.removeprefix("input_"))] for name in names]
    return partial(model.create_infer_request().infer, inputs, share_inputs=True, share_outputs=True)


def main() -> None:
    middle = sum(json.loads(SAMPLE_INFO.read_text())["tongue_out"]) // 2
    frames = [frame.rgb for frame in read_frames(SAMPLE_DRIVER)][middle : middle + 3]
    calls = {}
    for stage, tensors, _ in take_samples(frames):
        arguments = [np.ascontiguousarray(tensor) for tensor in tensors]
        calls[stage.name] = {
            "ours": partial(CompiledRunner(stage, EXPORTS, cache_dir() / "compiled").forward, arguments),
            "ONNX Runtime": partial(OnnxRunner(stage, EXPORTS).forward, arguments),
            "OpenVINO": in_openvino(stage, arguments),
        }
    engines = list(next(iter(calls.values())))
    seconds = np.zeros((ROUNDS, len(engines), len(calls)))
    for turn, column, row in np.ndindex(seconds.shape):
        call, started = list(calls.values())[row][engines[column]], perf_counter()
        call()
        seconds[turn, column, row] = perf_counter() - started
    medians = 1000 * np.median(seconds, 0).T
    print(f"Median milliseconds of {ROUNDS} calls; {hardware()}")
    print(f"{'':22}" + "".join(f"{engine:>14}" for engine in engines))
    for name, row in zip([*calls, "all"], [*medians, medians.sum(0)], strict=True):
        print(f"{name:22}" + "".join(f"{value:14.2f}" for value in row))


if __name__ == "__main__":
    main()
