"""Trained networks on disk: half-precision safetensors with a format version."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from safetensors import SafetensorError, safe_open

from tonguereenact.errors import InputError
from tonguereenact_engines.files import replacing

if TYPE_CHECKING:
    from torch import Tensor, nn

FORMAT_VERSION = "2"
# Layers that version 1 lacks. Each starts out doing nothing, so its files draw as they always did.
ADDED_LAYERS = ("cover_head.", "soft_bias", "surroundings.", "smoothing.")
_READABLE = ("1", FORMAT_VERSION)
SHIPPED = Path(__file__).parents[1] / "assets"
SEGMENTER = "segmenter.safetensors"
SYNTHESIS = "synthesis.safetensors"
JUDGE = "judge.safetensors"

Network = TypeVar("Network", bound="nn.Module")
_CURE = "reinstall tonguereenact, or make it again with `tonguereenact train`"


class Weights(NamedTuple):
    segmenter: Path = SHIPPED / SEGMENTER
    synthesis: Path = SHIPPED / SYNTHESIS


SHIPPED_WEIGHTS = Weights()


def checked(path: Path) -> Path:
    """The path, once it is known to hold weights of this format. Imports no torch."""
    try:
        with safe_open(path, "numpy") as file:
            version = (file.metadata() or {}).get("format_version")
    except (OSError, SafetensorError) as error:
        raise InputError(f"the weights file {str(path)!r} is missing or damaged: {_CURE}") from error
    if version not in _READABLE:
        raise InputError(f"{str(path)!r} has weights format {version!r}, not {FORMAT_VERSION!r}: {_CURE}")
    return path


def load_weights(network: Network, path: Path) -> Network:
    from safetensors.torch import load_file

    try:
        network.load_state_dict(completed(load_file(checked(path)), network))
    except RuntimeError as error:
        raise InputError(f"{str(path)!r} holds the weights of another network: {_CURE}") from error
    return network.eval()


def completed(saved: Mapping[str, "Tensor"], network: "nn.Module") -> dict[str, "Tensor"]:
    """A saved state, with the network's own for the layers that were added since."""
    fresh = network.state_dict().items()
    return {name: tensor for name, tensor in fresh if any(layer in name for layer in ADDED_LAYERS)} | {
        **saved
    }


def save_weights(network: "nn.Module", path: Path) -> None:
    from safetensors.torch import save

    tensors = {
        name: (tensor.half() if tensor.is_floating_point() else tensor).contiguous()
        for name, tensor in network.state_dict().items()
    }
    with replacing(path) as draft:
        draft.write_bytes(save(tensors, {"format_version": FORMAT_VERSION}))
