"""Parting the person from the background, so that the two laid together give the photo again."""

from dataclasses import dataclass

import cv2
import numpy as np

from tonguereenact.avatar.framing import FramedPhoto
from tonguereenact.avatar.painting import (
    blur,
    depth_inside,
    fill_smoothly,
    fill_with_texture,
    mix,
    polygon,
    smoothstep,
)
from tonguereenact.tracking import topology
from tonguereenact.tracking.still import StillTracker

# Lengths are in face widths.
_DOUBT_INSIDE, _DOUBT_OUTSIDE = 0.035, 0.06  # the band around the network's outline that is judged by colour
_CROWN_SLOPE = 0.3  # a head that only grazes the photo's top is nearly whole
_RIM = 0.012  # around the person: stray hairs and a camera's sharpening halo, which must not stay behind
_WIDE_RIM = 0.07  # where stray hair stands before a plain background
_FLECK = 0.022
_FAINT = 0.25  # the most alpha that the rim's outer half may have
_SHOULDER_REACH, _CROWN_REACH = 0.42, 0.09  # how far a body that the photo cuts off is continued


@dataclass(frozen=True)
class Cutout:
    """Each covers the whole framed."""

    colour: np.ndarray
    alpha: np.ndarray
    background: np.ndarray
    keyed_colour: np.ndarray  # the person alone, with nothing of the background in their edge
    keyed_alpha: np.ndarray


def cut_out(framed: FramedPhoto, tracker: StillTracker) -> Cutout:
    unit = framed.placement.width
    photo = framed.image[framed.photo]
    face = polygon(framed.landmarks[topology.OVAL], framed.shape)[framed.photo]
    rough = _rough_matte(framed, tracker, face)
    photo = photo.astype(np.float32)
    matte = _fine_matte(photo, rough, depth_inside(face) > 0.035 * unit, unit)
    inner = _separate(photo, matte, smoothstep(depth_inside(~face), 0.9 * unit, 0.6 * unit), unit)

    rows, columns = framed.photo
    pads = (rows.start, framed.shape[0] - rows.stop), (columns.start, framed.shape[1] - columns.stop)
    colour, alpha = _continue_person(inner, pads, unit)

    def within(outer: np.ndarray, part: np.ndarray) -> np.ndarray:
        whole = outer.copy()
        whole[framed.photo] = part
        return whole

    background = _continue_background(inner.background, pads, unit)
    return Cutout(
        within(colour, inner.colour),
        within(alpha, inner.alpha),
        background,
        within(colour, inner.keyed_colour),
        alpha,
    )


def _rough_matte(framed: FramedPhoto, tracker: StillTracker, face: np.ndarray) -> np.ndarray:
    """The network's answer for the photo and, in more detail, for the head. Only this person is kept."""
    photo, unit = framed.image[framed.photo], framed.placement.width
    matte = tracker.matte(photo)
    centre = framed.placement.origin[1::-1] - (framed.photo[0].start, framed.photo[1].start)
    start = np.maximum(centre - 1.35 * unit, 0).astype(int)
    head = np.s_[start[0] : int(centre[0] + 1.35 * unit), start[1] : int(centre[1] + 1.35 * unit)]
    if 0 < photo[head].size < 0.8 * photo.size:
        inside = np.zeros(matte.shape, bool)
        inside[head] = True
        share = 0.65 * smoothstep(depth_inside(inside), 0, 0.25 * unit)[head]
        matte[head] += (tracker.matte(photo[head]) - matte[head]) * share
    person = (matte > 0.5) | face
    _, pieces = cv2.connectedComponents(person.astype(np.uint8))
    return (pieces == np.bincount(pieces[face], minlength=2).argmax()) & person


def _fine_matte(photo: np.ndarray, person: np.ndarray, certain: np.ndarray, unit: float) -> np.ndarray:
    signed = depth_inside(person) - depth_inside(~person)
    inside, outside = (signed > _DOUBT_INSIDE * unit) | certain, signed < -_DOUBT_OUTSIDE * unit
    alpha = smoothstep(blur(signed, 0.012 * unit), -0.012 * unit, 0.012 * unit)
    known_front, known_back = inside, outside
    for _ in range(2):
        front, back = fill_smoothly(photo, known_front), fill_smoothly(photo, known_back)
        by_colour, trust = _alpha_by_colour(photo, front, back, unit)
        # The further from the network's outline, the clearer the colours must be to overrule it.
        trust *= smoothstep(signed, -_DOUBT_OUTSIDE * unit, -0.6 * _DOUBT_OUTSIDE * unit)
        trust *= smoothstep(signed, _DOUBT_INSIDE * unit, 0.6 * _DOUBT_INSIDE * unit)
        alpha = np.where(inside, 1, alpha + (by_colour - alpha) * trust)
        known_front = inside | (depth_inside(alpha > 0.95) > 0.008 * unit + 1)
        known_back = outside | (depth_inside(alpha < 0.05) > 0.008 * unit + 1)
    return _without_specks(smoothstep(alpha, 0.04, 0.92), inside)


