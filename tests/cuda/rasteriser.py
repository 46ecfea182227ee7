"""What gsplat's `rasterize_to_pixels` does, in torch: gsplat's own runs only on a GPU."""

import torch

from tonguereenact_kernels.reference.windows import pixel_centres


def rasterize_to_pixels(centres, conics, colours, opacities, width, height, tile, offsets, ids, packed):
    images, rows, columns = offsets.shape
    drawn = torch.zeros(images, rows * tile, columns * tile, colours.shape[1])
    ends = [*offsets.flatten().tolist()[1:], len(ids)]
    pixels = pixel_centres(rows * tile, columns * tile, centres.device)
    for number, (start, end) in enumerate(zip(offsets.flatten().tolist(), ends, strict=True)):
        image, top, left = (
            number // (rows * columns),
            number // columns % rows * tile,
            number % columns * tile,
        )
        if end > start and top < height:
            own, box = ids[start:end], (slice(top, top + tile), slice(left, left + tile))
            dx, dy = (pixels[box][:, :, None] - centres[own]).unbind(-1)
            xx, xy, yy = conics[own].T
            exponent = (xx * dx * dx + yy * dy * dy) / 2 + xy * dx * dy
            alpha = (opacities[own] * (-exponent.clamp(max=20)).exp()).clamp(max=0.999)
            alpha = alpha * (alpha >= 1 / 255)
            left_over = (1 - alpha).cumprod(-1)
            drawn[image][box] = (alpha * left_over / (1 - alpha) * (left_over > 1e-4)) @ colours[own]
    return drawn[:, :height, :width].contiguous(), None
