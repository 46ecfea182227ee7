"""Pairs for the synthesis: a mouth as a webcam shows it, and the same mouth well lit on an avatar."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from tonguereenact.tongue.colour import IVORY, PINK
from tonguereenact.tongue.draft import Draft, blanked, draft_from, masked_layers
from tonguereenact.tongue.layout import NET_SIDE
from tonguereenact.training import camera
from tonguereenact.training.faces import Face, FaceGroups, pick
from tonguereenact.training.mouths.canvas import Canvas, Random, mottle, over, rgb, smoothstep, tinted, unit
from tonguereenact.training.mouths.jaw import JawPose, pose_jaw
from tonguereenact.training.mouths.scene import Scene, Shadow, render
from tonguereenact.training.mouths.tongue import Reach
from tonguereenact.training.mouths.variety import random_scene
from tonguereenact.training.photographed import tongue_textures

SCENES = 4000  # each is rendered once, and filmed afresh whenever it is drawn


class Batch(NamedTuple):
    reference: Tensor  # (B, 3, S, S): the tongue-absent face
    draft: Draft
    mouth: Tensor  # (B, 3, S, S): what the draft's mouth should look like
    shadow: Tensor  # (B, 1, S, S)


class Still(NamedTuple):
    """One scene. Pictures are (S, S, 3) and planes (S, S)."""

    face: np.ndarray
    filmed: np.ndarray
    mouth: np.ndarray
    shadow: np.ndarray
    tongue: np.ndarray
    opening: np.ndarray


class SynthesisSamples:
    def __init__(self, faces: list[Face]) -> None:
        self._faces = FaceGroups(faces)
        self._textures = tongue_textures(self._faces.tongues)
        self._toothy = [face for face in self._faces.open if face.gap > 0.06]
        self._still = cache(self._make_still)

    def batch(self, random: Random, size: int) -> Batch:
        samples = np.stack([self._sample(random) for _ in range(size)])
        parts = torch.from_numpy(samples).permute(0, 3, 1, 2).contiguous().split([3, 3, 3, 1, 1, 1, 1], 1)
        face, filmed, mouth, shadow, tongue, opening, seen = parts
        return Batch(
            blanked(face, opening), draft_from(masked_layers(filmed, tongue, seen), opening), mouth, shadow
        )

    def _sample(self, random: Random) -> np.ndarray:
        still = Still(*(part / np.float32(255) for part in self._still(int(random.integers(SCENES)))))
        face = unit(tinted(still.face, np.exp(random.normal(0.08, 0.15) + random.normal(0, 0.06, 3))))
        # A mask never fits exactly, so the rim of what it lets through is lip or skin.
        slip = np.array([[1, 0, random.normal(0, 0.35)], [0, 1, random.normal(0, 0.35)]])
        filmed = cv2.warpAffine(still.filmed, slip, (NET_SIDE, NET_SIDE), borderMode=cv2.BORDER_REPLICATE)
        filmed = camera.relight(random, filmed, 0.6)
        filmed = camera.degrade(random, filmed) if random.random() < 0.6 else unit(filmed)
        seen = np.maximum(still.tongue, still.opening)
        tongue = still.tongue
        if random.random() < 0.4:  # the segmenter often takes the tongue's dim root for cavity
            brightness = cv2.blur(still.mouth[..., 0], (3, 3))
            tongue = tongue * (1 - still.opening * smoothstep(brightness, random.uniform(0.3, 0.6), 0.25))
        sample = np.dstack([face, filmed, still.mouth, still.shadow, tongue, still.opening, seen])
        return (sample[:, ::-1] if random.random() < 0.5 else sample).astype(np.float32)

    def _make_still(self, seed: int) -> list[np.ndarray]:
        random = np.random.default_rng([seed, 1])
        canvas = Canvas.window(NET_SIDE, float(np.exp(random.normal(0.03, 0.08))), random.normal(0, 0.05))
        photographed = self._toothy and random.random() < 0.22
        still = self._photographed(random, canvas) if photographed else self._rendered(random, canvas)
        return [(unit(part) * 255 + 0.5).astype(np.uint8) for part in still]

    def _rendered(self, random: Random, canvas: Canvas) -> Still:
        face = pick(random, self._faces.shut)
        scene = random_scene(random, face, self._textures, open_only=True)
        if random.random() < 0.35:  # a cavity that the camera has lifted to grey
            red, green, blue = (random.uniform(0.1, 0.35) * random.normal((1, 0.75, 0.72), 0.06)).tolist()
            scene = replace(scene, teeth=replace(scene.teeth, cavity=(red, green, blue)))
        light = camera.guess_light(random, face)
        filmed = render(face, scene, canvas, light)
        side = _side_light(filmed.jaw.picture)
        ideal = render(face, _well_lit(scene, side), canvas, light)
        mouth = ideal.mouth * rgb(1 + side * canvas.x)
        if scene.tongue is not None and ideal.tongue.sum() > 1:
            mouth = over(
                mouth, _pink(mouth, ideal.tongue, scene.tongue.reach), ideal.tongue / (ideal.alpha + 1e-3)
            )
        opening = ideal.jaw.opening
        # The avatar's lips often open less than the driver's did.
        if scene.tongue is not None and scene.tongue.reach is Reach.DOWN and random.random() < 0.3:
            opening = opening * canvas.cover(ideal.jaw.gap * random.uniform(0, 0.7) - ideal.jaw.under_upper)
        uneven = rgb(1 + 0.03 * mottle(random, NET_SIDE, 8))
        picture = filmed.on(filmed.jaw.picture, light) * uneven
        return Still(ideal.jaw.picture, picture, mouth, ideal.shadow, ideal.tongue, opening)

    def _photographed(self, random: Random, canvas: Canvas) -> Still:
        """Real teeth, which are to come out ivory whatever the light on them."""
        jaw = pose_jaw(pick(random, self._toothy), JawPose(width=random.uniform(0.85, 1.1)), canvas)
        inside = jaw.picture[jaw.opening > 0.5]
        teeth = inside[inside[:, 1] >= np.quantile(inside[:, 1], 0.88)].mean(0) + 0.02
        gain = np.array(IVORY) * 0.95 / teeth
        gain *= min(1, 2.2 / gain.mean())
        lip_shadow = (0.6 + 0.4 * smoothstep(jaw.under_upper, -0.005, 0.03)) * (1 - 0.3 * unit(jaw.across**4))
        mouth = unit(tinted(jaw.picture, gain)) ** 1.15 * rgb(lip_shadow)
        nothing = np.zeros_like(jaw.opening)
        return Still(jaw.picture, jaw.picture, mouth, nothing, nothing, jaw.opening)


def _side_light(face: np.ndarray) -> float:
    """Above 0 where the face is lit from the picture's right."""
    sixth = len(face) // 6
    left, right = face[: 2 * sixth, sixth : 3 * sixth].mean(), face[: 2 * sixth, 3 * sixth : 5 * sixth].mean()
    return float(np.clip(2 * (right - left) / (right + left + 0.1), -0.6, 0.6))


