"""Train the network that reads a tongue's pose, on a folder of faces. The same command resumes a run."""

import argparse
from pathlib import Path

from tonguereenact.assets import TONGUE_POSE
from tonguereenact.cli.console import exit_status
from tonguereenact.cli.training_options import add_training_options, open_processes
from tonguereenact.lab.training.bootstrap.rounds import for_training
from tonguereenact.lab.training.dataset.faces import find_faces, load_faces, save_faces
from tonguereenact.lab.training.dataset.footage import Footage
from tonguereenact.lab.training.dataset.stored import make_once
from tonguereenact.lab.training.tongue_pose import pose_errors, train_pose


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="photos and videos of faces")
    parser.add_argument("-o", "--output", type=Path, required=True, help="for the faces and the weights")
    parser.add_argument("--steps", type=int, default=7000)
    add_training_options(parser)
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    found = make_once(
        args.output / "faces.npz", lambda draft: save_faces(find_faces(Footage(args.folder)), draft)
    )
    faces = [face.halved() for face in load_faces(found)]
    with open_processes(args) as processes:
        network = train_pose(for_training(faces), args.output / TONGUE_POSE.name, args.steps, processes)
    held_out = [face for face in faces if face.is_held_out and face.is_shut]
    print("Mean error, on faces that were held out")
    for name, error in pose_errors(network, held_out or faces).items():
        print(f"{name:10}{error:.3f}")


if __name__ == "__main__":
    raise SystemExit(exit_status(main))
