"""Fit what is known of the lower face to real people, and write it into the package."""

import argparse
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import save_file

from tonguereenact.assets import LOWER_FACE
from tonguereenact.cli.console import exit_status
from tonguereenact.core.images import load_image
from tonguereenact.lab.training.expression import shape
from tonguereenact.lab.training.expression.colours import Mouth, fit_enamel
from tonguereenact.lab.training.expression.people import (
    FOLDS,
    Shot,
    Take,
    add_people_options,
    clips_of,
    read_takes,
)
from tonguereenact.lab.training.expression.shading import fit_shading
from tonguereenact.tracking.lower_face import LIPS, places
from tonguereenact.tracking.search.photo_tracker import PhotoTracker

CREDIT = (
    "Fitted to the Face Research Lab London Set (DeBruine and Jones 2017, CC BY 4.0), "
    "the GRID corpus (Cooke, Barker, Cunningham and Shao 2006), SFHQ-T2I (MIT) and Faker's portraits (CC0)"
)
LINES_SIDE = 192
FILMED_SHARE, GENERATED_SHARE = 4, 0.2  # against a photographed person, who is always under the same light
DARKEST, DARK_SHARE = 20, 5  # a percentile of the cheeks, and what those below it count for
SMILING_GAP = 0.025  # in face widths


def held_out_guesses(moves: list[shape.Moves]) -> list[tuple[str, np.ndarray]]:
    """Each person's relaxed face, as a network that has not seen them guesses it from each of their shots."""
    guesses, errors = [], []
    for fold in range(FOLDS):
        relaxing = shape.fit_relaxing([each for each in moves if each.take.fold != fold])
        for each in (each for each in moves if each.take.fold == fold and "-" not in each.take.view):
            shots = each.moving[::5] if each.take.view else np.vstack([each.relaxed, each.moving])
            guesses.append((each.take.person, relaxing(shots)))
            if not each.take.view:
                missed = np.vstack([each.moving, relaxing(shots)]) - each.neutral
                errors.append(np.abs(missed.reshape(len(missed), -1, 2)[:, places(LIPS)]).mean((1, 2)))
    print("The lips' mean distance from relaxed, in face widths, on people who were held out")
    print(
        "a smile {:.4f}; once relaxed, a straight face {:.4f} and a smile {:.4f}".format(*np.mean(errors, 0))
    )
    return guesses


def mouths(takes: list[Take], folders: list[Path]) -> list[Mouth]:
    once = {take.person: take for take in reversed(takes) if "-" not in take.view}.values()
    found = [Mouth.of(take.relaxed[0], take.moving[::2], FILMED_SHARE if take.view else 1) for take in once]
    # Few of them have dark skin, and the fit would give it dark teeth.
    dark = np.percentile([each.clues[1] for each in found], DARKEST)
    found = [each._replace(share=DARK_SHARE) if each.clues[1] < dark else each for each in found]
    tracker = PhotoTracker()
    for path in (path for folder in folders for path in sorted(folder.iterdir())):
        landmarks = tracker.landmarks(picture := load_image(path, 512))
        if landmarks is not None and (shot := Shot(picture, landmarks)).gap > SMILING_GAP:
            found.append(Mouth.of(shot, [shot], GENERATED_SHARE))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_people_options(parser)
    parser.add_argument("smiles", type=Path, nargs="*", help="faces under other lights, for their teeth")
    args = parser.parse_args()
    takes = read_takes(args.photos, clips_of(args.speech, args.speaker))

    fitted = {"turning": shape.fit_turning(takes), "smile": shape.fit_smile(takes)}
    moves = [shape.Moves.of(take, fitted["turning"]) for take in takes]
    fitted |= shape.fit_builds(held_out_guesses(moves))
    fitted |= {f"relaxing.{name}": each for name, each in shape.fit_relaxing(moves)._asdict().items()}
    fitted |= fit_shading(moves, fitted["smile"])
    fitted["lines"] = cv2.resize(fitted["lines"], (LINES_SIDE,) * 2, interpolation=cv2.INTER_AREA)
    fitted["enamel"] = fit_enamel(mouths(takes, args.smiles))
    arrays = {
        name: np.ascontiguousarray(each, "f2" if name == "lines" else "f4") for name, each in fitted.items()
    }
    save_file(arrays, LOWER_FACE, {"format_version": "1", "credit": CREDIT})


if __name__ == "__main__":
    raise SystemExit(exit_status(main))
