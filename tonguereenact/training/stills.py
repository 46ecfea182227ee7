"""One mouth twice: as it looks in some room, and in the flattering light that the synthesis aims at."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
import torch

from tonguereenact.tongue.colour import IVORY, PINK, side_light
from tonguereenact.tongue.layout import MAP_SIDE, NET_SIDE, SIDE
from tonguereenact.training import camera
from tonguereenact.training.faces import Face, FaceGroups, pick
from tonguereenact.training.mouths.canvas import (
    Canvas,
    Random,
    mottle,
    over,
    paint,
    rgb,
    smoothstep,
    tinted,
    unit,
)
from tonguereenact.training.mouths.jaw import Jaw, JawPose, pose_jaw
from tonguereenact.training.mouths.scene import Scene, Shadow, fill_mouth
from tonguereenact.training.mouths.tongue import Reach
from tonguereenact.training.mouths.variety import random_scene
from tonguereenact.training.textures import tongue_textures

PHOTOGRAPHED_SHARE = 0.4
SHADE_WARMTH = (0, 0.1, 0.17)  # light in a mouth has bounced off flesh: the dimmer a tooth, the browner
LEAST_DETAIL = 0.014  # a photo with a lower mean Laplacian, for its brightness, is too soft to learn from


class Still(NamedTuple):
    """Pictures are (S, S, 3) and planes (S, S), at SIDE unless it says otherwise."""

    face: np.ndarray  # at NET_SIDE
    filmed: np.ndarray
    mouth: np.ndarray
    shadow: np.ndarray  # at MAP_SIDE
    tongue: np.ndarray
    opening: np.ndarray


class Stills:
    def __init__(self, faces: list[Face]) -> None:
        groups = FaceGroups(faces)
        self._shut = groups.shut
        self._textures = tongue_textures(groups.tongues)
        self._toothy = [face for face in groups.open if face.gap > 0.07 and _shows_sharp_teeth(face)]

    def draw(self, random: Random) -> Still:
        canvas = Canvas.window(SIDE, float(np.exp(random.normal(0.03, 0.08))), random.normal(0, 0.05))
        photographed = self._toothy and random.random() < PHOTOGRAPHED_SHARE
        still = self._photographed(random, canvas) if photographed else self._rendered(random, canvas)
        return still._replace(face=_shrunk(still.face, NET_SIDE), shadow=_shrunk(still.shadow, MAP_SIDE))

    def _rendered(self, random: Random, canvas: Canvas) -> Still:
        face = pick(random, self._shut)
        scene = random_scene(random, face, self._textures, open_only=True)
        if random.random() < 0.35:  # a cavity that the camera has lifted to grey
            red, green, blue = (random.uniform(0.1, 0.35) * random.normal((1, 0.75, 0.72), 0.06)).tolist()
            scene = replace(scene, teeth=replace(scene.teeth, cavity=(red, green, blue)))
        light = camera.guess_light(random, face)
        jaw, ivory, own_teeth = pose_jaw(face, scene.jaw, canvas), None, None
        if self._toothy and scene.jaw.gap > 0.25 and random.random() < 0.5:  # keep a smile's real upper teeth
            face = pick(random, self._toothy)
            jaw = pose_jaw(
                face, replace(scene.jaw, gap=max(scene.jaw.gap - face.gap, 0.05), upper_roll=0), canvas
            )
            ivory = _ivory(jaw, jaw.own_inside)
            own_teeth = tinted(ivory, np.divide(scene.teeth.colour, IVORY))
        filmed = fill_mouth(jaw, scene, canvas, own_teeth)
        side = float(side_light(torch.from_numpy(jaw.picture).permute(2, 0, 1)[None]))
        ideal = fill_mouth(jaw, _well_lit(scene, side), canvas, ivory)
        mouth = ideal.mouth * rgb(1 + side * canvas.x)
        mouth = over(_warm(mouth), _pink(mouth, ideal.tongue, scene), ideal.tongue / (ideal.alpha + 1e-3))
        opening = jaw.opening
        # The avatar's lips often open less than the driver's did.
        if scene.tongue is not None and scene.tongue.reach is Reach.DOWN and random.random() < 0.3:
            opening = opening * canvas.cover(jaw.gap * random.uniform(0, 0.7) - jaw.under_upper)
        picture = _leaking(random, filmed.on(jaw.picture, light), jaw.picture, ideal.alpha)
        picture *= rgb(1 + 0.03 * mottle(random, SIDE, 8))
        return Still(jaw.picture, picture, mouth, ideal.shadow, ideal.tongue, opening)

    def _photographed(self, random: Random, canvas: Canvas) -> Still:
        """Real teeth, which are to come out ivory whatever the light on them."""
        pose = JawPose(
            width=random.uniform(0.8, 1.1), skew=random.normal(0, 0.1), smile=random.normal(-0.01, 0.02)
        )
        jaw = pose_jaw(
            pick(random, self._toothy), pose, replace(canvas, y=canvas.y * random.uniform(0.75, 1.15))
        )
        lip_shadow = (0.6 + 0.4 * smoothstep(jaw.under_upper, -0.005, 0.025)) * (
            1 - 0.3 * unit(jaw.across**4)
        )
        mouth = _warm(_ivory(jaw, jaw.opening) * rgb(lip_shadow))
        nothing = np.zeros_like(jaw.opening)
        return Still(jaw.picture, jaw.picture, mouth, nothing, nothing, jaw.opening)


def _shows_sharp_teeth(face: Face) -> bool:
    jaw = pose_jaw(face, JawPose(), Canvas.window(SIDE))
    if jaw.opening.max() < 1 or jaw.half_width < 0.2:  # in profile, the mesh's lips are not to be trusted
        return False
    red, green, _ = _teeth_colour(jaw, jaw.opening)
    plane = cv2.GaussianBlur(jaw.picture[..., 1], (0, 0), 0.8)
    detail = np.abs(cv2.Laplacian(plane, -1)).mean() / plane.mean()
    return bool(green > max(0.38, 0.68 * red) and detail > LEAST_DETAIL)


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
    leak = random.uniform(0, 1.8) * (0.5 + mottle(random, SIDE, 8))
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


def _pink(mouth: np.ndarray, tongue: np.ndarray, scene: Scene) -> np.ndarray:
    weight = rgb(tongue * mouth[..., 1])
    lit = (mouth * weight).sum((0, 1)) / (weight.sum((0, 1)) + 1e-4)
    wanted = np.multiply(PINK, (0.81, 0.73, 0.73) if _lies_inside(scene) else 0.98)
    return unit(tinted(mouth, wanted / (lit + 1e-3)))


def _shrunk(picture: np.ndarray, side: int) -> np.ndarray:
    return cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)
