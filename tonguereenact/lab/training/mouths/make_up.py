"""Lipstick, beards and beauty filters: what hides a lip, or makes it look like a tongue."""

import cv2
import numpy as np

from tonguereenact.lab.training.mouths.jaw import Jaw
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


def make_up(random: Random, jaw: Jaw, surface: Surface, flesh: np.ndarray) -> np.ndarray:
    """The face, perhaps with smoothed skin, lipstick, wet lips, or lips the colour of `flesh`."""
    picture = jaw.picture
    filtered = random.random() < 0.25
    if filtered:
        picture = _beauty_filter(random, jaw, surface, flesh)
    elif random.random() < 0.3:  # generated faces are harsher than those a webcam sees
        picture = over(picture, surface.blur(picture, 0.05), (1 - jaw.opening) * random.uniform(0.2, 0.6))
    if (filtered or random.random() < 0.4) and jaw.lips.sum() > 1:
        picture = _lipstick(random, picture, jaw, surface, flesh)
    if jaw.gap > 0.03 and random.random() < 0.4:  # the wet inner side of the lower lip
        wet = unit(1 + jaw.over_lower / random.uniform(0.02, 0.07)) * jaw.lips
        shine = 1 + 0.08 * mottle(random, len(picture), 20)
        picture = over(picture, paint(shine, flesh * random.uniform(0.7, 1.1)), wet * 0.8)
    if random.random() < 0.05:
        picture = _beard(random, picture, jaw, surface)
    return _plumped(random, picture, jaw, surface) if random.random() < 0.3 else picture


def _beard(random: Random, picture: np.ndarray, jaw: Jaw, surface: Surface) -> np.ndarray:
    """Black, ginger or grey, with a moustache that may hang over the upper lip."""
    side = len(picture)
    strands = cv2.resize(random.standard_normal((side // 6, side), np.float32), (side, side))
    region = smoothstep(surface.y + 0.02 * strands, -0.22, -0.12) * smoothstep(np.abs(surface.x), 0.65, 0.45)
    bare = np.maximum(jaw.lips * np.where(jaw.under_upper < 0, random.random(), 1), jaw.opening)
    colour = random.uniform(0.08, 0.65) * np.array([1, 0.72, 0.55]) ** random.uniform(0, 1.6)
    hair = paint(1 + 0.3 * strands, colour)
    return over(picture, hair, region * unit(1 - surface.blur(bare, 0.01) * 1.3) * random.uniform(0.6, 1))


def _plumped(random: Random, picture: np.ndarray, jaw: Jaw, surface: Surface) -> np.ndarray:
    """A lower lip that juts out has a highlight and casts a soft shadow, as a tongue does."""
    lip = jaw.lips * (jaw.over_lower < 0)
    shadow = surface.blur(
        surface.shift(lip, 0, random.uniform(0.01, 0.05)) * (1 - 0.7 * lip), random.uniform(0.012, 0.03)
    )
    streak = np.square((jaw.over_lower + random.uniform(0.03, 0.07)) / 0.018)
    highlight = np.exp(-streak - np.square((jaw.across - random.normal(0, 0.2)) / 0.35)) * lip
    shaded = picture * (1 - paint(shadow * random.uniform(0.1, 0.6), np.array([0.75, 1, 1])))
    return shaded + rgb(highlight * random.uniform(0, 0.3)) * float(picture.mean() + 0.3)


def soften_lower_lip(random: Random, picture: np.ndarray, jaw: Jaw, surface: Surface) -> np.ndarray:
    """A real lip rolls into the mouth, so no sharp line parts it from a tongue behind it."""
    edge = np.exp(-np.square(jaw.over_lower / 0.035)) * unit(1 - jaw.across * jaw.across)
    return over(picture, surface.blur(picture, random.uniform(0.01, 0.03)), edge)


def _beauty_filter(random: Random, jaw: Jaw, surface: Surface, flesh: np.ndarray) -> np.ndarray:
    """Flat, even skin, paler than the tongue."""
    picture = jaw.picture
    pale = float(flesh[0]) * random.uniform(0.9, 1.25) * np.array([1, 0.82, 0.74]) ** random.uniform(0.7, 1.5)
    even = tinted(picture / (surface.blur(picture, 0.09) + 0.03), pale)
    even = over(even, surface.blur(even, 0.014), np.full_like(jaw.opening, 0.7))
    flat = paint(np.ones_like(jaw.opening), pale)
    near_seam = unit(np.abs(jaw.under_upper) / 0.03 + unit(np.abs(jaw.across) - 1) * 10)
    return over(picture, over(even, flat, near_seam * random.uniform(0.2, 0.65)), 1 - jaw.opening)


def _lipstick(
    random: Random, picture: np.ndarray, jaw: Jaw, surface: Surface, flesh: np.ndarray
) -> np.ndarray:
    lips = np.maximum(jaw.lips, unit(surface.blur(jaw.opening, 0.03) * 4) * (1 - jaw.opening))
    own = (picture * rgb(jaw.lips)).sum((0, 1)) / jaw.lips.sum()
    bold = flesh * np.exp(random.normal([0.05, -0.25, -0.2], [0.15, 0.22, 0.22]))
    colour = bold if random.random() < 0.4 else flesh * random.uniform(0.8, 1.2)
    if random.random() < 0.2:  # blue, black or white, so that no colour of lip passes for the mouth's inside
        colour = (
            random.uniform(0.03, 0.9, 3) if random.random() < 0.7 else np.full(3, random.uniform(0.05, 0.8))
        )
    if random.random() < 0.35:  # deep in the middle, fading outward
        lips = (
            unit(surface.blur(lips, 0.025) * 1.3)
            * (1 - 0.6 * unit(jaw.across * jaw.across))
            * (1 - jaw.opening)
        )
    return over(picture, tinted(picture, colour / (own + 0.02)), lips * random.uniform(0.55, 1))
