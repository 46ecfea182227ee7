"""The settings of the paper's section 5.1. Imports no torch."""

import math
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields, replace
from typing import Any, Self

from tonguereenact.core.errors import InputError

IMAGE_VARIATIONS = "lambdalabs/sd-image-variations-diffusers"
RESNET = "timm/resnet18.a1_in1k"  # the shipped segmenter starts from it too
VAE = "stabilityai/sd-vae-ft-mse"
CLASSES = 2  # background and tongue
DDIM_STEPS = 20
SEGMENTER_STEPS, SYNTHESIS_STEPS = 50_000, 85_000

_MAY_BE_ZERO = ("segmenter_decay", "segmenter_momentum", "warm_up", "synthesis_decay", "noise_offset", "rho")
_UNDER_ONE = ("segmenter_momentum", "beta1", "beta2")
_SIDE_STEP = 32  # BiSeNet's stride


@dataclass(frozen=True)
class Settings:
    side: int = 512

    segmenter_batch: int = 4
    segmenter_rate: float = 1e-3
    segmenter_decay: float = 5e-4
    segmenter_momentum: float = 0.9
    warm_up: int = 1000
    smallest_scale: float = 0.75
    largest_scale: float = 2.0

    synthesis_batch: int = 8
    synthesis_rate: float = 1e-5
    synthesis_decay: float = 1e-2
    beta1: float = 0.9
    beta2: float = 0.999
    noise_offset: float = 0.05
    snr_gamma: float = 5.0
    latent_scale: float = 0.18215
    guidance_channels: int = 320

    rho: float = 0.3
    min_radius: float = 5.0  # pixels of 512

    @property
    def of_segmenter(self) -> tuple[float, ...]:
        """Those that BiSeNet's training depends on, which come first."""
        return astuple(self)[: [field.name for field in fields(self)].index("synthesis_batch")]

    def changed(self, assignments: Iterable[str]) -> Self:
        """With each NAME=VALUE applied."""
        names = [field.name for field in fields(self)]
        settings = self
        for name, _, text in (assignment.partition("=") for assignment in assignments):
            if name not in names:
                raise InputError(f"the paper preset has no setting {name!r}: choose from {', '.join(names)}")
            settings = replace(settings, **{name: _value(name, type(getattr(self, name)), text)})
        if settings.side % _SIDE_STEP or settings.side < 2 * _SIDE_STEP:
            raise InputError(
                f"side cannot be {settings.side}: choose 64 or a larger multiple of {_SIDE_STEP}"
            )
        if settings.smallest_scale > settings.largest_scale:
            raise InputError("smallest_scale is above largest_scale: swap them")
        return settings


def _value(name: str, kind: type, text: str) -> Any:
    try:
        value = kind(text)
    except ValueError:
        value = math.nan
    if not (0 <= value < (1 if name in _UNDER_ONE else math.inf) and (value or name in _MAY_BE_ZERO)):
        wanted = "a whole number" if kind is int else "a number"
        raise InputError(f"{name} cannot be {text!r}: give {wanted} such as {getattr(Settings, name)}")
    return value
