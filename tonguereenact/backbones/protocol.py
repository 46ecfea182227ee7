"""What another tool's backbone has to do."""

from typing import Protocol

from tonguereenact.avatar.renderer import Render
from tonguereenact.backbones.motion import Motion


class Backbone(Protocol):
    def render(self, motion: Motion) -> Render:
        """The picture without a tongue. It is asked for once for each driving frame, in order."""
