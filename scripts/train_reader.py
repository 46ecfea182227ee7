"""Train the reader on avatars of the faces in some folders, and on real people. The same command resumes."""

import argparse
import zlib
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
import torch
from tqdm import tqdm

from tonguereenact.assets import FACE_READER
from tonguereenact.cli.console import exit_status
from tonguereenact.cli.training_options import add_training_options, open_processes
from tonguereenact.lab.training.dataset.faces import pictures_in
from tonguereenact.lab.training.dataset.footage import Footage
from tonguereenact.lab.training.dataset.stored import make_once
from tonguereenact.lab.training.expression.people import add_people_options, clips_of, read_takes
from tonguereenact.lab.training.reader.fitting import errors, fit_reader
from tonguereenact.lab.training.reader.measuring import seen_by_mesh
from tonguereenact.lab.training.reader.real import Person
from tonguereenact.lab.training.reader.takes import SHOT, SHOTS, Sitter, can_sit, tracker
from tonguereenact.tongue.weights import save_weights
from tonguereenact.tracking.shapes import AXIS_NAMES
from tonguereenact.tracking.values.reader import FaceReader

VIDEO_STRIDE = 20
HELD_OUT_EVERY, KEPT = 10, 0.3
REAL_TAKES, REAL_SHARE = (
    (8, 50),
    0.6,
)  # for each view of a photographed person, and each clip; against avatars


def film_file(path: Path, run: Path, takes: int) -> Path:
    seed = zlib.crc32(f"{path.parent.name}/{path.name}".encode())

    def write(draft: Path) -> None:
        random, made = np.random.default_rng(seed), []
        for _, photo in pictures_in(path, VIDEO_STRIDE):
            landmarks = tracker().landmarks(photo)
            if landmarks is not None and can_sit(landmarks):
                sitter = Sitter(photo, landmarks)
                made += [take for _ in range(takes) if (take := sitter.take(random)) is not None]
        with draft.open("wb") as file:
            np.save(file, np.array(made, SHOT).reshape(-1, SHOTS))

    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    return make_once(run / "takes" / f"{seed:08x}.npy", write)


def film_people(args: argparse.Namespace) -> list[Path]:
    """A file of takes for each person. The shipped reader labels them."""
    folder = args.output / "real"

    def write(draft: Path) -> None:
        takes, random = read_takes(args.photos, clips_of(args.speech, args.speaker)), np.random.default_rng(0)
        for name in tqdm(sorted({take.person for take in takes}), "Filming people", unit="person"):
            own = [take for take in takes if take.person == name]
            person, count = Person(own), REAL_TAKES[own[0].view == "clip"] * min(len(own), 3)
            made = [take for _ in range(count) if (take := person.take(random)) is not None]
            np.save(folder / f"{name}.npy", np.array(made, SHOT).reshape(-1, SHOTS))
        draft.touch()

    make_once(folder / "done", write)
    return sorted(folder.glob("*.npy"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="photos and videos of faces with no tongue out")
    parser.add_argument("-o", "--output", type=Path, required=True, help="for the takes and the weights")
    parser.add_argument("--takes", type=int, default=16, help=f"of each face, each of {SHOTS} shots")
    parser.add_argument("--steps", type=int, default=6000)
    parser.add_argument("--stride", type=int, default=1, help="use one file in so many")
    add_people_options(parser)
    add_training_options(parser)
    args = parser.parse_args()
    paths = [path for folder in args.folders for path in Footage(folder).files()[:: args.stride]]
    with get_context("spawn").Pool(args.threads) as pool:
        filming = pool.imap(partial(film_file, run=args.output, takes=args.takes), paths)
        files = list(tqdm(filming, "Filming avatars", len(paths), unit="file"))
    faces = [face for file in files if len(face := np.load(file, "r"))]
    kinds = {"avatars": faces, "real people": [np.load(file, "r") for file in film_people(args)]}
    held_out = {name: kind[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY] for name, kind in kinds.items()}
    for kind in kinds.values():
        del kind[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]
    faces = faces + kinds["real people"] * max(round(REAL_SHARE * len(faces) / len(kinds["real people"])), 1)
    print("The share of each axis that the mesh sees, up and down")
    for name, *shares in zip(AXIS_NAMES, *seen_by_mesh(np.concatenate(held_out["avatars"])), strict=True):
        print(f"{name:16}", *(f"{share:6.2f}" for share in shares))
    torch.manual_seed(0)
    reader = FaceReader(FACE_READER)
    with open_processes(args) as processes:
        fit_reader(reader, faces, args.output / FACE_READER.name, args.steps, processes)
    # Going part of the way back keeps what the shipped weights learned from many more avatars.
    shipped = FaceReader(FACE_READER).networks.state_dict()
    for name, tensor in reader.cpu().networks.state_dict().items():
        if tensor.is_floating_point():
            tensor.lerp_(shipped[name], KEPT)
    save_weights(reader.networks, args.output / FACE_READER.name)
    print("Unexplained variance on faces that were held out: shipped and new, for", " and ".join(held_out))
    columns = [errors(each, kind) for kind in held_out.values() for each in (FaceReader(FACE_READER), reader)]
    for name in columns[0]:
        print(f"{name:16}", *(f"{column[name]:6.2f}" for column in columns))


if __name__ == "__main__":
    raise SystemExit(exit_status(main))
