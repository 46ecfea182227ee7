"""Draws what lies behind the tongue: the cavity and two rows of teeth."""

from dataclasses import dataclass

import numpy as np

from tonguereenact.lab.training.mouths.jaw import Jaw
from tonguereenact.lab.training.mouths.surface import Surface, over, paint, smoothstep, unit

Colour = tuple[float, float, float]
GUM = np.array([0.66, 0.33, 0.35])


@dataclass(frozen=True)
class Teeth:
    """Lengths are in mouth coordinates."""

    upper: float = 0.06  # how far each row shows past its lip
    lower: float = 0.02
    width: float = 0.085  # of a front tooth
    colour: Colour = (0.9, 0.87, 0.81)
    seams: float = 0.35  # how dark the lines between teeth are
    arch: float = 0.3  # how much sooner than the lips the rows end at the sides
    unevenness: float = 0.004
    cavity: Colour = (0.2, 0.06, 0.07)
    palate: float = 0  # how much light reaches the roof of the mouth


def draw_cavity(jaw: Jaw, teeth: Teeth) -> np.ndarray:
    depth = unit(jaw.under_upper / (jaw.gap + 0.05))
    middle = 1 - 0.5 * unit(jaw.across * jaw.across)
    roof = teeth.palate * smoothstep(depth, 0, 0.15) * smoothstep(depth, 0.7, 0.2)
    return paint((0.45 + 0.9 * depth) * middle, np.array(teeth.cavity)) + paint(roof * middle * middle, GUM)


def draw_row(jaw: Jaw, teeth: Teeth, surface: Surface, upper: bool) -> tuple[np.ndarray, np.ndarray]:
    """One row's picture and coverage."""
    from_lip, showing = (jaw.under_upper, teeth.upper) if upper else (jaw.over_lower, teeth.lower)
    sideways = unit(jaw.across * jaw.across)
    # The row curves away, so teeth look narrower toward the corners.
    count = jaw.across * (1 + 0.6 * sideways) * jaw.half_width / (teeth.width * (1 if upper else 0.68))
    index = np.floor(count)
    seam = np.square(np.square(2 * (count - index) - 1))
    own = np.sin(index * 12.9 + teeth.width * 900)
    to_edge = showing * (1 - teeth.arch * sideways) + teeth.unevenness * own - 0.012 * seam - from_lip
    coverage = surface.cover(to_edge) * smoothstep(sideways, 0.95, 0.65)
    lip_shadow = 0.62 + 0.38 * smoothstep(from_lip, 0, 0.035) if upper else 0.86
    light = (1 - 0.6 * sideways) * (1 - teeth.seams * seam * seam) * lip_shadow * (1 + 0.03 * own)
    gum = smoothstep(to_edge + 0.025 * seam, 0.085, 0.1)
    return over(paint(light, np.array(teeth.colour)), paint(1 - 0.6 * sideways, GUM), gum), coverage
