"""An untrained stand-in for Image Variations that a CPU can train: python -m scripts.make_small_unet FOLDER

It has Stable Diffusion's blocks at three resolutions. Its small CLIP stays random, and so tells it nothing.
"""

import sys
from pathlib import Path

import torch
from diffusers import UNet2DConditionModel

from tests.lab.training.diffusion_models import clip

EMBEDDING = 64

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    torch.manual_seed(0)
    unet = UNet2DConditionModel(
        block_out_channels=(128, 256, 384),
        down_block_types=("CrossAttnDownBlock2D", "CrossAttnDownBlock2D", "DownBlock2D"),
        up_block_types=("UpBlock2D", "CrossAttnUpBlock2D", "CrossAttnUpBlock2D"),
        layers_per_block=1,
        cross_attention_dim=EMBEDDING,
    )
    unet.save_pretrained(folder / "unet")
    clip(64, 1, 2, 28, EMBEDDING).save_pretrained(folder / "image_encoder")
    print(f"The UNet has {unet.num_parameters() / 1e6:.0f} million parameters")
