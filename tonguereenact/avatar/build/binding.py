"""Turning textured meshes into Gaussians: one for each texture pixel, bound to the triangle under it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from tonguereenact.avatar.pose.atlas import mesh_on_atlas
from tonguereenact.avatar.pose.rig import FACE
from tonguereenact.core.threads import each_of
from tonguereenact.portrait.painting import for_channels, sample
from tonguereenact_kernels.cpu.raster import rasterise
from tonguereenact_kernels.gaussians import ALPHA, COVER, FLAT_SUM, LANES, RADIUS, WEIGHT, Gaussians

SOLID_COVER = 2.5  # more than enough, so that no seam opens where the stretch changes abruptly
_SUBSAMPLES = 3
_CLEAR_AROUND = np.ones((5, 5), np.uint8)  # pixels
_LEAST_AREA = 1e-6  # square pixels
_FALLOFF_POWER, _SHARPENING_ROUNDS = 4, 3


@dataclass(frozen=True)
class Patch:
    layer: int
    corners: np.ndarray  # (T, 3) indices of the rig's vertices
    on_texture: np.ndarray  # (T, 3, 3) those corners in the texture's pixels, with depth
    colour: np.ndarray  # (H, W, 3)
    alpha: np.ndarray  # (H, W)
    cover: np.ndarray | None = None  # (H, W), where the mesh's own edges are seen and must be exact
    apart: np.ndarray | None = None  # (T,) triangles that part from their neighbours: the lower lip's
    seen: np.ndarray | None = None  # (H, W) how much of the photo it makes up, if it is the texture
    lattice: int = 0  # if set, each triangle gets this many Gaussians along a side, however thin it is
    is_sheet: bool = False  # the one large patch of its layer, which the CPU may read as a picture


@dataclass(frozen=True)
class Binding:
    gaussians: Gaussians
    pixel: np.ndarray  # (N,) flat index into its patch's texture
    seen: np.ndarray  # (N,) how much of that pixel the Gaussian makes up, at rest


def bind(patches: list[Patch]) -> Binding:
    patches = sorted((patch for patch in patches if patch.alpha.any()), key=lambda patch: patch.layer)
    counts, *fields = zip(*each_of(_by_triangle, patches), strict=True)
    counts = np.concatenate(counts)
    barycentric, values, pixel, seen = (np.concatenate(fields.pop(0)) for _ in range(len(fields)))
    used = np.flatnonzero(counts)
    counts = counts[used]
    gaussians = Gaussians(
        corners=np.concatenate([patch.corners for patch in patches])[used].astype(np.int32),
        layer=np.concatenate([np.full(len(patch.corners), patch.layer, np.int32) for patch in patches])[used],
        per_cell=np.concatenate([_patch_cells(patch) for patch in patches])[used].astype(np.float32),
        on_sheet=np.concatenate([_on_sheet(patch) for patch in patches])[used].astype(np.float32),
        first=np.concatenate([[0], counts.cumsum()]).astype(np.int32),
        triangle=np.repeat(np.arange(len(used), dtype=np.int32), counts),
        barycentric=barycentric,
        values=values,
        creases=np.zeros((len(values), 2), np.float32),
    )
    return Binding(gaussians, pixel, seen)


def repainted(binding: Binding, textures: Mapping[int, tuple[np.ndarray, np.ndarray]]) -> Gaussians:
    """The same Gaussians, with another colour and alpha on layers that are each made of one patch."""
    gaussians = binding.gaussians
    values = gaussians.values.copy()

    def repaint(layer: int) -> None:
        colour, alpha = textures[layer]
        chosen = _in_layer(gaussians, layer)
        if len(pixels := binding.pixel[chosen]):
            rows, columns = np.divmod(pixels, alpha.shape[1])
            top, left = rows.min(), columns.min()
            box = np.s_[top : rows.max() + 1, left : columns.max() + 1]
            _rgba(values)[chosen] = _sharpened(colour[box], alpha[box])[rows - top, columns - left]

    each_of(repaint, textures)
    return gaussians._replace(values=values)


def creased(binding: Binding, maps: np.ndarray) -> Binding:
    """The face's Gaussians take their creases from these two maps on the atlas."""
    gaussians = binding.gaussians
    chosen = _in_layer(gaussians, FACE)
    corners = mesh_on_atlas()[gaussians.corners[gaussians.triangle[chosen]]]
    sides = corners[:, 1:] - corners[:, :1]
    places = corners[:, 0] + (gaussians.barycentric[chosen, :, None] * sides).sum(1)
    creases = gaussians.creases.copy()
    creases[chosen] = np.column_stack([sample(each, places) for each in cv2.split(maps)])
    return replace(binding, gaussians=gaussians._replace(creases=creases))


