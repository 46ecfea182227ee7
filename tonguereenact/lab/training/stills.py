"""One mouth twice: as it looks in some room, and as the synthesis should draw it on a portrait."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
import torch

from tonguereenact.lab.training import camera
from tonguereenact.lab.training.faces import FaceGroups, TrainingFace, pick
from tonguereenact.lab.training.mouths.jaw import Jaw, JawPose, pose_jaw
from tonguereenact.lab.training.mouths.scene import Scene, Shadow, fill_mouth
from tonguereenact.lab.training.mouths.surface import (
    Random,
    Surface,
    mottle,
    over,
    paint,
    rgb,
    smoothstep,
    tinted,
    unit,
)
from tonguereenact.lab.training.mouths.tongue import Reach
from tonguereenact.lab.training.mouths.variety import random_scene
from tonguereenact.lab.training.textures import tongue_textures
from tonguereenact.tongue.colour import IVORY, PINK, side_light
from tonguereenact.tongue.layout import MAP_SIDE, SIDE

TEETH_SHARE, TONGUE_SHARE = 0.3, 0.12  # photographed; the rest are rendered
DULL_IVORY = (0.9, 0.82, 0.74)
SHADE_WARMTH = (0, 0.1, 0.17)  # light in a mouth has bounced off flesh: the dimmer a tooth, the browner
LEAST_DETAIL = 0.014  # a photo with a lower mean Laplacian, for its brightness, is too soft to learn from


class Still(NamedTuple):
    """Pictures are (S, S, 3) and planes (S, S), at SIDE unless it says otherwise."""

    face: np.ndarray
    filmed: np.ndarray
    mouth: np.ndarray
    shadow: np.ndarray  # at MAP_SIDE
    tongue: np.ndarray
    opening: np.ndarray
    soft: np.ndarray = np.zeros((1, 1), np.float32)  # (1, 1): the portrait's softness


class Stills:
    def __init__(self, faces: list[TrainingFace]) -> None:
        groups = FaceGroups(faces)
        self._shut, self._tongues = groups.shut, groups.tongues
        self._textures = tongue_textures(groups.tongues)
        teeth = [(face, _teeth_detail(face)) for face in groups.open if face.gap > 0.07]
        self._toothy = [face for face, detail in teeth if detail > LEAST_DETAIL]
        self._soft_toothy = [face for face, detail in teeth if detail > 0]

    def draw(self, random: Random) -> Still:
        surface = Surface.window(SIDE, float(np.exp(random.normal(0.03, 0.08))), random.normal(0, 0.05))
        soft, kind = float(np.clip(random.uniform(-0.9, 2.1), 0, 1)), random.random()
        toothy = self._soft_toothy if soft == 1 else self._toothy
        if toothy and kind < TEETH_SHARE:
            still = _photographed_teeth(random, pick(random, toothy), surface)
        elif self._tongues and kind > 1 - TONGUE_SHARE:
            still = _photographed_tongue(random, pick(random, self._tongues), surface, soft)
        else:
            still = self._rendered(random, surface, soft)
        # A soft portrait is a webcam's frame, or is smooth by design.
        blur = 0.01 + soft * random.uniform(0.45, 0.95)
        face, mouth = (
            cv2.GaussianBlur(part, (0, 0), spread)
            for part, spread in ((still.face, 1.75 * blur), (still.mouth, blur))
        )
        shadow = cv2.resize(still.shadow, (MAP_SIDE, MAP_SIDE), interpolation=cv2.INTER_AREA)
        return still._replace(face=face, mouth=mouth, shadow=shadow, soft=np.full((1, 1), soft, np.float32))

    def _rendered(self, random: Random, surface: Surface, soft: float) -> Still:
        face = pick(random, self._shut)
        scene = random_scene(random, face, self._textures, open_only=True)
        if random.random() < 0.35:  # a cavity that the camera has lifted to grey
            red, green, blue = (random.uniform(0.1, 0.35) * random.normal((1, 0.75, 0.72), 0.06)).tolist()
            scene = replace(scene, teeth=replace(scene.teeth, cavity=(red, green, blue)))
        light = camera.guess_light(random, face)
        jaw, ivory, own_teeth = pose_jaw(face, scene.jaw, surface), None, None
        if self._toothy and scene.jaw.gap > 0.25 and random.random() < 0.5:  # keep a smile's real upper teeth
            face = pick(random, self._toothy)
            jaw = pose_jaw(
                face, replace(scene.jaw, gap=max(scene.jaw.gap - face.gap, 0.05), upper_roll=0), surface
            )
            ivory = _ivory(jaw, jaw.own_inside)
            own_teeth = tinted(ivory, np.divide(scene.teeth.colour, IVORY))
        filmed = fill_mouth(jaw, scene, surface, own_teeth)
        side = float(side_light(torch.from_numpy(jaw.picture).permute(2, 0, 1)[None]))
        ideal = fill_mouth(jaw, _well_lit(scene, side), surface, ivory)
        plain = fill_mouth(jaw, replace(scene, teeth=replace(scene.teeth, colour=DULL_IVORY)), surface, ivory)
        mouth = (ideal.mouth + soft * (plain.mouth - ideal.mouth)) * rgb(1 + side * surface.x)
        shadow = ideal.shadow + soft * (0.8 * plain.shadow - ideal.shadow)
        mouth = over(
            _warm(mouth),
            _pink(mouth, ideal.tongue, _lies_inside(scene), soft),
            ideal.tongue / (ideal.alpha + 1e-3),
        )
        opening = jaw.opening
        # The avatar's lips often open less than the driver's did.
        if scene.tongue is not None and scene.tongue.reach is Reach.DOWN and random.random() < 0.3:
            opening = opening * surface.cover(jaw.gap * random.uniform(0, 0.7) - jaw.under_upper)
        picture = _leaking(random, filmed.on(jaw.picture, light), jaw.picture, ideal.alpha)
        picture *= rgb(1 + 0.03 * mottle(random, SIDE, 8))
        return Still(jaw.picture, picture, mouth, shadow, ideal.tongue, opening)


def _restretched(random: Random, face: TrainingFace, surface: Surface) -> Jaw:
    pose = JawPose(
        width=random.uniform(0.8, 1.1), skew=random.normal(0, 0.1), smile=random.normal(-0.01, 0.02)
    )
    return pose_jaw(face, pose, replace(surface, y=surface.y * random.uniform(0.75, 1.15)))


def _photographed_teeth(random: Random, face: TrainingFace, surface: Surface) -> Still:
    """Real teeth, which are to come out ivory whatever the light on them."""
    jaw = _restretched(random, face, surface)
    lip_shadow = (0.6 + 0.4 * smoothstep(jaw.under_upper, -0.005, 0.025)) * (1 - 0.3 * unit(jaw.across**4))
    mouth, nothing = _warm(_ivory(jaw, jaw.opening) * rgb(lip_shadow)), np.zeros_like(jaw.opening)
    filmed = _leaking(random, jaw.picture, jaw.picture, jaw.opening)
    return Still(jaw.picture, filmed, mouth, nothing, nothing, jaw.opening)


def _photographed_tongue(random: Random, face: TrainingFace, surface: Surface, soft: float) -> Still:
    """A real tongue's texture. Its harsh shading is evened, and its shadow is in the photo already."""
    assert face.tongue is not None
    jaw = _restretched(random, face, surface)
    tongue = face.sample(face.tongue, *jaw.source)
    shading = (surface.blur(jaw.picture * rgb(tongue), 0.06) + 0.01) / rgb(surface.blur(tongue, 0.06) + 0.02)
    inside = (tongue * jaw.opening).sum() > 0.9 * tongue.sum()
    evened = _pink(jaw.picture / np.sqrt(shading), tongue, inside, soft)
    mouth = over(_warm(unit(tinted(jaw.picture, 1 / camera.guess_light(random, face)))), evened, tongue)
    filmed = over(jaw.picture, tinted(evened, camera.guess_light(random, face)), tongue)
    return Still(jaw.picture, filmed, mouth, np.zeros_like(tongue), tongue, jaw.opening)


