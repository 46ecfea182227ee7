"""TensorRT in either of its packages."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import onnx

_PACKAGES = ("tensorrt", "tensorrt_rtx")
_TURING = (7, 5)


class EngineError(RuntimeError):
    """An engine cannot be built or used. The message follows "the engine", and says why."""


def is_installed() -> bool:
    return any(map(find_spec, _PACKAGES))


def serves(capability: tuple[int, int]) -> bool:
    """TensorRT-RTX leaves Turing out by default and, if asked for it, refuses our FP32 matrix products."""
    return capability > _TURING or bool(find_spec("tensorrt"))


@cache
def load() -> Any:
    for package in filter(find_spec, _PACKAGES):
        try:
            return import_module(package)
        except (ImportError, OSError) as error:
            raise EngineError(f"needs {package}, which does not load ({error})") from error
    raise EngineError("needs TensorRT, which is not installed")


def release() -> str:
    return f"{load().__name__}-{load().__version__}"


@cache
def logger() -> Any:
    return load().Logger(load().Logger.ERROR)


def build(model: onnx.ModelProto) -> bytes:
    """An engine that keeps the model's own precisions."""
    trt = load()
    builder = trt.Builder(logger())
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, logger())
    if not parser.parse(model.SerializeToString()):
        raise EngineError(f"cannot be read by {release()} ({parser.get_error(0).desc()})")
    config = builder.create_builder_config()
    config.clear_flag(trt.BuilderFlag.TF32)  # it would round landmarks to half a pixel
    if hasattr(trt.BuilderFlag, "REQUIRE_USER_ALLOCATION"):
        config.set_flag(trt.BuilderFlag.REQUIRE_USER_ALLOCATION)  # or it allocates inside the graph
    engine = builder.build_serialized_network(network, config)
    if engine is None:
        raise EngineError(f"cannot be built by {release()}")
    return bytes(engine)
