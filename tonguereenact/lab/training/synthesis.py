"""Trains the synthesis: the autoencoder first, then the guidance encoders and the UNet on its latents."""

import logging
import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from tonguereenact.core.errors import InputError
from tonguereenact.lab.training.curves import SHOWN, sheet
from tonguereenact.lab.training.faces import TrainingFace
from tonguereenact.lab.training.loop import Shard, Trainer
from tonguereenact.lab.training.method import Method
from tonguereenact.lab.training.perception import Perception
from tonguereenact.lab.training.processes import ONE_CPU, Processes
from tonguereenact.lab.training.synthesis_samples import Batch, SynthesisSamples
from tonguereenact.tongue.autoencoder import Lighting, Relight, Sharpen, mouth_planes
from tonguereenact.tongue.colour import grey
from tonguereenact.tongue.compose import Compose, Light
from tonguereenact.tongue.dilation import dilate
from tonguereenact.tongue.layout import LATENT_SIDE, MAP_SIDE, NET_SIDE, SIDE, TIMESTEPS
from tonguereenact.tongue.networks import DRAFT_ERROR, SynthesisNetworks
from tonguereenact.tongue.resample import shrink
from tonguereenact.tongue.weights import SYNTHESIS

logger = logging.getLogger(__name__)

BATCH = 8
RATE = 2e-3
AUTOENCODER_SHARE = 0.15  # of the steps
PURE_NOISE_SHARE = 0.35  # of a batch, at the last timestep: with few steps it matters most
PERCEPTUAL = 64
PERCEIVED = 0.5  # of a batch: DINOv2 is slower than all the rest
LATENT_JITTER = 0.1
SCORED = 2 / 3  # of the window's side: fine detail is scored only around the mouth, which halves a step


def train_synthesis(
    networks: SynthesisNetworks,
    faces: list[TrainingFace],
    folder: Path,
    steps: int,
    trained: bool = False,
    processes: Processes = ONE_CPU,
) -> list[float]:
    """Writes the weights into `folder`, and returns every step's loss. A `trained` encoder is kept."""
    networks.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    losses = _Losses(networks, SynthesisSamples(faces), processes)
    trainer = Trainer(networks, folder / SYNTHESIS, steps, RATE, method=Method(BATCH), processes=processes)
    if not trained:
        trainer.run(losses.autoencoder, until=int(steps * AUTOENCODER_SHARE) + 1)
    networks.encoder.requires_grad_(False)
    trainer.run(losses.diffusion, pictures=losses.shown)
    return trainer.losses