def _separate(photo: np.ndarray, matte: np.ndarray, near_head: np.ndarray, unit: float) -> Cutout:
    clear = depth_inside(matte < 0.02)
    hair = _stray_hair(photo, clear, unit) * near_head
    rims = clear / ((_RIM + (_WIDE_RIM - _RIM) * hair) * unit + 1)
    hidden = fill_with_texture(photo, rims > 1.5, 0.45 * unit)
    back = mix(hidden, photo, smoothstep(rims, 1, 2))
    # Whatever of the photo this background does not explain belongs to the person, and moves with them.
    brighter, darker = (photo - back) / np.maximum(255 - back, 12), (back - photo) / np.maximum(back, 12)
    needed = np.maximum(brighter, darker).max(2).clip(0, 1)
    allowed = np.maximum(smoothstep(rims, 1, 0) * (1 - _FAINT) + _FAINT, hair) * (rims < 2)
    alpha = np.maximum(matte, np.minimum(needed, allowed))
    front = back + (photo - back) / np.maximum(alpha, 0.02)[..., None]
    front = front.clip(0, 255)
    # What is too strong for so faint a rim is the background's own detail.
    back += (photo - mix(back, front, alpha)) * ((matte < 0.02) / np.maximum(1 - alpha, 0.3))[..., None]
    core = depth_inside(matte > 0.9)
    keyed = mix(fill_smoothly(photo, core > 1.5), front, smoothstep(core, 0.5, 2.5))
    return Cutout(front, alpha * (alpha >= 0.02), back, keyed, _crisp(matte, unit))


def _crisp(matte: np.ndarray, unit: float) -> np.ndarray:
    """Without flecks and nicks, which only another background would show."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(_FLECK * unit) + 1,) * 2)
    whole = cv2.morphologyEx(cv2.morphologyEx(matte, cv2.MORPH_OPEN, disc), cv2.MORPH_CLOSE, disc)
    return smoothstep(blur(whole, 0.005 * unit), 0.15, 0.95)


def _stray_hair(photo: np.ndarray, clear: np.ndarray, unit: float) -> np.ndarray:
    """1 around fine marks near the person, where the background a little way off has none."""
    grey = photo.mean(2)
    detail = blur(np.abs(blur(grey, 1) - blur(grey, 0.025 * unit)), 0.025 * unit)
    far = clear > 2.5 * _WIDE_RIM * unit
    if not far.any():
        return np.zeros_like(grey)
    plain = smoothstep(fill_smoothly(np.dstack([detail, detail]), far)[..., 0], 1.5, 0.6)
    marks = (np.abs(grey - blur(grey, 0.006 * unit + 0.5)) > 3) & (clear > 1.5 * _RIM * unit + 1.5)
    return plain * smoothstep(blur(marks.astype(np.float32), 0.025 * unit), 0.005, 0.03)


def _alpha_by_colour(
    photo: np.ndarray, front: np.ndarray, back: np.ndarray, unit: float
) -> tuple[np.ndarray, np.ndarray]:
    """Where each pixel lies between the two colours, and how far that can be trusted."""
    span, offset = front - back, photo - back
    contrast = np.einsum("ijk,ijk->ij", span, span) + 1
    alpha = (np.einsum("ijk,ijk->ij", offset, span) / contrast).clip(0, 1)
    miss = offset - span * alpha[..., None]
    doubt = blur(np.einsum("ijk,ijk->ij", miss, miss), 0.012 * unit)
    return alpha, smoothstep(np.sqrt(contrast / (doubt + 60)), 1.5, 4)


def _without_specks(alpha: np.ndarray, inside: np.ndarray) -> np.ndarray:
    _, pieces = cv2.connectedComponents((alpha > 0.02).astype(np.uint8))
    return alpha * np.isin(pieces, np.unique(pieces[inside]))


def _continue_person(
    inner: Cutout, pads: tuple[tuple[int, int], tuple[int, int]], unit: float
) -> tuple[np.ndarray, np.ndarray]:
    """Round off what the photo's edges cut. Mirroring alone would give a second pair of shoulders."""
    (top, bottom), (left, right) = pads
    alpha = np.pad(inner.keyed_alpha, ((0, bottom), (0, 0)), "edge")
    alpha = np.hstack(
        [
            _rounded_off(alpha[:, 0], left, _SHOULDER_REACH * unit)[:, ::-1],
            alpha,
            _rounded_off(alpha[:, -1], right, _SHOULDER_REACH * unit),
        ]
    )
    alpha = np.vstack([_rounded_off(alpha[0], top, _CROWN_REACH * unit, _CROWN_SLOPE).T[::-1], alpha])
    solid = inner.keyed_alpha > 0.9
    cloth = fill_with_texture(inner.colour, depth_inside(solid) > 0.01 * unit, 0.6 * unit)
    return np.pad(cloth, (*pads, (0, 0)), "symmetric"), alpha


def _rounded_off(edge: np.ndarray, length: int, reach: float, slope: float = 10) -> np.ndarray:
    """(len(edge), length): alpha beyond an edge of the photo, for the alpha along it."""
    along = depth_inside(edge[:, None] > 0.5)
    extent = (
        reach
        * np.sqrt(1 - (1 - np.minimum(along / (1.6 * reach), 1)) ** 2)
        * (1 - np.exp(-along / (0.2 * reach)))
    )
    extent = np.minimum(extent, slope * along)
    if not length:
        return np.zeros((len(edge), 0), np.float32)
    return blur((extent - np.arange(length, dtype=np.float32)).clip(0, 1).astype(np.float32), 0.6)


def _continue_background(
    background: np.ndarray, pads: tuple[tuple[int, int], tuple[int, int]], unit: float
) -> np.ndarray:
    """Mirror it past the photo's edges, and let it fall out of focus before the repetition shows."""
    mirrored = np.pad(background, (*pads, (0, 0)), "symmetric")
    beyond = depth_inside(np.pad(np.zeros(background.shape[:2], bool), pads, constant_values=True))
    result = mirrored
    for sigma, start, end in ((0.015, 0, 0.1), (0.05, 0.08, 0.35), (0.13, 0.3, 0.8)):
        result = mix(result, blur(mirrored, sigma * unit), smoothstep(beyond, start * unit, end * unit))
    return result