def _well_lit(scene: Scene, side: float) -> Scene:
    """The same shapes and markings, in one flattering light."""
    inside = scene.tongue is not None and scene.tongue.reach is Reach.INSIDE
    look = replace(
        scene.look,
        coating=scene.look.coating * 0.6,
        redness=0.2,
        gloss=scene.look.gloss * 0.7 + 0.08,
        sheen=scene.look.sheen * 0.4,
        relief=0.7,
        light=(side, -0.3),
        root_shadow=0.8 if inside else 0.72,
        root_depth=scene.look.root_depth if inside else 0.03 + 0.25 * min(scene.jaw.gap, 0.3),
    )
    teeth = replace(scene.teeth, colour=IVORY, cavity=(0.17, 0.05, 0.055))
    return replace(scene, look=look, teeth=teeth, shadow=Shadow(0.55, (-0.07 * side, 0.055), 0.033, 0.6))


def _pink(mouth: np.ndarray, tongue: np.ndarray, reach: Reach) -> np.ndarray:
    weight = rgb(tongue * mouth[..., 1])
    lit = (mouth * weight).sum((0, 1)) / (weight.sum((0, 1)) + 1e-4)
    return tinted(mouth, np.array(PINK) * (0.8 if reach is Reach.INSIDE else 0.97) / (lit + 1e-3))
