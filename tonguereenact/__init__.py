"""A portrait that follows a driver's head, eyes, lips and tongue."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tonguereenact.core.errors import InputError

if TYPE_CHECKING:
    from tonguereenact.avatar.renderer import Render
    from tonguereenact.backbones.motion import Motion
    from tonguereenact.backbones.protocol import Backbone
    from tonguereenact.face_tracker import FaceTracker
    from tonguereenact.mocap.face import Face
    from tonguereenact.reenactor import Reenactor
    from tonguereenact.rendering import render

__all__ = ["Backbone", "Face", "FaceTracker", "InputError", "Motion", "Reenactor", "Render", "render"]

_HOMES = {
    "Backbone": "backbones.protocol",
    "Face": "mocap.face",
    "FaceTracker": "face_tracker",
    "Motion": "backbones.motion",
    "Reenactor": "reenactor",
    "Render": "avatar.renderer",
    "render": "rendering",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that --help and error messages come at once.
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