class _Losses:
    def __init__(self, networks: SynthesisNetworks, samples: SynthesisSamples, processes: Processes) -> None:
        self._networks, self._samples, self._processes = networks, samples, processes
        side = round(SIDE * SCORED)
        self._relight, self._sharpen, self._compose = (
            part(side).to(processes.device) for part in (Relight, Sharpen, Compose)
        )
        try:
            self._perception: Perception | None = Perception(processes.device, processes.dtype)
        except InputError as error:
            logger.warning("training with no perceptual loss, which gives a softer mouth: %s", error)
            self._perception = None

    def autoencoder(self, shard: Shard) -> Tensor:
        batch = self._processes.place(self._samples.batch(shard.random, shard.size))
        truth = _truth(batch)
        with self._processes.autocast():
            latent = self._networks.encoder(truth)
        # Three channels are held to a thumbnail, so that the latent describes the picture by itself.
        thumbnail_error = F.mse_loss(latent[:, :3], _standardised(shrink(truth, LATENT_SIDE)))
        return (
            self._picture_error(latent + LATENT_JITTER * torch.randn_like(latent), batch)
            + 0.3 * thumbnail_error
        )

    def diffusion(self, shard: Shard) -> Tensor:
        networks, batch = self._networks, self._processes.place(self._samples.batch(shard.random, shard.size))
        networks.encoder.eval()
        with self._processes.autocast():
            clean = networks.encoder(_truth(batch))
            reference, drafted, *guidance = networks.conditions(batch.reference, batch.small)
        mask = _latent_mask(batch)
        timestep = torch.where(
            torch.rand(shard.size) < PURE_NOISE_SHARE,
            TIMESTEPS - 1,
            torch.randint(40, TIMESTEPS, (shard.size,)),
        ).to(clean.device)
        signal, noise = networks.shares(timestep)
        noisy = torch.lerp(reference, signal * clean + noise * torch.randn_like(clean), mask)
        velocity = networks.velocity(noisy, timestep, drafted, [part.float() for part in guidance])
        # Weighted so that the UNet's own output has the same say at every timestep.
        weight = mask * ((signal * DRAFT_ERROR).square() + noise.square()) / DRAFT_ERROR**2
        velocity_error = (
            weight * (velocity - (signal * noisy - clean) / noise).square()
        ).mean() / mask.mean()
        predicted = torch.lerp(reference, signal * noisy - noise * velocity, mask)
        return self._picture_error(predicted, batch) + 0.5 * velocity_error

    def shown(self) -> Tensor:
        """Rows: the paste, one step from pure noise, and the truth."""
        networks = self._networks
        batch = self._processes.place(self._samples.batch(np.random.default_rng(0), SHOWN))
        reference, drafted, *guidance = networks.conditions(batch.reference, batch.small)
        mask = _latent_mask(batch)
        noisy = torch.lerp(reference, torch.randn_like(reference), mask)
        last = torch.full((SHOWN,), TIMESTEPS - 1, device=noisy.device)
        clean = -networks.velocity(noisy, last, drafted, guidance)
        mouth, shadow = self._decoded(torch.lerp(reference, clean, mask), batch)
        return sheet(
            self._on_face(_scored(batch.draft.mouth), torch.zeros_like(shadow), batch),
            self._on_face(mouth, shadow, batch),
            self._on_face(_scored(batch.mouth), batch.shadow, batch),
        )

    def _decoded(self, latent: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """The scored part of the mouth, and the whole of its shadow."""
        planes = mouth_planes(batch.small).contiguous(memory_format=torch.channels_last)
        with self._processes.autocast():
            lighting = self._networks.decoder(latent, planes, batch.soft)
        mouth = self._relight(_scored(batch.draft.mouth), Lighting(*map(_scored, lighting)))
        with self._processes.autocast():
            answer = self._networks.sharpener(mouth, _scored(batch.draft.alpha), batch.soft)
        return self._sharpen(mouth, answer), lighting.shadow

    def _picture_error(self, latent: Tensor, batch: Batch) -> Tensor:
        mouth, shadow = self._decoded(latent, batch)
        alpha, truth = _scored(batch.draft.alpha), _scored(batch.mouth)
        # A small mouth counts for more than its share of pixels: most frames show one.
        weight = alpha / (alpha.sum((2, 3), keepdim=True) + 500).sqrt()
        covered = shrink(batch.small.alpha, MAP_SIDE)
        shade = ((shadow - batch.shadow) * (1 - covered)).abs().sum()
        plain = _mouth_error(mouth, truth, weight / weight.sum()) + 1.5 * shade / (covered.sum() + 1)
        if not self._perception:
            return 4 * plain
        found, wanted = (
            self._on_face(mouth, shadow.detach(), batch),
            self._on_face(truth, batch.shadow, batch),
        )
        some = slice(math.ceil(len(found) * PERCEIVED))
        return 4 * plain + PERCEPTUAL * self._perception(found[some], wanted[some], alpha[some])

    def _on_face(self, mouth: Tensor, shadow: Tensor, batch: Batch) -> Tensor:
        light = Light.of(shrink(batch.face, MAP_SIDE))
        colours, covered = self._compose(
            mouth, _scored(batch.draft.alpha), _scored(shadow), light, batch.soft
        )
        return torch.lerp(_scored(batch.face), colours, covered)


def _latent_mask(batch: Batch) -> Tensor:
    return shrink(dilate(shrink(batch.small.alpha, MAP_SIDE)), LATENT_SIDE)


def _mouth_error(mouth: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
    error = mouth - truth
    colour = (error.abs() + 2 * (error - error.mean(1, keepdim=True)).abs()).sum(1, keepdim=True)
    found, wanted = _slopes(mouth), _slopes(truth)
    # Errors of position alone are least for a blur, so the amount of detail is scored as well.
    dullness = (
        F.avg_pool2d(found.abs() * weight, 8) - F.avg_pool2d(wanted.abs() * weight, 8)
    ).abs().sum() * 64
    return (colour * weight).sum() + 3 * ((found - wanted).abs() * weight).sum() + 3 * dullness


def _slopes(picture: Tensor) -> Tensor:
    brightness = grey(picture)
    return torch.cat([brightness - brightness.roll(1, axis) for axis in (2, 3)], 1)


def _scored(planes: Tensor) -> Tensor:
    side = planes.shape[-1]
    top, left, size = side * 5 // 24, side // 6, round(side * SCORED)
    return planes[..., top : top + size, left : left + size]


def _truth(batch: Batch) -> Tensor:
    shaded = batch.reference * (1 - F.interpolate(batch.shadow, NET_SIDE, mode="bilinear"))
    return torch.lerp(shaded, shrink(batch.mouth, NET_SIDE), batch.small.alpha)


def _standardised(picture: Tensor) -> Tensor:
    """Brightness and two hues, each of unit variance over the batch."""
    red, green, blue = picture.unbind(1)
    return F.batch_norm(
        torch.stack([red + green + blue, red - green, green - blue], 1), None, None, training=True
    )
