"""Train the matting refiner, on a folder of portraits. The same command resumes a run."""

import argparse
from pathlib import Path

from tonguereenact.assets import REFINER
from tonguereenact.cli.console import exit_status
from tonguereenact.cli.training_options import add_training_options, open_processes
from tonguereenact.lab.training.dataset.footage import Footage
from tonguereenact.lab.training.dataset.stored import make_once
from tonguereenact.lab.training.matting.composites import Composites
from tonguereenact.lab.training.matting.figures import find_figures, load_figures, save_figures
from tonguereenact.lab.training.matting.fitting import train_refiner
from tonguereenact.tracking.search.photo_tracker import PhotoTracker


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="photos of one person each")
    parser.add_argument("-o", "--output", type=Path, required=True, help="for the figures and the weights")
    parser.add_argument("--steps", type=int, default=13000)
    add_training_options(parser)
    args = parser.parse_args()
    tracker, files = PhotoTracker(), Footage(args.folder).files()
    found = make_once(
        args.output / "figures.npz", lambda draft: save_figures(find_figures(files, tracker), draft)
    )
    figures = load_figures(found)
    with open_processes(args) as processes:
        train_refiner(Composites(figures, tracker), args.output / REFINER.name, args.steps, processes)


if __name__ == "__main__":
    raise SystemExit(exit_status(main))
