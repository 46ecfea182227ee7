"""Train the shipped segmenter further, on the faces and the labels that `train` left in a folder."""

import argparse
from pathlib import Path

from tonguereenact.cli.console import exit_status
from tonguereenact.cli.training_options import add_training_options, open_processes
from tonguereenact.lab.training.bootstrap.held_out import score
from tonguereenact.lab.training.bootstrap.rounds import LATER_RATE, for_training
from tonguereenact.lab.training.dataset.faces import load_faces
from tonguereenact.lab.training.dataset.labels import labelled, labels_of
from tonguereenact.lab.training.dataset.runs import FACES
from tonguereenact.lab.training.optimisation.method import Method
from tonguereenact.lab.training.segmenter.fitting import fit_segmenter, halfway
from tonguereenact.lab.training.segmenter.samples import SegmenterSamples
from tonguereenact.tongue.read.bisenet import BiSeNet
from tonguereenact.tongue.weights import SHIPPED_WEIGHTS, load_weights, save_weights

USES_OF_A_SCENE, UNDONE = 4, 0.3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the output folder of `train`")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the weights' file")
    parser.add_argument("--steps", type=int, default=8000)
    parser.add_argument("--batch", type=int, default=24)
    parser.add_argument("--workers", type=int, default=0, help="processes that make samples")
    add_training_options(parser)
    args = parser.parse_args()
    faces = load_faces(args.run / FACES)
    faces = labelled(faces, labels_of(args.run, faces))
    scenes = args.steps * args.batch // USES_OF_A_SCENE
    samples = SegmenterSamples([face.halved() for face in for_training(faces)], seed=30, scenes=scenes)
    method = Method(args.batch, shards=1, checkpoint_every=500)
    network = load_weights(BiSeNet(), SHIPPED_WEIGHTS.segmenter)
    with open_processes(args) as processes:
        fit_segmenter(
            network, samples, args.output, args.steps, LATER_RATE, None, processes, method, args.workers
        )
    shipped, refined = (load_weights(BiSeNet(), each) for each in (SHIPPED_WEIGHTS.segmenter, args.output))
    save_weights(halfway(shipped, refined, UNDONE), args.output)
    for weights in (SHIPPED_WEIGHTS.segmenter, args.output):
        print(weights, score(load_weights(BiSeNet(), weights), [face for face in faces if face.is_held_out]))


if __name__ == "__main__":
    raise SystemExit(exit_status(main))
