"""Pairs for the synthesis: a mouth as a webcam shows it, and the same mouth well lit on an avatar."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from tonguereenact.lab.training import camera
from tonguereenact.lab.training.faces import TrainingFace
from tonguereenact.lab.training.mouths.surface import Random, as_bytes, over, paint, smoothstep, tinted, unit
from tonguereenact.lab.training.stills import Still, Stills
from tonguereenact.tongue.draft import Draft, blanked, draft_from, masked_layers
from tonguereenact.tongue.layout import NET_SIDE
from tonguereenact.tongue.resample import shrink

SCENES = 8000  # each is rendered once, and filmed afresh whenever it is drawn


class Batch(NamedTuple):
    face: Tensor  # (B, 3, SIDE, SIDE): the tongue-absent face
    soft: Tensor  # (B, 1, 1, 1)
    reference: Tensor  # the same face at NET_SIDE, with no teeth
    draft: Draft  # at SIDE
    small: Draft  # the same at NET_SIDE
    mouth: Tensor  # (B, 3, SIDE, SIDE): what the draft's mouth should look like
    shadow: Tensor  # (B, 1, MAP_SIDE, MAP_SIDE)


class SynthesisSamples:
    def __init__(self, faces: list[TrainingFace]) -> None:
        stills = Stills(faces)
        self._still = cache(lambda seed: list(map(as_bytes, stills.draw(np.random.default_rng([seed, 1])))))

    def batch(self, random: Random, size: int) -> Batch:
        samples = [self._sample(random) for _ in range(size)]
        face, filmed, mouth, shadow, tongue, opening, soft, seen = map(_as_batch, zip(*samples, strict=True))
        draft = draft_from(masked_layers(filmed, tongue, torch.maximum(tongue, seen)), opening)
        small = draft.small()
        return Batch(face, soft, blanked(shrink(face, NET_SIDE), small.opening), draft, small, mouth, shadow)

    def _sample(self, random: Random) -> list[np.ndarray]:
        still = Still(*(part * np.float32(1 / 255) for part in self._still(int(random.integers(SCENES)))))
        face = unit(tinted(still.face, np.exp(random.normal(0.08, 0.15) + random.normal(0, 0.06, 3))))
        tongue, filmed = still.tongue, still.filmed
        brightness = cv2.blur(still.mouth[..., 0], (7, 7))
        if random.random() < 0.35:  # a coated root films as grey, and must not come out as teeth
            coated = paint(filmed[..., 0], np.array([0.9, 0.72, 0.68]) * random.normal(1, 0.04, 3))
            filmed = over(filmed, coated, tongue * smoothstep(brightness, random.uniform(0.5, 0.8), 0.3))
        if random.random() < 0.45:  # the segmenter often takes the tongue's dim root for cavity
            edge = random.uniform(0.2, 0.45)
            tongue = tongue * (1 - still.opening * smoothstep(brightness, edge + 0.08, edge))
        still = still._replace(face=face, filmed=_film(random, filmed), tongue=tongue)
        parts = [*still, _as_segmented(random, still.opening)]
        return [cv2.flip(part, 1) for part in parts] if random.random() < 0.5 else parts


def _as_segmented(random: Random, opening: np.ndarray) -> np.ndarray:
    """The segmenter's mask is rounder than the lips, and fades at the corners."""
    if random.random() < 0.3:
        return opening
    return opening * smoothstep(cv2.blur(opening, (int(random.integers(4, 12)) * 2 + 1, 1)), 0.5, 0.95)


def _film(random: Random, picture: np.ndarray) -> np.ndarray:
    if random.random() < 0.4:  # cameras drain and tint their shadows
        green = picture[..., 1] * 0.6 + picture[..., 0] * 0.4
        drained = paint(green, random.normal(1, 0.06, 3))
        picture = over(picture, drained, smoothstep(green, 0.55, 0.1) * random.random())
    picture = camera.relight(random, picture, 0.45)
    if random.random() < 0.35:  # in a dark room, a codec keeps few levels and almost no colour
        picture = picture * random.uniform(0.3, 0.7)
    return camera.compress(random, picture)


def _as_batch(parts: tuple[np.ndarray, ...]) -> Tensor:
    return torch.from_numpy(np.stack([cv2.split(part) for part in parts]))