def _in_layer(gaussians: Gaussians, layer: int) -> slice:
    return slice(*gaussians.first[gaussians.layer.searchsorted([layer, layer + 1])])


def _on_sheet(patch: Patch) -> np.ndarray:
    return np.where(patch.is_sheet, patch.on_texture[:, 0, :2], np.nan)


def _patch_cells(patch: Patch) -> np.ndarray:
    if patch.lattice:
        return np.tile(np.eye(2) / patch.lattice, (len(patch.corners), 1, 1))
    return _per_cell(patch.on_texture)


def _per_cell(corners: np.ndarray) -> np.ndarray:
    (x1, y1), (x2, y2) = (corners[:, 1:, :2] - corners[:, :1, :2]).transpose(1, 2, 0)
    return (
        np.stack([y2, -x2, -y1, x1], 1).reshape(-1, 2, 2)
        / np.maximum(x1 * y2 - x2 * y1, _LEAST_AREA)[:, None, None]
    )


def _by_triangle(patch: Patch) -> tuple[np.ndarray, ...]:
    """How many Gaussians each has. Then their barycentric places, values, pixels and `seen`."""
    owner, *fields = (_scatter_evenly if patch.lattice else _scatter)(patch)
    return np.bincount(owner, minlength=len(patch.corners)), *fields


def _scatter(patch: Patch) -> tuple[np.ndarray, ...]:
    # Clear Gaussians stay on around the visible ones: an edge is their average, and so stays smooth.
    wanted = cv2.dilate((patch.alpha > 0).view(np.uint8), _CLEAR_AROUND)
    left, top, box_width, box_height = cv2.boundingRect(wanted)
    box = np.s_[top : top + box_height, left : left + box_width]
    corners = patch.on_texture.astype(float) - (left, top, 0)
    owner, x, y, share = _cells(corners, wanted[box] > 0, patch.apart)
    order = np.argsort(owner.astype(np.min_scalar_type(len(corners))), kind="stable")  # by radix
    owner, x, y = owner[order], x[order], y[order]

    columns, rows = x.astype(np.int32), y.astype(np.int32)
    pixels, counts = rows * box_width + columns, np.bincount(owner, minlength=len(corners))
    x -= corners[:, 0, 0].repeat(counts)
    y -= corners[:, 0, 1].repeat(counts)
    barycentric = np.empty((len(owner), 2), np.float32)
    for axis, (by_x, by_y) in enumerate(_per_cell(corners).astype(np.float32).transpose(1, 2, 0)):
        barycentric[:, axis] = by_x.repeat(counts) * x + by_y.repeat(counts) * y
    values = np.zeros((len(owner), LANES), np.float32)
    _rgba(values)[:] = _sharpened(patch.colour[box], patch.alpha[box]).take(pixels)
    values[:, WEIGHT] = 1
    values[:, COVER] = (SOLID_COVER if patch.cover is None else patch.cover[box].take(pixels)) / FLAT_SUM
    if share is not None:
        values *= share[order, None]
    seen = np.zeros(len(owner), np.float32) if patch.seen is None else patch.seen[box].take(pixels)
    return owner, barycentric, values, (rows + top) * patch.alpha.shape[1] + columns + left, seen