def _teeth_detail(face: TrainingFace) -> float:
    """The mean Laplacian of a photo that shows teeth, for its brightness; of any other, 0."""
    jaw = pose_jaw(face, JawPose(), Surface.window(SIDE))
    if jaw.opening.max() < 1 or jaw.half_width < 0.2:  # in profile, the mesh's lips are not to be trusted
        return 0
    red, green, _ = _teeth_colour(jaw, jaw.opening)
    plane = cv2.GaussianBlur(jaw.picture[..., 1], (0, 0), 0.8)
    return float(np.abs(cv2.Laplacian(plane, -1)).mean() / plane.mean() * (green > max(0.38, 0.68 * red)))


def _teeth_colour(jaw: Jaw, within: np.ndarray) -> np.ndarray:
    inside = jaw.picture[within >= within.max() / 2]
    return inside[inside[:, 1] >= np.quantile(inside[:, 1], 0.8)].mean(0) + 0.01


def _ivory(jaw: Jaw, within: np.ndarray) -> np.ndarray:
    gain = np.array(IVORY) * np.interp(jaw.gap, (0.04, 0.12), (0.8, 0.97)) / _teeth_colour(jaw, within)
    return unit(tinted(jaw.picture, gain * min(1, 2.5 / gain.mean())))


def _warm(mouth: np.ndarray) -> np.ndarray:
    return mouth * np.exp(paint(np.log(np.clip(mouth[..., 0], 0.25, 1)), np.array(SHADE_WARMTH)))


