"""Train the network that reads the teeth, on folders of faces. The same command resumes a run."""

import argparse
from dataclasses import replace
from pathlib import Path

from tonguereenact.assets import TEETH_READER
from tonguereenact.cli.console import exit_status
from tonguereenact.cli.training_options import add_training_options, open_processes
from tonguereenact.lab.training.dataset.faces import find_faces, load_faces, save_faces
from tonguereenact.lab.training.dataset.footage import Footage
from tonguereenact.lab.training.dataset.stored import make_once
from tonguereenact.lab.training.teeth.fitting import height_errors, train_teeth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="photos and videos of faces")
    parser.add_argument("-o", "--output", type=Path, required=True, help="for the faces and the weights")
    parser.add_argument("--steps", type=int, default=6000)
    parser.add_argument("--workers", type=int, default=0, help="processes that make samples")
    add_training_options(parser)
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)

    def find(draft: Path) -> None:
        found = [face for folder in args.folders for face in find_faces(Footage(folder))]
        # The pictures of one person are named NAME.KIND.jpg.
        save_faces([replace(face, person=face.source.partition(".")[0]) for face in found], draft)

    faces = load_faces(make_once(args.output / "faces.npz", find))
    with open_processes(args) as processes:
        training = [face for face in faces if not face.is_held_out]
        network = train_teeth(training, args.output / TEETH_READER.name, args.steps, processes, args.workers)
    errors = height_errors(network, [face for face in faces if face.is_held_out] or faces)
    print("Mean error in face widths, on rendered mouths of people who were held out")
    print("upper teeth {:.4f}, between {:.4f}, lower teeth {:.4f}".format(*errors))


if __name__ == "__main__":
    raise SystemExit(exit_status(main))
