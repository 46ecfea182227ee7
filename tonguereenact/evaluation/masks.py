"""The tongue's mask against labelled stills."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from tonguereenact.errors import InputError
from tonguereenact.evaluation.signals import Figures
from tonguereenact.images import describe, load_image
from tonguereenact.tongue.transfer import tongue_mask
from tonguereenact.tracking.still import StillTracker

MASK_ENDING = ".mask.png"


def labelled_stills(files: list[Path]) -> list[tuple[Path, Path]]:
    """Each picture that has a <stem>.mask.png beside it, with that mask."""
    masks = {
        file.name[: -len(MASK_ENDING)]: file for file in files if file.name.lower().endswith(MASK_ENDING)
    }
    return [(file, masks[file.stem]) for file in files if file.stem in masks]


def mask_figures(stills: Iterable[tuple[Path, Path]], tracker: StillTracker) -> Figures:
    overlaps, false_tongues = [], []
    for picture, label in stills:
        rgb, truth = load_image(picture), load_image(label).max(2) > 127
        if truth.shape != rgb.shape[:2]:
            raise InputError(f"{describe(label)} is not the size of its picture: save it at that size")
        landmarks = tracker.landmarks(rgb)
        found = np.zeros_like(truth) if landmarks is None else tongue_mask(rgb, landmarks) > 0
        if truth.any():
            overlaps.append((found & truth).sum() / (found | truth).sum())
        else:
            false_tongues.append(found.any())
    return {
        "with_tongue": len(overlaps),
        "mean_iou": float(np.mean(overlaps)) if overlaps else None,
        "without_tongue": len(false_tongues),
        "false_tongues": int(sum(false_tongues)),
    }
