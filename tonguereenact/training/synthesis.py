"""Trains the synthesis: the autoencoder first, then the guidance encoders and the UNet on its latents."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from tonguereenact.tongue.autoencoder import Relight, mouth_planes
from tonguereenact.tongue.dilation import dilate
from tonguereenact.tongue.layout import LATENT_SIDE, MAP_SIDE, NET_SIDE, TIMESTEPS
from tonguereenact.tongue.networks import DRAFT_ERROR, SynthesisNetworks
from tonguereenact.tongue.resample import shrink
from tonguereenact.tongue.weights import SYNTHESIS
from tonguereenact.training.faces import Face
from tonguereenact.training.loop import Trainer
from tonguereenact.training.photographed import attach_labels
from tonguereenact.training.synthesis_samples import Batch, SynthesisSamples

BATCH = 12
RATE = 2e-3
AUTOENCODER_SHARE = 0.2  # of the steps
PURE_NOISE_SHARE = 0.35  # of a batch, at the last timestep: with few steps it matters most
LATENT_JITTER = 0.1


def train_synthesis(networks: SynthesisNetworks, faces: list[Face], folder: Path, steps: int) -> list[float]:
    """Writes the weights into `folder`, and returns every step's loss."""
    networks.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    attach_labels(faces, folder)
    losses = _Losses(networks, SynthesisSamples(faces))
    trainer = Trainer(networks, folder / SYNTHESIS, steps, RATE)
    trainer.run(losses.autoencoder, until=int(steps * AUTOENCODER_SHARE) + 1)
    networks.encoder.requires_grad_(False)
    trainer.run(losses.diffusion)
    return trainer.losses


class _Losses:
    def __init__(self, networks: SynthesisNetworks, samples: SynthesisSamples) -> None:
        self._networks, self._samples = networks, samples
        self._relight = Relight(NET_SIDE)

    def autoencoder(self, random: np.random.Generator) -> Tensor:
        batch = self._samples.batch(random, BATCH)
        truth = _truth(batch)
        latent = self._networks.encoder(truth)
        # Three channels are held to a thumbnail, so that the latent describes the picture by itself.
        thumbnail_error = F.mse_loss(latent[:, :3], _standardised(shrink(truth, LATENT_SIDE)))
        return (
            self._picture_error(latent + LATENT_JITTER * torch.randn_like(latent), batch)
            + 0.3 * thumbnail_error
        )

    def diffusion(self, random: np.random.Generator) -> Tensor:
        networks, batch = self._networks, self._samples.batch(random, BATCH)
        networks.encoder.eval()
        clean = networks.encoder(_truth(batch))
        reference, drafted, *guidance = networks.conditions(batch.reference, batch.draft)
        mask = shrink(dilate(shrink(batch.draft.alpha, MAP_SIDE)), LATENT_SIDE)
        timestep = torch.where(
            torch.rand(BATCH) < PURE_NOISE_SHARE, TIMESTEPS - 1, torch.randint(40, TIMESTEPS, (BATCH,))
        )
        signal, noise = networks.shares(timestep)
        noisy = torch.lerp(reference, signal * clean + noise * torch.randn_like(clean), mask)
        velocity = networks.velocity(noisy, timestep, drafted, guidance)
        # Weighted so that the UNet's own output has the same say at every timestep.
        weight = mask * ((signal * DRAFT_ERROR).square() + noise.square()) / DRAFT_ERROR**2
        velocity_error = (
            weight * (velocity - (signal * noisy - clean) / noise).square()
        ).mean() / mask.mean()
        predicted = torch.lerp(reference, signal * noisy - noise * velocity, mask)
        return self._picture_error(predicted, batch) + 0.5 * velocity_error

    def _picture_error(self, latent: Tensor, batch: Batch) -> Tensor:
        draft = batch.draft
        lighting = self._networks.decoder(
            latent, mouth_planes(draft).contiguous(memory_format=torch.channels_last)
        )
        mouth, shadow = self._relight(draft.mouth, draft.alpha, lighting)
        error = (mouth - batch.mouth) * draft.alpha
        hue = error - error.mean(1, keepdim=True)
        edges = error.diff(dim=2).abs().sum() + error.diff(dim=3).abs().sum()
        shade = ((shadow - batch.shadow) * (1 - draft.alpha)).abs().sum()
        return (
            4
            * (error.abs().sum() + 2 * hue.abs().sum() + 0.5 * edges + 1.5 * shade)
            / (draft.alpha.sum() + 1)
        )


def _truth(batch: Batch) -> Tensor:
    return torch.lerp(batch.reference * (1 - batch.shadow), batch.mouth, batch.draft.alpha)


def _standardised(picture: Tensor) -> Tensor:
    """Brightness and two hues, each of unit variance over the batch."""
    red, green, blue = picture.unbind(1)
    return F.batch_norm(
        torch.stack([red + green + blue, red - green, green - blue], 1), None, None, training=True
    )