def _leaking(random: Random, picture: np.ndarray, face: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """A mask never fits exactly, so here and there the rim of what it lets through is lip or skin."""
    depth = cv2.distanceTransform((alpha > 0.5).view(np.uint8), cv2.DIST_L2, 3)
    outside = rgb(alpha < 0.01)
    around = cv2.GaussianBlur(face * outside, (0, 0), 3) / (cv2.GaussianBlur(outside, (0, 0), 3) + 1e-3)
    if random.random() < 0.3:  # lipstick
        around = tinted(around, np.exp(random.normal(0, 0.45, 3)))
    leak = random.uniform(0, 2.6) * (0.5 + mottle(random, SIDE, 8))
    return over(picture, around, unit(leak - depth + 1) * (depth > 0))


def _well_lit(scene: Scene, side: float) -> Scene:
    """The same shapes and markings, in one flattering light."""
    inside = _lies_inside(scene)
    look = replace(
        scene.look,
        coating=0.1 + 0.7 * scene.look.coating,
        redness=0.13 + 0.4 * scene.look.redness,
        groove=1.6 * scene.look.groove,
        blotches=1.2 * scene.look.blotches,
        grain=0.5 * scene.look.grain,
        gloss=scene.look.gloss * 0.8,
        sheen=scene.look.sheen * 0.4,
        crease=scene.look.crease and 0.55,
        relief=0.62,
        light=(side, -0.3),
        root_shadow=0.88,
        root_depth=0.03 + 0.62 * scene.jaw.gap if inside else 0.035 + 0.42 * min(scene.jaw.gap, 0.3),
    )
    teeth = replace(scene.teeth, colour=IVORY, seams=0.7 * scene.teeth.seams, cavity=(0.2, 0.065, 0.075))
    return replace(scene, look=look, teeth=teeth, shadow=Shadow(0.62, (-0.08 * side, 0.06), 0.036, 0.28))


def _lies_inside(scene: Scene) -> bool:
    return scene.tongue is not None and scene.tongue.reach is Reach.INSIDE and not scene.look.crease


def _pink(mouth: np.ndarray, tongue: np.ndarray, inside: bool, soft: float) -> np.ndarray:
    weight = rgb(tongue * mouth[..., 1])
    lit = (mouth * weight).sum((0, 1)) / (weight.sum((0, 1)) + 1e-4)
    wanted = np.multiply(PINK, (0.77, 0.65, 0.65) if inside else 0.98) * (1 - 0.1 * soft)
    return unit(tinted(mouth, wanted / (lit + 1e-3)))
