"""Parting the person from the background, so that the two laid together give the photo again."""

from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np

from tonguereenact.core.threads import both
from tonguereenact.portrait.extending import continue_colour, continue_outline, pads_of
from tonguereenact.portrait.framing import FramedPhoto
from tonguereenact.portrait.painting import (
    Box,
    blur,
    depth_inside,
    fill_smoothly,
    fill_with_texture,
    for_channels,
    mean_of_channels,
    mix,
    polygon,
    smoothstep,
)
from tonguereenact.tracking import topology

# Lengths are in face widths. A pair is a ramp, which runs from 0 at its first number to 1 at its second.
_RIM = 0.012  # around the person: a camera's sharpening halo, which must not stay behind
_WIDE_RIM = 0.07  # where hair that is too faint for the matte stands before a plain background
_FAINT = 0.25  # the most alpha that the rim's outer half may have
_NEAR_HEAD, _MIRRORED = (0.9, 0.6), 0.45  # from the face; and how far in the room's texture is continued
_BESIDE_OTHERS, _BEHIND_PERSON = 0.02, 0.1
_ROOM_FROM = 1.5  # rims from the person, where the room is clean
_CLEAR, _OPAQUE, _EDGE_FREE = 0.02, 0.95, (0.6, 0.98)  # of alpha
_PURE_FROM = 1.5, 1  # pixels from an edge, for the person's colour and the room's
_STRONG = 0.35  # the alpha that it would take to explain a mark
_FUSION_ROUNDS = 2
_LEAST_ROOM, _LEAST_CONTRAST = 0.3, 12  # its share of a pixel, and levels between it and black or white
_FINE, _HAIR_WIDTH, _AROUND_HAIR = 0.025, 0.006, 0.025
_PLAIN, _MARK = (1.5, 0.6), 3  # levels of fine detail
_CLEAR_OF_HAIR, _MARKS_FROM = 2.5 * _WIDE_RIM, 1.5 * _RIM
_HAIRY = 0.005, 0.03  # the share of the pixels that are marks


class Cutout(NamedTuple):
    """Each covers the whole framed photo."""

    colour: np.ndarray
    alpha: np.ndarray
    background: np.ndarray  # where the photo reaches
    keyed_colour: np.ndarray  # the person alone, with nothing of the background in their edge
    keyed_alpha: np.ndarray

    def part(self, box: Box) -> "Cutout":
        return Cutout(*(np.ascontiguousarray(each[box]) for each in self))


def cut_out(framed: FramedPhoto) -> Cutout:
    unit, pads = framed.placement.width, pads_of(framed)
    photo, matte = framed.image[framed.photo].astype(np.float32), framed.matte[framed.photo] / np.float32(255)

    def within(outer: np.ndarray, part: np.ndarray) -> np.ndarray:
        outer[framed.photo] = part
        return outer

    def continued(colour: np.ndarray) -> np.ndarray:
        return within(continue_colour(colour, matte, pads, unit), colour)

    if framed.is_cut_out:
        white = np.full_like(photo, 255)
        colour = _unmixed(photo, matte, white)
        (inner, inner_alpha, back), keyed = (colour, matte, white), continued(colour)
    else:
        matte *= matte >= _CLEAR
        face = polygon(framed.landmarks[topology.OVAL], framed.shape)[framed.photo]
        (inner, inner_alpha, back), keyed = both(
            lambda: _separate(photo, matte, face, framed.others[framed.photo] > 0, unit),
            lambda: continued(own_colours(photo, matte)),
        )
    alpha = continue_outline(matte, pads, unit, framed.placement.origin[1] - framed.photo[0].start)
    background = np.pad(back, (*pads, (0, 0)))
    return Cutout(within(keyed.copy(), inner), within(alpha.copy(), inner_alpha), background, keyed, alpha)


