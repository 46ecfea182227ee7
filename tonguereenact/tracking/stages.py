"""The tracker's stages, described without torch."""

from pathlib import Path

from tonguereenact.staging import lazy_module, sources
from tonguereenact_engines import Spec, Stage

DETECTOR_SIDE = 192
MESH_SIDE = 192
MATTE_SIDE = 256


def _network(name: str, module: str, inputs: dict[str, Spec], outputs: list[str]) -> Stage:
    build = lazy_module("tonguereenact.tracking.networks", module)
    code = sources(Path(__file__).parent, "networks.py", "graph.py", "attention.py")
    return Stage(name, build, inputs, outputs, sources=code)


def _window(side: int) -> dict[str, Spec]:
    return {"window": Spec((side, side, 3), "uint8")}


DETECTOR = _network("detector", "Detector", _window(DETECTOR_SIDE), ["scores", "boxes"])
MESH = _network("mesh", "FaceMesh", {**_window(MESH_SIDE), "matrix": Spec((2, 3))}, ["landmarks", "presence"])
MATTE = _network("matte", "Matte", _window(MATTE_SIDE), ["matte"])
