"""The sheet: a grid over the whole person that gives skull, hair, neck and shoulders their depth and movement."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.interpolate import RegularGridInterpolator
from scipy.sparse.linalg import spsolve
from scipy.spatial.distance import cdist

from tonguereenact.avatar.face import FaceSurface
from tonguereenact.avatar.framing import Canvas
from tonguereenact.avatar.painting import blur, depth_inside, ramp, sample
from tonguereenact.avatar.rig import GRID, SKULL_CENTRE
from tonguereenact.tracking import topology


@dataclass(frozen=True)
class Sheet:
    points: np.ndarray  # (GRID * GRID, 3) in the canvas's pixels, row by row
    follows_head: np.ndarray
    follows_outline: np.ndarray  # (GRID * GRID, 36)

    def depth_at(self, points: np.ndarray) -> np.ndarray:
        grid = self.points.reshape(GRID, GRID, 3)
        depth = RegularGridInterpolator(
            (grid[:, 0, 1], grid[0, :, 0]), grid[..., 2], bounds_error=False, fill_value=None
        )
        return depth(points[:, 1::-1])


def grid_triangles(rows: int, columns: int) -> np.ndarray:
    """Clockwise triangles over points that are numbered row by row."""
    index = np.arange(rows * columns).reshape(rows, columns)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    return np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)


def lay_sheet(canvas: Canvas, alpha: np.ndarray, face: FaceSurface) -> Sheet:
    """Lengths here are in face widths."""
    unit = canvas.placement.width
    centre = canvas.placement.to_pixels(np.array(SKULL_CENTRE))
    lines = (_grid_lines(alpha.any(axis), centre[axis], unit) for axis in (0, 1))
    points = np.stack(np.meshgrid(*lines), -1).reshape(-1, 2)

    down = canvas.placement.rotation[:2, 1] / np.hypot(*canvas.placement.rotation[:2, 1])
    below = (points - canvas.landmarks[topology.EARS, :2].mean(0)) @ down / unit
    away = np.hypot(*(points - centre[:2]).T) / unit
    from_face = sample(depth_inside(face.inside == 0), points) / unit
    person = sample(blur(alpha, 0.02 * unit), points)

    head = (from_face < 0.04) | ((below < 0.2) & (away < 1.3) & (person > 0.3))
    body = ~head & ((below > 1.2) | ((below > 0.45) & (from_face > 0.55)) | (away > 1.7))
    steps = _steps()
    links = sparse.diags(
        (abs(steps) @ person / 2) ** 2 + 0.01
    )  # pull passes through the person, hardly through air
    follows_head = ramp(_settle(steps.T @ links @ steps, 1e3 * (head | body), head), 0.05, 1)

    # The face's own depth inside it, the skull's centre at the silhouette, and a stiff skin stretched between.
    on_face = ramp(sample(face.inside, points) / unit, 0.05, 0.11)
    at_silhouette = ramp(person, 0.5, 0.1) * np.maximum(
        ramp(from_face, 0.03, 0.2), 0.1 * ramp(below, 0.2, -0.1)
    )
    hold = np.where(on_face > 0, 20 * on_face, at_silhouette + ramp(follows_head, 0.5, 0))
    bend = steps.T @ steps
    depth = _settle(
        bend @ bend + 0.15 * bend, hold, np.where(on_face > 0, sample(face.depth, points), centre[2])
    )

    closeness = (cdist(points, canvas.landmarks[topology.OVAL, :2]) / unit + 0.02) ** -4
    follows_outline = (
        closeness / closeness.sum(1, keepdims=True) * (ramp(from_face, 0.5, 0) * follows_head)[:, None]
    )
    return Sheet(np.column_stack([points, depth]), follows_head, follows_outline)


def _grid_lines(occupied: np.ndarray, centre: float, unit: float) -> np.ndarray:
    """Across what is occupied, and closest together on the head."""
    first, last = np.flatnonzero(occupied)[[0, -1]]
    places = np.linspace(first - 0.03 * unit - 4, last + 0.03 * unit + 5, 1000)
    density = np.cumsum(0.3 + ramp(np.abs(places - centre) / unit, 1.3, 0.8))
    return np.interp(np.linspace(density[0], density[-1], GRID), density, places)


def _steps() -> sparse.csr_matrix:
    """The differences between neighbours on the grid."""
    step, same = sparse.diags([-1.0, 1.0], [0, 1], (GRID - 1, GRID)), sparse.identity(GRID)
    return sparse.vstack([sparse.kron(same, step), sparse.kron(step, same)]).tocsr()


def _settle(stiffness: sparse.csr_matrix, hold: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The values that a stiff grid takes when springs of strength `hold` pull it to `target`."""
    hold = hold + 1e-6
    return spsolve((stiffness + sparse.diags(hold)).tocsc(), hold * target)