def own_colours(photo: np.ndarray, matte: np.ndarray) -> np.ndarray:
    """The person's colours with the background's taken out of their edge: Forte and Pitié's blur fusion."""
    alpha = for_channels(matte)
    front = fill_smoothly(photo, depth_inside(matte > _OPAQUE) > _PURE_FROM[0])
    back = fill_smoothly(photo, depth_inside(matte < _CLEAR) > _PURE_FROM[1])
    # An opaque pixel beside the edge may still hold a little of the background.
    trust = for_channels(matte * (1 + smoothstep(blur(matte, 1), *_EDGE_FREE)) / 2)
    for _ in range(_FUSION_ROUNDS):
        miss = photo - back - (front - back) * alpha
        front, back = front + trust * miss, back + (1 - alpha) * miss
    return front.clip(0, 255)


def _unmixed(photo: np.ndarray, alpha: np.ndarray, back: np.ndarray) -> np.ndarray:
    return (back + (photo - back) / for_channels(np.maximum(alpha, _CLEAR))).clip(0, 255)


def _separate(
    photo: np.ndarray, matte: np.ndarray, face: np.ndarray, others: np.ndarray, unit: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The person's colour and alpha, and the background."""
    clear = depth_inside(matte == 0)
    hair = _stray_hair(photo, clear, unit) * smoothstep(depth_inside(~face) / unit, *_NEAR_HEAD) * ~others
    rims = clear / ((_RIM + (_WIDE_RIM - _RIM) * hair) * unit + 1)
    from_others = depth_inside(~others)
    hidden = fill_with_texture(
        photo, (rims > _ROOM_FROM) & (from_others >= _BESIDE_OTHERS * unit), _MIRRORED * unit
    )
    if others.any():  # there they go on behind the person
        hidden = mix(hidden, fill_smoothly(photo, others), smoothstep(from_others, _BEHIND_PERSON * unit, 2))
    back = mix(hidden, photo, np.maximum(smoothstep(rims, 1, 2), others * (matte == 0)))
    # Whatever of the photo this background does not explain belongs to the person, and moves with them.
    needed = reduce(np.maximum, map(_needed_alpha, cv2.split(photo), cv2.split(back)))
    # The matte holds all hairs but the faintest. A strong mark is something in the room, and must stay there.
    strong = (needed > _STRONG) & (matte < _FAINT) & (clear > _RIM * unit)
    thing = depth_inside(~strong) < _RIM * unit
    allowed = np.maximum(smoothstep(rims, 1, 0) * (1 - _FAINT) + _FAINT, hair) * ((rims < 2) & ~thing)
    alpha = np.maximum(matte, np.minimum(needed, allowed))
    front = _unmixed(photo, alpha, back)
    # What is too strong for so faint a rim is the background's own detail.
    back += (photo - mix(back, front, alpha)) * for_channels(
        (matte == 0) / np.maximum(1 - alpha, _LEAST_ROOM)
    )
    return front, alpha * (alpha >= _CLEAR), back


def _needed_alpha(photo: np.ndarray, back: np.ndarray) -> np.ndarray:
    headroom = np.maximum(np.where(photo > back, 255 - back, back), _LEAST_CONTRAST)
    return np.minimum(cv2.absdiff(photo, back) / headroom, 1)


def _stray_hair(photo: np.ndarray, clear: np.ndarray, unit: float) -> np.ndarray:
    """1 around fine marks near the person, where the background a little way off has none."""
    grey, far = mean_of_channels(photo), clear > _CLEAR_OF_HAIR * unit
    if not far.any():
        return np.zeros_like(grey)
    detail = blur(np.abs(blur(grey, 1) - blur(grey, _FINE * unit)), _FINE * unit)
    plain = smoothstep(fill_smoothly(detail[..., None], far)[..., 0], *_PLAIN)
    marks = np.abs(grey - blur(grey, _HAIR_WIDTH * unit + 0.5)) > _MARK
    marks &= clear > _MARKS_FROM * unit + _PURE_FROM[0]
    return plain * smoothstep(blur(marks.astype(np.float32), _AROUND_HAIR * unit), *_HAIRY)
