"""Sets a tongue into the avatar's mouth: behind the teeth and in shadow, or out, wet and lit."""

import torch
from torch import Tensor, nn

from tonguereenact.core.tensors import mix, ramp
from tonguereenact.tongue.colour import PINK, colour, grey, mean_colour
from tonguereenact.tongue.compose import Compose, Light, in_light
from tonguereenact.tongue.geometry import below, centres, lip_edges, pose_of
from tonguereenact.tongue.layout import MAP_SIDE, SIDE
from tonguereenact.tongue.papillae import Papillae
from tonguereenact.tongue.resample import Resample, shrink
from tonguereenact.tongue.stages import Site
from tonguereenact.tongue.style import roughness, softness
from tonguereenact.tracking.tongue_pose import PAST_TEETH

# A tongue is as bright, against the avatar's skin, as the driver's is against theirs. On skin of another shade
# that would go too far, so these bound it: inside, then out.
BRIGHTEST_AGAINST_SKIN = 0.85, 1.25
DIMMEST, BRIGHTEST = (0.15, 0.6), 1.05  # against a healthy tongue in the portrait's light
HUE_RANGE = 0.1  # how far its log colour may stray from that tongue's
USUAL_TONE = (0.7, 0.55, 0.66), (0.98, 0.82, 1.0)  # against skin
TEETH_SHADOW, TEETH_SHADOW_REACH = 0.45, 0.06


class Finish(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.compose, self.papillae = Compose(SIDE), Papillae()
        self.soften, self.enlarge = Resample(MAP_SIDE, MAP_SIDE, 1.1), Resample(MAP_SIDE, SIDE)

    def forward(
        self, mouth: Tensor, tongue: Tensor, shadow: Tensor, tone: Tensor, strength: Tensor, site: Site
    ) -> Tensor:
        """A (1, 3, SIDE, SIDE) tongue in white light, its mask, and its shadow at MAP_SIDE -> a window."""
        out, soft = past_teeth(site), softness(site.detail)
        small = shrink(tongue, MAP_SIDE)
        # Inside, it has no sharp edge: it fades into the dark, and into the floor of the avatar's own mouth.
        solid = mix(ramp(self.soften(small), 0.3, 0.85), torch.ones_like(small), out)
        shows = shown(tongue * self.enlarge(solid), site)

        upper = _between_teeth(site, SIDE)[0]
        shade = ramp(centres(SIDE, upper)[:, None] - upper, TEETH_SHADOW_REACH, 0).square()
        mouth = mouth * (1 - (TEETH_SHADOW * (1 - out)) * shade)
        wet = (1 - soft) * mix(torch.full_like(out, 0.35), torch.ones_like(out), out)
        mouth = self.papillae(mouth, small, site.side_light, wet, roughness(site.detail))
        now = mean_colour(shrink(mouth, MAP_SIDE), shrink(shows, MAP_SIDE).square())
        light = Light(site.light * _gain(now, tone, out, site)[..., 0], site.side_light, site.dark)
        colours, covered = self.compose(mouth, shows, shadow * out, light, soft)
        return as_window(colours, covered * strength)


def past_teeth(site: Site) -> Tensor:
    return ramp(pose_of(site.pose[None, :, None, None]).out, *PAST_TEETH)


def shown(tongue: Tensor, site: Site) -> Tensor:
    """What the lips and teeth leave of a (1, 1, SIDE, SIDE) mask."""
    upper, lower = _between_teeth(site, SIDE)
    return tongue * torch.maximum((below(upper) - below(lower)).clamp(min=0), past_teeth(site))


def usual_tone(site: Site) -> Tensor:
    return mix(colour(USUAL_TONE[0], site.skin), colour(USUAL_TONE[1], site.skin), past_teeth(site))


def as_window(colours: Tensor, alpha: Tensor) -> Tensor:
    return torch.cat([(colours * 255).clamp(0, 255), alpha], 1).reshape(4, -1).T.reshape(SIDE, SIDE, 4)


def _between_teeth(site: Site, side: int) -> tuple[Tensor, Tensor]:
    (upper_lip, lower_lip), (upper, lower) = lip_edges(site.lips, side), lip_edges(site.teeth, side)
    return torch.maximum(upper_lip, upper), torch.minimum(lower_lip, lower)


def _gain(now: Tensor, tone: Tensor, out: Tensor, site: Site) -> Tensor:
    """(1, 3, 1, 1): what brings a tongue of mean colour `now` to its tone, once it is in the portrait's light."""

    def by_depth(bounds: tuple[float, float]) -> Tensor:
        return bounds[0] + (bounds[1] - bounds[0]) * out

    healthy, filmed = in_light(colour(PINK, now), site.light), (tone + 0.01) * site.skin
    level = torch.minimum(grey(filmed), by_depth(BRIGHTEST_AGAINST_SKIN) * grey(site.skin))
    level = torch.clamp(level, by_depth(DIMMEST) * grey(healthy), BRIGHTEST * grey(healthy))
    stray = (filmed / grey(filmed) * grey(healthy) / healthy).log()
    allowed = HUE_RANGE * ramp(healthy[:, :1] / healthy[:, 1:2], 1.05, 1.4)
    wanted = healthy * (stray * (allowed / (stray.abs().amax(1, keepdim=True) + 1e-4)).clamp(max=1)).exp()
    return (wanted * level / grey(wanted) / (in_light(now, site.light) + 0.005)).clamp(max=2.5)
