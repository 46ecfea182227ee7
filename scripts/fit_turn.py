"""Fit the way a head turns, to NAME.neutral.jpg beside NAME.neutral-left.jpg and NAME.neutral-right.jpg."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from tqdm import tqdm

from tonguereenact.assets import TURN_MAPS
from tonguereenact.cli.console import exit_status
from tonguereenact.core.images import load_image
from tonguereenact.lab.training.head.fitting import EPOCHS, fit_turn
from tonguereenact.lab.training.head.views import View, views_of
from tonguereenact.portrait.matting import with_matte
from tonguereenact.portrait.painting import resized
from tonguereenact.portrait.portrait import Portrait
from tonguereenact.tracking.search.photo_tracker import PhotoTracker

SCALE = 0.6  # of the photos, which is still more than the views need


def views_from(front: Path, tracker: PhotoTracker) -> list[View]:
    def portrait(path: Path) -> Portrait:
        image = load_image(path)
        if (landmarks := tracker.landmarks(image)) is None:
            raise SystemExit(f"{path} shows no face")
        return Portrait(resized(image, SCALE), landmarks * SCALE)

    sides = [portrait(front.with_stem(f"{front.stem}-{side}")) for side in ("left", "right")]
    sides = [replace(side, matte=(255 * tracker.matte(side.image)).astype(np.uint8)) for side in sides]
    return views_of(with_matte(portrait(front), tracker), sides, tracker)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=TURN_MAPS)
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    args, tracker = parser.parse_args(), PhotoTracker()
    fronts = tqdm(sorted(args.folder.glob("*.neutral.*")), desc="People", disable=None)
    views = [view for front in fronts for view in views_from(front, tracker)]
    save_file(fit_turn(views, args.epochs), args.output, {"version": "1"})


if __name__ == "__main__":
    raise SystemExit(exit_status(main))
