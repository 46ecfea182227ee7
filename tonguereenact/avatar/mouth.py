"""The inside of the avatar's own mouth: a cavity and two rows of teeth, lit like the portrait."""

import numpy as np

from tonguereenact.avatar.binding import Patch
from tonguereenact.avatar.face import FaceSurface
from tonguereenact.avatar.framing import FramedPhoto
from tonguereenact.avatar.painting import depth_inside, mix, polygon, smoothstep
from tonguereenact.avatar.parts import Parts
from tonguereenact.avatar.rig import BEHIND, IRISES_AND_LOWER_TEETH, PHOTO_MOUTH, UPPER_TEETH
from tonguereenact.avatar.sheet import grid_triangles
from tonguereenact.tracking import topology

# Colours under white light, and lengths in face widths.
_ENAMEL, _GUM = np.array([244, 232, 212], np.float32), np.array([196, 104, 106], np.float32)
_THROAT, _FLOOR = np.array([34, 11, 13], np.float32), np.array([142, 62, 66], np.float32)
_UPPER_GAPS = [0, 0.052, 0.092, 0.126, 0.154, 0.18, 0.215]  # between teeth, from the middle outward
_LOWER_GAPS = [0, 0.034, 0.069, 0.104, 0.134, 0.165, 0.215]
_ROW_WIDTH, _ROW_HEIGHT, _CROWN = 0.42, 0.13, 0.07
_ROW_POINTS = 7
_WITH_CORNERS = 0.6
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def mouth_patches(framed: FramedPhoto, face: FaceSurface, parts: Parts) -> list[Patch]:
    light = _Light(framed, face)
    patches = [
        _cavity(framed.placement.width, light),
        *(_teeth(framed, face, parts, light, up) for up in (True, False)),
    ]
    if face.lip_gap > 0:
        # At rest, an open mouth shows what the photo shows.
        lips = face.points[topology.OUTER_UPPER_LIP + topology.OUTER_LOWER_LIP]
        strip = grid_triangles(2, len(lips) // 2)
        opening = polygon(face.points[topology.INNER_LIPS], framed.shape)
        alpha = (depth_inside(~opening) < 4).astype(np.float32)
        corners = strip + parts.add(lips, only_at_rest=True)
        patches.append(
            Patch(PHOTO_MOUTH, corners, lips[strip], framed.image, alpha, seen=opening.astype(np.float32))
        )
    return patches


class _Light:
    """The scene's light, read from the eyes' whites and the face's highlights, never from the skin's tone."""

    def __init__(self, framed: FramedPhoto, face: FaceSurface) -> None:
        skin = framed.image[face.inside > 0].astype(np.float32)
        eyes = [
            topology.outline(*lids) for lids in zip(topology.UPPER_LIDS, topology.LOWER_LIDS, strict=True)
        ]
        in_eyes = polygon(face.points[eyes[0]], framed.shape) | polygon(face.points[eyes[1]], framed.shape)
        whites = framed.image[in_eyes].astype(np.float32) if in_eyes.any() else skin
        white = whites[whites @ _LUMA >= np.percentile(whites @ _LUMA, 85)].mean(0) + 1
        level = max(white @ _LUMA * 1.1, np.percentile(skin @ _LUMA, 98))
        self._gain = np.clip(level / 240, 0.55, 0.96) * (white / (white @ _LUMA)) ** 0.35
        self._saturation = min(float(np.ptp(skin, axis=1).mean()) / 25, 1)  # 0 in a black and white photo

    def __call__(self, colour: np.ndarray) -> np.ndarray:
        grey = (colour @ _LUMA)[..., None]
        return ((grey + (colour - grey) * self._saturation) * self._gain).clip(0, 255).astype(np.float32)


def _cavity(unit: float, light: _Light) -> Patch:
    """Stretched between the lips, a little past their inner edges."""
    width, height = int(0.38 * unit) + 2, int(0.26 * unit) + 2
    y, x = np.mgrid[0 : 1 : height * 1j, -1 : 1 : width * 1j]
    floor = smoothstep(np.hypot(x / 0.8, (y - 0.8) / 0.5), 1.05, 0.3) * (
        1 - 0.15 * smoothstep(np.abs(x), 0.14, 0)
    )
    across = np.linspace(-1, 1, len(topology.OUTER_UPPER_LIP))
    arch = np.sqrt(1 - across**2)
    points = np.column_stack([np.tile(across, 2), np.concatenate([-arch, arch]), np.zeros(2 * len(arch))])
    strip = grid_triangles(2, len(arch))
    corners = np.array(topology.UPPER_LIP_ROWS[1] + topology.LOWER_LIP_ROWS[1])[strip]
    on_texture = ((points + 1) / 2 * (width, height, 0))[strip]
    return Patch(
        BEHIND, corners, on_texture, light(mix(_THROAT, _FLOOR, floor)), np.ones(y.shape, np.float32)
    )


def _teeth(framed: FramedPhoto, face: FaceSurface, parts: Parts, light: _Light, upper: bool) -> Patch:
    place = framed.placement
    lips = place.to_face(face.points[topology.INNER_UPPER_LIP])
    middle, corners = lips[len(lips) // 2], lips[[0, -1]]
    size = float(np.clip(np.ptp(corners[:, 0]) / 0.34, 0.75, 1))
    colour, alpha = _tooth_row(place.width * size, upper)

    # Where the biting edges lie in the photo. Shutting an open mouth lowers its upper lip and lifts its jaw.
    edge = middle[1] + (0.033 + 0.07 * face.lip_gap if upper else 0.006 + 0.85 * face.lip_gap)
    across = np.tile(np.linspace(-1, 1, _ROW_POINTS), 2)
    down = np.repeat([-_ROW_HEIGHT, 0] if upper else [0, _ROW_HEIGHT], _ROW_POINTS)
    points = np.column_stack(
        [
            (middle[0] + corners[:, 0].mean()) / 2 + across * size * _ROW_WIDTH / 2,
            edge + size * (down - (0.014 if upper else 0.04) * across**2),
            middle[2] + (0.025 if upper else 0.04) + 0.13 * across**2,
        ]
    )
    strip = grid_triangles(2, _ROW_POINTS)
    on_texture = np.column_stack(
        [(across + 1) / 2 * alpha.shape[1], np.repeat([0, len(alpha)], _ROW_POINTS), 0 * across]
    )
    # Real teeth stay put, but lips borrowed from another face would then bare too much gum or no tooth.
    # The row's ends go with the mouth's corners, or a pout would leave them behind the cheek's faded edge.
    ends = _WITH_CORNERS * np.column_stack([-across, across]).clip(0) ** 2
    middles = np.outer(1 - ends.sum(1), (0.65, 0) if upper else (0.08, 0.8))
    first = parts.add(place.to_pixels(points), lips=np.hstack([middles, ends]))
    return Patch(
        UPPER_TEETH if upper else IRISES_AND_LOWER_TEETH,
        strip + first,
        on_texture[strip],
        light(colour),
        alpha,
    )


def _tooth_row(unit: float, upper: bool) -> tuple[np.ndarray, np.ndarray]:
    """Colour and alpha of a row of teeth with its gum, at `unit` pixels to a face width."""
    pixel, half = 1 / unit, _ROW_WIDTH / 2
    from_edge, x = np.mgrid[
        0 : _ROW_HEIGHT : (int(_ROW_HEIGHT * unit) + 2) * 1j, -half : half : (int(_ROW_WIDTH * unit) + 2) * 1j
    ]
    gaps = _UPPER_GAPS if upper else _LOWER_GAPS
    tooth = np.interp(np.abs(x), gaps, range(len(gaps)))
    off_centre = np.abs(tooth % 1 * 2 - 1)  # 0 down a tooth's middle, 1 in a gap
    shortened = 0.004 * (tooth.astype(int) == 1) * upper + 0.006 * off_centre**5 + pixel
    alpha = smoothstep(from_edge - shortened, 0, 1.5 * pixel) * smoothstep(np.abs(x), half, 0.85 * half)
    enamel = (
        _ENAMEL
        * (
            (1 - 0.09 * off_centre**2 - 0.2 * off_centre**10)
            * (1 - 0.16 * smoothstep(from_edge, 0.02, _CROWN))
        )[..., None]
    )
    gum = smoothstep(from_edge + 0.018 * off_centre**2.5 + 0.003 * tooth, _CROWN, _CROWN + 0.008)
    shade = (1 if upper else 0.88) * (1 - 0.72 * smoothstep(np.abs(x), 0.06, 1.05 * half))
    colour = mix(enamel, _GUM, gum) * shade[..., None]
    if not upper:
        alpha *= smoothstep(from_edge, 0.7 * _ROW_HEIGHT, 0.5 * _ROW_HEIGHT)
    return (colour[::-1], alpha[::-1]) if upper else (colour, alpha)
