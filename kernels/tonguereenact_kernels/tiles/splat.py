"""A picture from gsplat's rasteriser."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from tonguereenact_kernels.gaussians import LAYERS, Gaussians
from tonguereenact_kernels.reference.splat import lay_over
from tonguereenact_kernels.tiles.binning import TILE, bin_boxes, tile_grid
from tonguereenact_kernels.tiles.projection import Projected, project

Rasteriser = Callable[..., tuple[Tensor, Tensor]]  # gsplat's rasterize_to_pixels

TILES_A_GAUSSIAN = 1.1  # the room for each of the padded Gaussians; real ones take about as much


@dataclass(frozen=True)
class TileSplatter:
    rasterize_to_pixels: Rasteriser
    project: Callable[[Gaussians, Tensor, int, int], Projected] = project
    lay_over: Callable[[Tensor, Tensor], Tensor] = lay_over

    def __call__(self, gaussians: Gaussians, vertices: Tensor, background: Tensor) -> tuple[Tensor, Tensor]:
        """As `reference.splat`, and (1,) whether the tiles overflowed, which leaves holes."""
        height, width = background.shape[:2]
        capacity = int(TILES_A_GAUSSIAN * len(gaussians.triangle))
        *drawn, boxes = self.project(gaussians, vertices, width, height)
        bins = bin_boxes(boxes, (LAYERS, *tile_grid(width, height)), capacity)
        sums, _ = self.rasterize_to_pixels(*drawn, width, height, TILE, bins.offsets, bins.ids, packed=True)
        return self.lay_over(sums, background), bins.needed > capacity
