"""The published models that the synthesis starts from, each by hub name or from a folder."""

import warnings
from pathlib import Path
from typing import Any

import diffusers
import torch
import transformers
from diffusers import AutoencoderKL, UNet2DConditionModel
from transformers import CLIPVisionModelWithProjection

from tonguereenact.core.errors import InputError, quoted
from tonguereenact.tongue.paper.networks import FullSynthesis
from tonguereenact.tongue.paper.settings import Settings


def pretrained_synthesis(image_variations: str, vae: str, settings: Settings) -> FullSynthesis:
    for library in (diffusers, transformers):  # what they would warn of is refused here, in one line
        library.logging.set_verbosity(library.logging.CRITICAL)
        library.logging.disable_progress_bar()
    unet = _load(UNet2DConditionModel, image_variations, "unet", "--image-variations")
    clip = _load(CLIPVisionModelWithProjection, image_variations, "image_encoder", "--image-variations")
    autoencoder = _load(AutoencoderKL, vae, "vae" if Path(vae, "vae").is_dir() else "", "--vae")
    if unet.config.cross_attention_dim != clip.config.projection_dim:
        raise InputError(
            f"the UNet of {quoted(image_variations)} does not fit its image encoder: name Image Variations"
        )
    if (
        unet.config.in_channels != autoencoder.config.latent_channels
        or len(autoencoder.config.block_out_channels) != 4
    ):
        raise InputError(f"the latents of {quoted(vae)} do not fit the UNet: name Stable Diffusion 1's VAE")
    return FullSynthesis(autoencoder, clip, unet, settings)


def _load(kind: Any, source: str, part: str, option: str) -> Any:
    refusal = InputError(
        f"cannot load a whole {kind.__name__} from {quoted(source)}: "
        f"check the name and the connection, or give {option} a folder in diffusers' layout"
    )
    try:
        with warnings.catch_warnings(action="ignore"):  # diffusers' notes on its own use of the hub
            model, report = kind.from_pretrained(source, subfolder=part, output_loading_info=True)
    except (
        Exception
    ) as error:  # a wrong name, a damaged file and another model's config raise nearly anything
        raise refusal from error
    if report["missing_keys"]:  # they would be left random
        raise refusal
    return model.to(torch.float32)
