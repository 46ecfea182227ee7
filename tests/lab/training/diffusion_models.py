"""Stable Diffusion's real classes, at a small size and at their own."""

import torch
from diffusers import AutoencoderKL, UNet2DConditionModel
from transformers import CLIPVisionConfig, CLIPVisionModelWithProjection


def vae(*widths, **more):
    return AutoencoderKL(
        down_block_types=["DownEncoderBlock2D"] * 4,
        up_block_types=["UpDecoderBlock2D"] * 4,
        block_out_channels=widths,
        **more,
    )


def clip(width, layers, heads, side, embedding):
    config = CLIPVisionConfig(
        hidden_size=width,
        intermediate_size=4 * width,
        num_hidden_layers=layers,
        num_attention_heads=heads,
        image_size=side,
        patch_size=14,
        projection_dim=embedding,
    )
    return CLIPVisionModelWithProjection(config)


def small_image_variations(folder):
    """Laid out as the published one is. Its own VAE is small and random."""
    torch.manual_seed(0)
    UNet2DConditionModel(
        block_out_channels=(32, 32),
        down_block_types=("CrossAttnDownBlock2D", "DownBlock2D"),
        up_block_types=("UpBlock2D", "CrossAttnUpBlock2D"),
        layers_per_block=1,
        cross_attention_dim=16,
        attention_head_dim=2,
        norm_num_groups=4,
    ).save_pretrained(folder / "unet")
    clip(16, 1, 2, 28, 16).save_pretrained(folder / "image_encoder")
    vae(4, 4, 4, 4, norm_num_groups=2).save_pretrained(folder / "vae")
    return folder


def full_size():
    """The VAE, CLIP ViT-L/14 and UNet of Image Variations. The UNet's defaults are Stable Diffusion 1's."""
    return (
        vae(128, 256, 512, 512, layers_per_block=2),
        clip(1024, 24, 16, 224, 768),
        UNet2DConditionModel(sample_size=64, cross_attention_dim=768),
    )
