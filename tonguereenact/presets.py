"""Which trained networks a user has asked for, and where they run. Imports no torch for the small ones."""

import logging
from os import PathLike
from pathlib import Path

from tonguereenact.devices import check_device, torch_device
from tonguereenact.errors import InputError
from tonguereenact.paper.settings import DDIM_STEPS
from tonguereenact.tongue.layout import DEFAULT_STEPS, MAX_STEPS
from tonguereenact.tongue.weights import SHIPPED_WEIGHTS, Weights, checked, is_paper, weights_in

logger = logging.getLogger(__name__)

AnyPath = str | PathLike[str]


def choose_weights(folder: AnyPath | None, device: str, segmenter: AnyPath | None = None) -> Weights:
    """Those in the folder, or those shipped. A `segmenter` file takes the place of theirs."""
    weights = SHIPPED_WEIGHTS if folder is None else weights_in(Path(folder))
    if segmenter:
        weights = weights._replace(segmenter=checked(Path(segmenter)))
    return placed(weights, device) if folder or segmenter else weights


def placed(weights: Weights, device: str) -> Weights:
    """Full-size networks go through neither our compiler nor the CUDA graph, and the user is told."""
    if not weights.any_paper:
        return weights
    from tonguereenact.paper.storage import load_full_segmenter, load_synthesis

    weights = weights._replace(device=torch_device(check_device(device)))
    # Loaded now, and kept, so that a damaged file is refused before any other work.
    for path, load in ((weights.segmenter, load_full_segmenter), (weights.synthesis, load_synthesis)):
        if is_paper(path):
            load(path, weights.device)
    where = "the GPU, and the rest of a frame on the CPU" if weights.device == "cuda" else "the CPU"
    logger.warning(
        "the paper preset's networks run in plain torch on %s, far slower than those shipped", where
    )
    return weights


def choose_steps(steps: int | None, weights: Weights) -> int:
    if steps is None:
        return DDIM_STEPS if is_paper(weights.synthesis) else DEFAULT_STEPS
    if not 0 <= steps <= MAX_STEPS:
        raise InputError(f"cannot denoise in {steps} steps: choose 0 to {MAX_STEPS}")
    return steps
