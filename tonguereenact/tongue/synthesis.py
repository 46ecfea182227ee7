"""The stages that draw the mouth on the avatar: the plain paste, and latent masked diffusion (Eq. 6-11)."""

from pathlib import Path

import torch
from torch import Tensor, nn

from tonguereenact.core.tensors import mix
from tonguereenact.tongue.anchor import Anchor
from tonguereenact.tongue.autoencoder import TONGUE_PLANE, Relight, Sharpen, mouth_planes
from tonguereenact.tongue.colour import portrait_light
from tonguereenact.tongue.compose import Compose, Light, in_light
from tonguereenact.tongue.dilation import dilate
from tonguereenact.tongue.draft import Draft, blanked
from tonguereenact.tongue.geometry import planes
from tonguereenact.tongue.layout import LATENT_CHANNELS, LATENT_SIDE, MAP_SIDE, NET_SIDE, SIDE, TIMESTEPS
from tonguereenact.tongue.networks import SynthesisNetworks
from tonguereenact.tongue.papillae import Papillae
from tonguereenact.tongue.resample import shrink
from tonguereenact.tongue.steadying import Steady
from tonguereenact.tongue.style import detail, roughness, softness
from tonguereenact.tongue.weights import load_weights

COLD_CHANGE = 0.25  # mean change of the draft's latent, inside the mask, past which the cache is of no use
COLD_PAUSE = 0.25  # seconds between frames, likewise


class Paste(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.anchor = Anchor()

    def forward(
        self, window: Tensor, lips: Tensor, layers: Tensor, driver_lips: Tensor, strength: Tensor
    ) -> Tensor:
        draft, trust = self.anchor(layers, driver_lips, lips)
        mouth = in_light(draft.mouth, portrait_light(shrink(planes(window), MAP_SIDE)))
        return _as_window(mouth, _shown(draft, trust) * strength)


class Condition(nn.Module):
    """Everything that the denoising steps share."""

    noise: Tensor

    def __init__(self, weights: Path) -> None:
        super().__init__()
        self.anchor, self.steady = Anchor(), Steady()
        self.networks = load_weights(SynthesisNetworks(), weights)
        # The same noise in every frame, so that it cannot flicker.
        shape, seeded = (1, LATENT_CHANNELS, LATENT_SIDE, LATENT_SIDE), torch.Generator().manual_seed(0)
        self.register_buffer("noise", torch.randn(shape, generator=seeded), persistent=False)

    def forward(
        self,
        window: Tensor,
        lips: Tensor,
        layers: Tensor,
        driver_lips: Tensor,
        dt: Tensor,
        dilation: Tensor,
        last_drafted: Tensor,
        last_mouth: Tensor,
    ) -> tuple[Tensor, ...]:
        draft, trust = self.anchor(layers, driver_lips, lips)
        recent = (dt < COLD_PAUSE) & (last_drafted.abs().max() > 0)
        draft = draft._replace(mouth=self.steady(draft.mouth, last_mouth, recent))
        small = draft.small()
        pixels = planes(window)
        face = shrink(pixels, NET_SIDE)
        reference, drafted, *guidance = self.networks.conditions(blanked(face, small.opening), small)
        covered = shrink(small.alpha, MAP_SIDE)
        dilated = mix(covered, dilate(covered), dilation)
        mask = shrink(dilated, LATENT_SIDE)  # Eq. 8
        change = ((drafted - last_drafted).abs() * mask).mean() / mask.mean().clamp(min=1e-6)
        warm = (change < COLD_CHANGE) & recent
        for_denoise = (warm.float(), mask, reference, drafted, *guidance)
        light = detail(pixels), *Light.of(shrink(face, MAP_SIDE))
        for_decode = (draft.mouth, _shown(draft, trust), mouth_planes(small), dilated, *light)
        return torch.stack([drafted, self.noise]), *for_denoise, *for_decode, drafted * 1, draft.mouth * 1


class Denoise(nn.Module):
    """One DDIM step. An *estimate* stacks the clean latent and the noise, which give any timestep."""

    def __init__(self, weights: Path) -> None:
        super().__init__()
        self.networks = load_weights(SynthesisNetworks(), weights)

    def forward(
        self,
        step: Tensor,
        estimate: Tensor,
        start: Tensor,
        warm: Tensor,
        mask: Tensor,
        reference: Tensor,
        drafted: Tensor,
        fine: Tensor,
        coarse: Tensor,
        cache: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """`step` is a row of `schedule.steps_of`. The cache is the last clean latent less its draft's."""
        timestep, resumes, is_last = step.unbind()
        timestep = timestep.long().clamp(0, TIMESTEPS - 1)[None]
        cached = torch.stack([drafted + cache, start[1]])
        clean, epsilon = torch.where(resumes * warm > 0, cached, estimate)
        signal, noise = self.networks.shares(timestep)
        noisy = mix(reference, signal * clean + noise * epsilon, mask)  # Eq. 10 and 11
        velocity = self.networks.velocity(noisy, timestep, drafted, (fine, coarse))
        clean = mix(reference, signal * noisy - noise * velocity, mask)
        epsilon = noise * noisy + signal * velocity
        return torch.stack([clean, epsilon]), torch.where(is_last > 0, clean - drafted, cache)


class Decode(nn.Module):
    def __init__(self, weights: Path) -> None:
        super().__init__()
        networks = load_weights(SynthesisNetworks(), weights)
        self.decoder, self.sharpener = networks.decoder, networks.sharpener
        self.relight, self.sharpen, self.compose = Relight(SIDE), Sharpen(SIDE), Compose(SIDE)
        self.papillae = Papillae()

    def forward(
        self,
        estimate: Tensor,
        strength: Tensor,
        mouth: Tensor,
        alpha: Tensor,
        draft_planes: Tensor,
        dilated: Tensor,
        fineness: Tensor,
        *lit: Tensor,
    ) -> Tensor:
        light, soft = Light(*lit), softness(fineness)
        lighting = self.decoder(estimate[0], draft_planes, soft)
        mouth = self.relight(mouth, lighting)
        mouth = self.sharpen(mouth, self.sharpener(mouth, alpha, soft))
        mouth = self.papillae(
            mouth, draft_planes[:, TONGUE_PLANE, None], light.side, 1 - soft, roughness(fineness)
        )
        colours, covered = self.compose(mouth, alpha, lighting.shadow * dilated, light, soft)
        return _as_window(colours, covered * strength)


def _shown(draft: Draft, trust: Tensor) -> Tensor:
    return torch.maximum(draft.opening * trust, draft.tongue)


def _as_window(colours: Tensor, alpha: Tensor) -> Tensor:
    return torch.cat([(colours * 255).clamp(0, 255), alpha], 1).reshape(4, -1).T.reshape(SIDE, SIDE, 4)
