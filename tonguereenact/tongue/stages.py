"""The tongue's stages, described without torch."""

from pathlib import Path
from typing import NamedTuple

from tonguereenact.core.staging import lazy_stage
from tonguereenact.tongue.layout import (
    GUIDANCE_CHANNELS,
    LATENT_CHANNELS,
    LATENT_SIDE,
    LIP_POINTS,
    MAP_SIDE,
    NET_SIDE,
    SIDE,
)
from tonguereenact.tongue.weights import SHIPPED_WEIGHTS, Weights
from tonguereenact.tracking.topology import MESH_POINTS
from tonguereenact_engines import Spec, Stage


def _planes(channels: int, side: int) -> Spec:
    return Spec((1, channels, side, side))


_ONE = Spec((1,))
_WINDOW = Spec((SIDE, SIDE, 3), "uint8")
_LIPS = Spec((1, 2, LIP_POINTS, 2))
_LATENT = _planes(LATENT_CHANNELS, LATENT_SIDE)
_ESTIMATE = Spec((2, *_LATENT.shape))
_MOUTHS = {"window": _WINDOW, "lips": _LIPS, "layers": _planes(5, SIDE), "driver_lips": _LIPS}
# What `condition` hands on.
FOR_DENOISE = {
    "start": _ESTIMATE,
    "warm": _ONE,
    "mask": _planes(1, LATENT_SIDE),
    "reference": _LATENT,
    "drafted": _LATENT,
    "fine": _planes(GUIDANCE_CHANNELS, LATENT_SIDE),
    "coarse": _planes(GUIDANCE_CHANNELS, LATENT_SIDE // 2),
}
FOR_DECODE = {
    "mouth": _planes(3, SIDE),
    "alpha": _planes(1, SIDE),
    "draft_planes": _planes(6, NET_SIDE),
    "dilated": _planes(1, MAP_SIDE),
    "detail": _planes(1, 1),
    "light": Spec((1, 3, 3)),
    "side_light": _planes(1, 1),
    "dark": _planes(3, 1),
}


class TongueStages(NamedTuple):
    window: Stage
    segment: Stage
    paste: Stage
    condition: Stage
    denoise: Stage
    decode: Stage


def tongue_stages(weights: Weights = SHIPPED_WEIGHTS) -> TongueStages:
    segmenter, synthesis = [weights.segmenter], [weights.synthesis]
    return TongueStages(
        _stage("segmentation.PlaceWindow", [], {"landmarks": Spec((MESH_POINTS, 2))}, ["matrix", "lips"]),
        _stage(
            "segmentation.SegmentMouth",
            segmenter,
            {"window": _WINDOW},
            ["layers", "tongue", "areas", "covered"],
            chances=_planes(2, MAP_SIDE),
            green=_planes(1, MAP_SIDE),
        ),
        _stage("synthesis.Paste", [], {**_MOUTHS, "strength": _ONE}, ["window"]),
        _stage(
            "synthesis.Condition",
            synthesis,
            {**_MOUTHS, "dt": _ONE, "dilation": _ONE},
            [*FOR_DENOISE, *FOR_DECODE],
            drafted=_LATENT,
            mouth=_planes(3, SIDE),
        ),
        _stage(
            "synthesis.Denoise",
            synthesis,
            {"step": Spec((3,)), "estimate": _ESTIMATE, **FOR_DENOISE},
            ["estimate"],
            cache=_LATENT,
        ),
        _stage(
            "synthesis.Decode", synthesis, {"estimate": _ESTIMATE, "strength": _ONE, **FOR_DECODE}, ["window"]
        ),
    )


def _stage(
    place: str, weights: list[Path], inputs: dict[str, Spec], outputs: list[str], **state: Spec
) -> Stage:
    name = f"tongue-{place.rpartition('.')[2].lower()}"
    return lazy_stage(name, f"tonguereenact.tongue.{place}", inputs, outputs, state, weights)


STAGES = tongue_stages()