def _scatter_evenly(patch: Patch) -> tuple[np.ndarray, ...]:
    steps = np.indices((patch.lattice,) * 2).reshape(2, -1).T + 1 / 3
    each = steps[steps.sum(1) < patch.lattice] / patch.lattice
    owner, barycentric = (
        np.repeat(np.arange(len(patch.corners)), len(each)),
        np.tile(each, (len(patch.corners), 1)),
    )
    corners = patch.on_texture[owner]
    points = corners[:, 0] + np.einsum("ni,nij->nj", barycentric, corners[:, 1:] - corners[:, :1])
    values = np.zeros((len(owner), LANES), np.float32)
    values[:, ALPHA] = sample(patch.alpha, points)
    for channel in range(ALPHA):
        values[:, channel] = sample(patch.colour[..., channel], points) * values[:, ALPHA]
    values[:, WEIGHT] = 1
    values[:, COVER] = (1 if patch.cover is None else sample(patch.cover, points)) / FLAT_SUM
    nowhere = np.zeros(len(owner), np.int32)
    return owner, barycentric.astype(np.float32), values, nowhere, nowhere.astype(np.float32)


def _cells(corners: np.ndarray, wanted: np.ndarray, apart: np.ndarray | None) -> tuple[Any, ...]:
    """Each Gaussian's triangle, x and y; and its share of its pixel, unless all are whole."""
    height, width = wanted.shape
    if apart is None:
        owner = rasterise(corners, height, width)[0]
        kept = wanted & (owner >= 0)
        x, y = np.arange(0.5, width, dtype=np.float32), np.arange(0.5, height, dtype=np.float32)[:, None]
        return owner[kept], *(np.broadcast_to(each, kept.shape)[kept] for each in (x, y)), None

    # A pixel that an edge runs through is split along it, or lips would part like a staircase.
    n = _SUBSAMPLES
    fine = rasterise(corners * n, height * n, width * n)[0].reshape(height, n, width, n)
    rows, columns = np.nonzero(wanted)
    owners = fine[rows, :, columns].reshape(-1, n * n)
    offsets = (np.indices((n, n)).reshape(2, -1)[::-1].T + 0.5) / n
    sides = []
    for side in (False, True):
        covered = (owners >= 0) & (apart[owners] == side)
        kept = np.flatnonzero(covered.any(1))
        covered = covered[kept]
        middle = covered @ offsets / covered.sum(1, keepdims=True)
        nearest = np.where(covered, (offsets**2).sum(1) - 2 * middle @ offsets.T, np.inf).argmin(1)
        points = np.column_stack([columns[kept], rows[kept]]) + middle
        sides.append((owners[kept, nearest], *points.T.astype(np.float32), covered.mean(1, dtype=np.float32)))
    return tuple(np.concatenate(field) for field in zip(*sides, strict=True))


def _rgba(lanes: np.ndarray) -> np.ndarray:
    """A view of the first four as one item, which numpy moves several times as fast."""
    return lanes.view(np.complex128)[..., 0]


def _sharpened(colour: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """As `_rgba`: the values that give this texture once neighbouring Gaussians have overlapped."""
    neighbour = (1 - 1 / RADIUS**2) ** _FALLOFF_POWER
    overlap = np.array([[0, neighbour, 0], [neighbour, 1, neighbour], [0, neighbour, 0]], np.float32)
    lost = np.pad(np.ones((1, 1), np.float32), 1) - overlap / overlap.sum()
    texture = cv2.cvtColor(colour.astype(np.float32, copy=False), cv2.COLOR_RGB2RGBA)
    texture *= for_channels(alpha, WEIGHT)
    values = texture.copy()
    for _ in range(_SHARPENING_ROUNDS):
        cv2.filter2D(values, -1, lost, values)
        values += texture
    return _rgba(values)
