"""Draws a tongue as a lit height field, with a groove, a coating, papillae and gloss."""

from dataclasses import dataclass
from enum import Enum

import cv2
import numpy as np

from tonguereenact.lab.training.mouths.jaw import Jaw
from tonguereenact.lab.training.mouths.surface import (
    Surface,
    mottle,
    over,
    paint,
    rgb,
    smoothstep,
    tinted,
    unit,
)
from tonguereenact.lab.training.mouths.teeth import Colour

SKIN_SIDE = 96


class Reach(Enum):
    INSIDE = "behind the lips"
    DOWN = "over the lower lip"
    SIDEWAYS = "over a corner"
    UP = "over the upper lip"


@dataclass(frozen=True)
class TongueShape:
    """Lengths are in mouth coordinates."""

    reach: Reach
    root: tuple[float, float]
    angle: float  # radians from straight down toward the picture's right
    length: float
    half_width: float
    tip: float = 0.2  # the length over which the tip rounds off
    heel: float = 0.08  # the same at the root
    taper: float = 0.15
    bend: float = 0
    squareness: float = 2.3
    wobble: float = 0.02


@dataclass(frozen=True)
class TongueLook:
    colour: Colour = (0.8, 0.46, 0.48)
    coating: float = 0.25  # paleness of the middle
    redness: float = 0.15  # of the rim
    groove: float = 0.3
    groove_width: float = 0.12
    cupping: float = 0.1
    grain: float = 0.025
    blotches: float = 0.025
    gloss: float = 0.2
    sheen: float = 0  # a broad, wet glare on the side that faces the light
    relief: float = 0.5  # the share of the light that comes from one direction
    light: tuple[float, float] = (0, -0.4)  # where it comes from, right and down
    root_shadow: float = 0.6
    root_depth: float = 0.1
    crease: float = 0  # how dark it is where the lower lip presses on it
    underside: float = 0  # how much of the darker underside shows along one edge; its sign picks the edge
    seed: int = 0
    photo: np.ndarray | None = None  # (H, W, 3) texture of mean 1 from a photographed tongue, root at the top


def draw_tongue(
    jaw: Jaw, shape: TongueShape, look: TongueLook, surface: Surface
) -> tuple[np.ndarray, np.ndarray]:
    """The tongue's picture and coverage."""
    random = np.random.default_rng(look.seed)
    x, y = surface.x - shape.root[0], surface.y - shape.root[1]
    cos, sin = float(np.cos(shape.angle)), float(np.sin(shape.angle))
    along = sin * x + cos * y
    v = unit(along / shape.length)
    u = (cos * x - sin * y - shape.bend * v * v) / (shape.half_width * (1 - shape.taper * v))
    past_ends = np.maximum((along - shape.length) / shape.tip + 1, 1 - along / shape.heel)
    radius = (np.abs(u) ** shape.squareness + np.maximum(past_ends, 0) ** shape.squareness) ** (
        1 / shape.squareness
    )

    def on_tongue(texture: np.ndarray) -> np.ndarray:
        rows, columns = texture.shape[:2]
        place = ((u + 1) * (columns - 1) / 2, v * (rows - 1))
        return cv2.remap(texture, *place, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    blotch = on_tongue(mottle(random, SKIN_SIDE, 5))
    grain = on_tongue(mottle(random, SKIN_SIDE, 48))
    radius = radius + shape.wobble * blotch
    slope = np.maximum(cv2.magnitude(*_gradient(radius, surface)), 1e-3)
    coverage = surface.cover((1 - radius) / slope) * _unhidden(jaw, shape, v, surface)

    rim = unit(radius * radius)
    groove = np.exp(-np.square((u + 0.03 * blotch) / look.groove_width)) * smoothstep(v, 0.97, 0.55)
    cup = np.exp(-5 * u * u)
    height = np.sqrt(1.03 - rim * rim) - look.groove * look.groove_width * groove - look.cupping * cup
    right, down = _gradient((height + 0.015 * blotch) * min(shape.half_width, shape.length) * 0.55, surface)
    steep = np.sqrt(1 + right * right + down * down)
    facing = (1 - right * look.light[0] - down * look.light[1]) / steep
    light = 1 - look.relief + look.relief * np.maximum(facing, 0)
    light *= 1 + look.grain * grain + look.blotches * blotch - 0.35 * look.groove * groove

    pale = look.coating * (1 - rim) * (1.15 - v) * (1 + 0.3 * blotch) - look.redness * rim
    picture = tinted(rgb(light) + paint(light * pale, np.array([0.08, 0.8, 0.75])), np.array(look.colour))
    if look.photo is not None:
        picture = over(picture, tinted(on_tongue(look.photo), np.array(look.colour)), 0.85 - 0.5 * rim**3)
    if look.underside:
        outward = u * float(np.sign(look.underside)) + 0.1 * blotch
        under = smoothstep(outward + abs(look.underside), 0.8, 1.1)
        picture *= 1 - paint(under, np.array([0.18, 0.42, 0.36]))
    shine = (1 - (right * look.light[0] + down * (look.light[1] - 0.3)) / 2) / steep
    shine /= float(np.sqrt(1 + (look.light[0] ** 2 + (look.light[1] - 0.3) ** 2) / 4))
    picture += rgb(look.gloss * unit(shine) ** 60 * unit(0.5 + 0.45 * grain + 0.3 * blotch))
    if look.sheen:
        toward = u * float(np.sign(look.light[0])) + 0.2 * blotch + 0.1 * grain
        picture += rgb(look.sheen * smoothstep(toward, -0.1, 0.5) * (1 + 0.15 * grain)) * (1.05 - picture)
    return picture * _occlusion(jaw, shape, look, u), coverage


def _gradient(plane: np.ndarray, surface: Surface) -> tuple[np.ndarray, np.ndarray]:
    scale = 1 / (8 * surface.pixel)
    return cv2.Sobel(plane, -1, 1, 0, scale=scale), cv2.Sobel(plane, -1, 0, 1, scale=scale)


def _unhidden(jaw: Jaw, shape: TongueShape, v: np.ndarray, surface: Surface) -> np.ndarray:
    """Where the lips do not cover the tongue."""
    if shape.reach is Reach.INSIDE:
        return jaw.opening
    if shape.reach is Reach.UP:
        return surface.cover(jaw.over_lower)
    if shape.reach is Reach.DOWN:
        return surface.cover(jaw.under_upper)
    emerged = smoothstep(v, 0.35, 1)
    return surface.cover(
        np.minimum(jaw.under_upper + 0.1 * emerged, jaw.over_lower + 0.7 * emerged + 0.1 * v)
    )


def _occlusion(jaw: Jaw, shape: TongueShape, look: TongueLook, u: np.ndarray) -> np.ndarray:
    """(S, S, 3) light that reaches the tongue past the upper lip."""
    from_lip = jaw.over_lower if shape.reach is Reach.UP else jaw.under_upper
    depth = look.root_depth * (1 + 0.5 * np.exp(-8 * u * u))
    dark = look.root_shadow * smoothstep(from_lip / depth, 1, -0.15)
    if shape.reach is Reach.SIDEWAYS:
        dark *= smoothstep(jaw.across * float(np.sign(shape.angle)), 0.9, -0.3)
    turning_under = smoothstep(jaw.over_lower, 0.01 + 0.8 * jaw.gap, 0)
    creased = look.crease * (0.65 * smoothstep(jaw.over_lower, 0.03, -0.005) + 0.35 * turning_under)
    return (1 - paint(dark, np.array([0.93, 1, 1]))) * (1 - paint(creased, np.array([0.7, 1, 1])))
