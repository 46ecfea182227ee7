"""gsplat's binning of Gaussians into tiles, at a fixed capacity. Its own reads a count back to the host."""

from typing import NamedTuple

import torch
from torch import Tensor

TILE = 16


class Bins(NamedTuple):
    offsets: Tensor  # (images, rows + 1, columns) int32: where each tile's ids start
    ids: Tensor  # (capacity,) int32: Gaussians by tile, and in their own order within one
    needed: Tensor  # (1,) int32: above the capacity, some are missing


def tile_grid(width: int, height: int) -> tuple[int, int]:
    """Rows and columns. gsplat's last tile runs to the end of the ids, so a spare row takes the padding."""
    return -(-height // TILE) + 1, -(-width // TILE)


def tile_boxes(centres: Tensor, radii: Tensor, image: Tensor, width: int, height: int) -> Tensor:
    """(3, N) int32: each Gaussian's first tile, how many it spans across, and how many in all."""
    rows, columns = tile_grid(width, height)
    first, end = ((centres - radii) / TILE).floor(), ((centres + radii) / TILE).ceil()
    left, right = first[:, 0].clamp(0, columns), end[:, 0].clamp(0, columns)
    top, bottom = first[:, 1].clamp(0, rows - 1), end[:, 1].clamp(0, rows - 1)
    boxes = torch.stack(
        [(image * rows + top) * columns + left, right - left, (right - left) * (bottom - top)]
    )
    return torch.where((boxes[2] > 0) & (radii > 0).all(1), boxes, 0).int()


def bin_boxes(boxes: Tensor, shape: tuple[int, int, int], capacity: int) -> Bins:
    """`shape` is that of the offsets."""
    tiles, device = shape[0] * shape[1] * shape[2], boxes.device
    ends = boxes[2].cumsum(0, dtype=torch.int32)
    slots = torch.arange(capacity, dtype=torch.int32, device=device)
    owners = torch.searchsorted(ends, slots, right=True, out_int32=True).clamp_(max=len(ends) - 1)
    first, across, count = boxes.index_select(1, owners)
    nth = slots - ends.index_select(0, owners) + count
    across = across.clamp(min=1)
    tile = torch.where(nth < count, first + nth // across * shape[2] + nth % across, tiles)
    # A radix sort makes a pass for each byte of its keys.
    keys, order = tile.to(torch.int16 if tiles < 2**15 else torch.int32).sort(stable=True)
    offsets = torch.searchsorted(keys, torch.arange(tiles, dtype=keys.dtype, device=device), out_int32=True)
    return Bins(offsets.view(shape), owners.index_select(0, order), ends[-1:])
